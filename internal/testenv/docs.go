package testenv

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

var fenced = regexp.MustCompile("(?ms)^```\\w+\n(.*?)^```$")

// Documented returns the one code block of a page in docs/ that holds this text,
// so that a test runs what readers are told to run.
func Documented(t testing.TB, page, part string) string {
	t.Helper()
	var found []string
	for _, block := range fenced.FindAllStringSubmatch(string(Must(os.ReadFile(filepath.Join(Root(t), "docs", page)))(t)), -1) {
		if strings.Contains(block[1], part) {
			found = append(found, block[1])
		}
	}
	if len(found) != 1 {
		t.Fatalf("%d code blocks of docs/%s hold %q, not one", len(found), page, part)
	}
	return found[0]
}

// Shell runs a script in a folder, with these variables added. Like a reader's
// shell, it goes on after a line that fails.
func Shell(t testing.TB, folder, script string, env ...string) (output string, err error) {
	cmd := exec.CommandContext(t.Context(), "sh", "-c", script)
	cmd.Dir, cmd.Env = folder, append(os.Environ(), env...)
	out, err := cmd.CombinedOutput()
	return string(out), err
}

// Follow runs the documented code block that holds this text, and fails the test if that fails.
func Follow(t testing.TB, folder, page, part string, env ...string) {
	t.Helper()
	if output, err := Shell(t, folder, Documented(t, page, part), env...); err != nil {
		t.Fatalf("the lines with %q in docs/%s: %v\n%s", part, page, err, output)
	}
}
