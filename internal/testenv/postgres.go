package testenv

import (
	"crypto/rand"
	"database/sql"
	"errors"
	"net/url"
	"strings"
	"testing"

	_ "github.com/jackc/pgx/v5/stdlib" // the driver "pgx"
	_ "modernc.org/sqlite"             // the driver "sqlite"
)

func postgresServer(t testing.TB) string {
	t.Helper()
	return Service(t, "CIBOT_TEST_POSTGRES", "the URL of a PostgreSQL server")
}

// Execute runs a statement on a SQLite file, or on the PostgreSQL database at a URL.
func Execute(t testing.TB, database, statement string) {
	t.Helper()
	driver, source := "sqlite", database+"?_pragma=busy_timeout(60000)" // a ci-bot may be writing to it
	if strings.Contains(database, "://") {
		driver, source = "pgx", database
	}
	db := Must(sql.Open(driver, source))(t)
	_, err := db.Exec(statement)
	OK(t, errors.Join(err, db.Close()))
}

func freshName() string { return "cibot_" + strings.ToLower(rand.Text()) }

// Postgres creates an empty database for this test, and returns its URL.
func Postgres(t testing.TB) string {
	t.Helper()
	server, name := postgresServer(t), freshName()
	Execute(t, server, "CREATE DATABASE "+name)
	t.Cleanup(func() { Execute(t, server, "DROP DATABASE "+name+" WITH (FORCE)") })
	address := Must(url.Parse(server))(t)
	address.Path = name
	return address.String()
}

// PostgresAsDocumented creates a role and its database with the statements in
// docs/operating.md, and returns a URL that logs in as that role.
func PostgresAsDocumented(t testing.TB) string {
	t.Helper()
	server, name, password := postgresServer(t), freshName(), rand.Text()
	t.Cleanup(func() {
		Execute(t, server, "DROP DATABASE IF EXISTS "+name+" WITH (FORCE)")
		Execute(t, server, "DROP ROLE IF EXISTS "+name)
	})
	for statement := range strings.Lines(Documented(t, "operating.md", "CREATE ROLE")) {
		Execute(t, server, strings.NewReplacer("ci_bot", name, "...", password).Replace(statement))
	}
	address := Must(url.Parse(server))(t)
	address.Path, address.User = "/"+name, url.UserPassword(name, password)
	return address.String()
}
