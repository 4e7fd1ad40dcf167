package store

import (
	"fmt"
	"strings"
)

// namedTable is a table whose rows hold a repository's name, alone or at the start of a key
// such as "owner/name#7". A new table that does so must be added to namedTables.
type namedTable struct {
	table string
	// columns hold the name, or are empty. The first says which repository owns the row.
	columns []string
	// rows is a condition that finds the rows of the repository $1 by an index. Without it, the table is scanned.
	rows string
	// keyed says that the primary key includes the first column, so that a row may
	// collide with one under the new name. key lists the primary key's other columns.
	keyed bool
	key   []string
}

const (
	ofItsSubjects = `subject IN (SELECT subject FROM subjects WHERE repository = $1)`
	ofRepository  = `repository = $1`
)

// namedTables lists "subjects" after the tables whose rows are found through it. The other tables cannot be searched
// that way: audit entries and comment ids outlive their subjects, and the remaining rows can exist before theirs.
var namedTables = []namedTable{
	{table: "runs", columns: []string{"subject", "scope", "line"}, rows: ofItsSubjects},
	{table: "reports", columns: []string{"subject", "repository"}, rows: ofItsSubjects},
	{table: "subjects", columns: []string{"subject", "repository"}, rows: ofRepository, keyed: true},
	{table: "audit", columns: []string{"subject", "notable_in"}},
	{table: "comments", columns: []string{"subject", "speaker"}, keyed: true, key: []string{"id"}},
	{table: "posts", columns: []string{"subject"}, keyed: true, key: []string{"name"}},
	{table: "hints", columns: []string{"subject"}, keyed: true, key: []string{"hint"}},
	{table: "work", columns: []string{"name"}, keyed: true, key: []string{"kind"}},
	{table: "statuses", columns: []string{"repository"}, rows: ofRepository, keyed: true, key: []string{"sha", "name"}},
	{table: "tallies", columns: []string{"repository"}, rows: ofRepository, keyed: true, key: []string{"day", "variant"}},
	{table: "flakes", columns: []string{"repository", "subject"}, rows: ofRepository, keyed: true, key: []string{"day", "signature", "variant"}},
	{table: "failures", columns: []string{"subject", "repository", "scope"}, rows: ofRepository},
	{table: "flaky_tests", columns: []string{"repository"}, rows: ofRepository, keyed: true, key: []string{"day", "test", "variant"}},
	{table: "agent_failures", columns: []string{"repository"}, rows: ofRepository, keyed: true, key: []string{"day", "agent"}},
	{table: "pauses", columns: []string{"repository"}, rows: ofRepository, keyed: true},
	{table: "breakages", columns: []string{"subject", "repository"}, rows: ofRepository},
	{table: "unasked_builds", columns: []string{"repository"}, rows: ofRepository},
	{table: "repositories", columns: []string{"name"}, keyed: true},
}

// holdsName is true where a column has the name $1, alone or at the start of a key.
func holdsName(column string) string {
	return `substr(` + column + `, 1, length($1) + 1) IN ($1, $1 || '#', $1 || '@', $1 || ' ')`
}

// renamed is a column's text, with the name $2 in place of $1.
func renamed(column string) string { return `$2 || substr(` + column + `, length($1) + 1)` }

// move puts all of a repository's records under another name. Rows that are under the new name already are kept,
// unless a moved row has the same key.
func (t *tx) move(from, to string) error {
	for _, named := range namedTables {
		for _, statement := range named.statements() {
			if err := t.exec(statement, from, to); err != nil {
				return err
			}
		}
	}
	// End the leases, since a worker that began before the move holds an outdated state.
	if err := t.exec(`UPDATE work SET token = '', due = `+t.now+`, failures = 0 WHERE `+holdsName("name"), to); err != nil {
		return err
	}
	// These rows are named after runs, and were put off while their repository was not in the config.
	if err := t.exec(`UPDATE work SET due = `+t.now+` WHERE kind IN ($1, $2) AND token = ''`, Logs, Artifacts); err != nil {
		return err
	}
	// With no digest on record, RegisterRepository wakes every open subject.
	return t.exec(`UPDATE repositories SET config = '' WHERE name = $1`, to)
}

func (n namedTable) statements() (all []string) {
	owner, rows := n.columns[0], n.rows
	if rows == "" {
		rows = holdsName(owner)
	}
	if n.keyed {
		rest := strings.Join(append([]string{""}, n.key...), ", ")
		all = append(all, fmt.Sprintf(`DELETE FROM %[1]s WHERE (%[2]s%[3]s) IN (SELECT %[4]s%[3]s FROM %[1]s WHERE %[5]s)`, n.table, owner, rest, renamed(owner), rows))
	}
	changes := make([]string, len(n.columns))
	for i, column := range n.columns {
		changes[i] = fmt.Sprintf(`%[1]s = CASE WHEN %[1]s = '' THEN '' ELSE %[2]s END`, column, renamed(column))
	}
	return append(all, `UPDATE `+n.table+` SET `+strings.Join(changes, ", ")+` WHERE `+rows)
}
