// Package testenv gives tests what Go alone does not have. A test that lacks
// something skips and names it; under CIBOT_TEST_REQUIRE_SERVICES it fails.
package testenv

import (
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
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

// Programs checks that these programs are on the PATH.
func Programs(t testing.TB, names ...string) {
	t.Helper()
	var missing []string
	for _, name := range names {
		if _, err := exec.LookPath(name); err != nil {
			missing = append(missing, name)
		}
	}
	if missing != nil && os.Getenv("CIBOT_TEST_REQUIRE_SERVICES") != "" {
		t.Fatalf("needs %s", strings.Join(missing, ", "))
	} else if missing != nil {
		t.Skipf("needs %s", strings.Join(missing, ", "))
	}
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
