package store

import (
	"database/sql"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/pressly/goose/v3"

	"ci-bot/internal/ci"
	"ci-bot/internal/testenv"
)

// A renamed key would decode without complaint, and lose its value.
func TestEachReleasedFormatOpensWhole(t *testing.T) {
	eachFixture(t, "format", func(t *testing.T, s *Store) {
		sum := tallied(t, s, "apache/mxnet")
		same(t, [2]int64{2, 1}, [2]int64{sum.Passed, sum.Failed})
		same(t, 3, testenv.Must(s.Backlog(t.Context()))(t).Runs[ci.InBuild])
		exceptions, _, err := s.Exceptions(t.Context(), "apache/mxnet", Page{Size: 9})
		if err != nil || len(exceptions) != 1 || exceptions[0].Reason != "known flake" {
			t.Error(exceptions, err)
		}
	})
}

func TestEachReleasedFormatKeepsABrokenBranch(t *testing.T) {
	eachFixture(t, "broken-branch", func(t *testing.T, s *Store) {
		keepsAll[ci.Breakage](t, s, "breakages")
		keepsAll[ci.Pauses](t, s, "pauses")
		keepsAll[CheckRunRecord](t, s, "statuses WHERE name LIKE '"+checkRunPrefix+"%'")

		breakages := testenv.Must(s.Breakages(t.Context(), "apache/mxnet", "master"))(t)
		if len(breakages) != 1 || !breakages[0].Open() {
			t.Error(breakages)
		}
		same(t, []string{"tests.test_sum", "tests.test_sum"}, column(t, s, "SELECT test FROM failures"))
		same(t, Session{UserID: 7, Login: "admin"}, testenv.Must(s.Session(t.Context(), "hash"))(t))
	})
}

// eachFixture opens each format's database of this name, on SQLite and on PostgreSQL. It checks the records that all
// of them have, and then calls check.
func eachFixture(t *testing.T, name string, check func(*testing.T, *Store)) {
	paths := testenv.Must(filepath.Glob("testdata/" + name + "-*.db"))(t)
	if len(paths) == 0 {
		t.Fatal("no databases")
	}
	for _, path := range paths {
		testenv.Databases(t, func(t *testing.T, database string) {
			restore(t, path, database)
			s := open(t, database)
			keepsAll[Cursor](t, s, "repositories")
			keepsAll[ci.State](t, s, "subjects")
			keepsAll[ci.Run](t, s, "runs")
			keepsAll[ci.Comment](t, s, "comments")
			keepsAll[StatusRecord](t, s, "statuses WHERE name NOT LIKE '"+checkRunPrefix+"%'")
			keepsAll[ci.Report](t, s, "reports")
			keepsAll[Post](t, s, "posts")
			keepsAll[ci.Entry](t, s, "audit")
			check(t, s)
		})
	}
}

// restore makes a database as a release left it. PostgreSQL gets that release's schema, and the file's rows.
func restore(t *testing.T, fixture, database string) {
	file := database
	if strings.Contains(database, "://") {
		file = filepath.Join(t.TempDir(), "ci-bot.db")
	}
	testenv.OK(t, os.WriteFile(file, testenv.Must(os.ReadFile(fixture))(t), 0o600))
	if file == database {
		return
	}
	from, to := testenv.Must(sql.Open("sqlite", file))(t), testenv.Must(sql.Open("pgx", database))(t)
	defer func() { testenv.OK(t, errors.Join(from.Close(), to.Close())) }()
	var version int64
	var tables string
	testenv.OK(t, from.QueryRow(`SELECT max(version_id), (SELECT group_concat(name) FROM sqlite_schema WHERE type = 'table'
		AND name NOT IN ('goose_db_version', 'sqlite_sequence')) FROM goose_db_version`).Scan(&version, &tables))
	testenv.Must(testenv.Must(goose.NewProvider(goose.DialectPostgres, to, os.DirFS("migrations")))(t).UpTo(t.Context(), version))(t)
	for table := range strings.SplitSeq(tables, ",") {
		var columns, rows string
		testenv.OK(t, from.QueryRow(`SELECT group_concat(quote(name) || ', ' || name) FROM pragma_table_info(?)`, table).Scan(&columns))
		testenv.OK(t, from.QueryRow(`SELECT json_group_array(json_object(`+columns+`)) FROM `+table).Scan(&rows))
		testenv.Must(to.Exec(`INSERT INTO `+table+` SELECT * FROM json_populate_recordset(NULL::`+table+`, $1)`, rows))(t)
	}
}

func keepsAll[T any](t *testing.T, s *Store, table string) {
	texts := column(t, s, "SELECT data FROM "+table)
	if len(texts) == 0 {
		t.Errorf("%s is empty", table)
	}
	for _, text := range texts {
		var record T
		var stored, kept any
		testenv.OK(t, json.Unmarshal([]byte(text), &record))
		testenv.OK(t, json.Unmarshal([]byte(text), &stored))
		testenv.OK(t, json.Unmarshal(testenv.Must(json.Marshal(record))(t), &kept))
		same(t, stored, kept)
	}
}
