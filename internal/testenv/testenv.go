// Package testenv gives tests what Go alone does not have. A test that lacks
// something skips and names it; under CIBOT_TEST_REQUIRE_SERVICES it fails.
package testenv

import (
	"crypto/rand"
	"database/sql"
	"errors"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	_ "github.com/jackc/pgx/v5/stdlib" // the driver "pgx"
)

// Root is the module's folder.
func Root(t testing.TB) string {
	t.Helper()
	dir, err := os.Getwd()
	for ; err == nil && dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "go.mod")); err == nil {
			return dir
		}
	}
	t.Fatalf("no go.mod above the working directory (%v)", err)
	return ""
}

// Shared gives the path of outside data, which is kept in ../shared/data.
func Shared(t testing.TB, name string) string {
	t.Helper()
	shared := filepath.Join(Root(t), "..", "shared")
	if _, err := os.Stat(shared); errors.Is(err, fs.ErrNotExist) {
		t.Skipf("needs ../shared/data/%s", name)
	}
	return filepath.Join(shared, "data", name)
}

// Service returns the variable that says where a service is.
func Service(t testing.TB, variable, what string) string {
	t.Helper()
	value := os.Getenv(variable)
	if value == "" && os.Getenv("CIBOT_TEST_REQUIRE_SERVICES") != "" {
		t.Fatalf("needs %s in %s", what, variable)
	} else if value == "" {
		t.Skipf("needs %s in %s", what, variable)
	}
	return value
}

// Postgres creates an empty database for this test, and returns its URL.
func Postgres(t testing.TB) string {
	t.Helper()
	server := Service(t, "CIBOT_TEST_POSTGRES", "the URL of a PostgreSQL server")
	name := "cibot_" + strings.ToLower(rand.Text())
	run := func(statement string) {
		db, err := sql.Open("pgx", server)
		if err == nil {
			_, err = db.Exec(statement)
			err = errors.Join(err, db.Close())
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	run("CREATE DATABASE " + name)
	t.Cleanup(func() { run("DROP DATABASE " + name + " WITH (FORCE)") })
	address, err := url.Parse(server)
	if err != nil {
		t.Fatal(err)
	}
	address.Path = name
	return address.String()
}

// Databases runs test on an empty SQLite file and on an empty PostgreSQL database.
func Databases(t *testing.T, test func(t *testing.T, database string)) {
	t.Run("sqlite", func(t *testing.T) { test(t, filepath.Join(t.TempDir(), "ci-bot.db")) })
	t.Run("postgres", func(t *testing.T) { test(t, Postgres(t)) })
}

// Must fails the test on an error, and else hands the value on.
func Must[T any](value T, err error) func(testing.TB) T {
	return func(t testing.TB) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}

// OK fails the test on an error.
func OK(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
