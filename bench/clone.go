package main

import (
	"context"
	"database/sql"
	"fmt"
	"log"
	"slices"
	"strconv"
	"strings"
	"time"
)

// tables lists the tables that hold a subject's records.
var tables = []string{"subjects", "runs", "reports", "comments", "statuses", "posts", "audit", "tallies", "flakes", "failures", "flaky_tests", "agent_failures"}

// dailySums gives the key of each table of daily sums. Copies can share a day, with each other and with what is there.
var dailySums = map[string][]string{
	"tallies":        {"repository", "day", "variant"},
	"flaky_tests":    {"repository", "day", "test", "variant"},
	"agent_failures": {"repository", "day", "agent"},
}

// dayLengths gives the length of a day in the unit of each column that holds a time.
var dayLengths = map[string]int64{"day": 1, "closed_at": 864e5, "asked_at": 864e5, "made_at": 864e5, "ended_at": 864e5, "said_at": 864e5, "written_at": 864e5, "recorded_at": 864e8}

// copySpec describes one copy of a template: how many days earlier it is dated, and the text that replaces each mark.
type copySpec struct {
	daysAgo int
	texts   []string
}

// clone writes copies of a template's rows into a database, with one statement for each table.
func (t *template) clone(database string, marks []string, copies []copySpec) error {
	marks = append(slices.Clip(marks), t.day.Format(time.DateOnly))
	return withConnection(t.ctx, database, func(conn *sql.Conn) error {
		to := &script{ctx: t.ctx, conn: conn}
		if !isPostgres(database) {
			to.do(`PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; PRAGMA cache_size = -1000000; PRAGMA temp_store = MEMORY`)
		}
		to.do(`BEGIN`)
		columns := "days BIGINT"
		for i := range marks {
			columns += fmt.Sprintf(", text%d TEXT", i)
		}
		to.do(`CREATE TEMP TABLE copies (` + columns + `)`)
		for _, spec := range copies {
			values := []any{spec.daysAgo}
			for _, text := range spec.texts {
				values = append(values, text)
			}
			to.insert("copies", append(values, t.day.AddDate(0, 0, -spec.daysAgo).Format(time.DateOnly)))
		}
		for _, table := range tables {
			began := time.Now()
			if err := t.cloneTable(to, table, marks); err != nil {
				return fmt.Errorf("%s: %w", table, err)
			}
			if took := time.Since(began); took > 2*time.Second {
				log.Printf("wrote %s in %s", table, took.Round(time.Second))
			}
		}
		to.do(`COMMIT`)
		return to.err
	})
}

func (t *template) cloneTable(to *script, table string, marks []string) error {
	columns, rows, err := t.read(table)
	if err != nil {
		return err
	}
	pattern := "pattern_" + table
	to.do(`CREATE TEMP TABLE ` + pattern + ` AS SELECT * FROM ` + table + ` WHERE FALSE`)
	for _, row := range rows {
		to.insert(pattern, row)
	}
	var values, sums, groups []string
	for c, column := range columns {
		value := "pattern." + column.Name()
		if length, isTime := dayLengths[column.Name()]; isTime {
			value += fmt.Sprintf(" - days * %d", length)
		} else if dailySums[table] != nil && column.DatabaseTypeName() == "BIGINT" {
			value, sums = "sum("+value+")", append(sums, fmt.Sprintf("%s = %s.%[1]s + excluded.%[1]s", column.Name(), table))
		}
		if key := dailySums[table]; slices.Contains(key, column.Name()) {
			groups = append(groups, strconv.Itoa(c+1))
		} else if key != nil && column.DatabaseTypeName() == "TEXT" {
			value = "min(" + value + ")"
		}
		for m, mark := range marks {
			if slices.ContainsFunc(rows, func(row []any) bool { text, _ := row[c].(string); return strings.Contains(text, mark) }) {
				value = fmt.Sprintf("replace(%s, '%s', text%d)", value, mark, m)
			}
		}
		values = append(values, value)
	}
	statement := `INSERT INTO ` + table + ` SELECT ` + strings.Join(values, ", ") + ` FROM copies CROSS JOIN ` + pattern + ` pattern`
	if sums != nil {
		statement += ` GROUP BY ` + strings.Join(groups, ", ") + ` ON CONFLICT (` + strings.Join(dailySums[table], ", ") + `) DO UPDATE SET ` + strings.Join(sums, ", ")
	}
	to.do(statement)
	return to.err
}

// read returns a table of the template, whatever columns the schema has.
func (t *template) read(table string) (columns []*sql.ColumnType, all [][]any, err error) {
	err = withConnection(t.ctx, t.database, func(conn *sql.Conn) error {
		rows, err := conn.QueryContext(t.ctx, `SELECT * FROM `+table)
		if err != nil {
			return err
		}
		defer rows.Close()
		if columns, err = rows.ColumnTypes(); err != nil {
			return err
		}
		for rows.Next() {
			row, targets := make([]any, len(columns)), make([]any, len(columns))
			for i := range row {
				targets[i] = &row[i]
			}
			if err := rows.Scan(targets...); err != nil {
				return err
			}
			for i, column := range columns {
				if n, ok := row[i].(int64); ok && column.DatabaseTypeName() == "BOOLEAN" {
					row[i] = n != 0
				}
			}
			all = append(all, row)
		}
		return rows.Err()
	})
	return columns, all, err
}

// script runs statements until one fails.
type script struct {
	ctx  context.Context
	conn *sql.Conn
	err  error
}

func (s *script) do(statement string, args ...any) {
	if s.err == nil {
		_, s.err = s.conn.ExecContext(s.ctx, statement, args...)
	}
}

func (s *script) insert(table string, values []any) {
	places := make([]string, len(values))
	for i := range places {
		places[i] = fmt.Sprint("$", i+1)
	}
	s.do(`INSERT INTO `+table+` VALUES (`+strings.Join(places, ", ")+`)`, values...)
}
