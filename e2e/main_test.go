// Package e2e drives the built binary through webhooks, between the stand-ins.
package e2e

import (
	"bytes"
	"flag"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"testing"

	"ci-bot/internal/testenv"
)

var (
	scratch  string
	building sync.Once
	buildLog []byte
	buildErr error
)

func TestMain(m *testing.M) {
	err := flag.Set("test.parallel", strconv.Itoa(sideBySide())) // one on the command line still wins
	if err == nil {
		scratch, err = os.MkdirTemp("", "ci-bot-e2e-")
	}
	if err != nil {
		fmt.Println(err)
		os.Exit(1)
	}
	m.Run()
	if err := os.RemoveAll(scratch); err != nil {
		fmt.Println(err)
	}
}

// sideBySide is how many tests run at once. They mostly wait, so several fit on
// a core, unless the race detector slows them tenfold. The stand-ins must never
// be short of CPU: ci-bot takes an answer that comes after 10 s for an outage.
func sideBySide() int {
	perCore := 8
	if testenv.RaceDetector() {
		perCore = 2
	}
	return min(perCore*runtime.GOMAXPROCS(0), 16) // each may hold ten of PostgreSQL's connections
}

// binary builds ci-bot, once.
func binary(t testing.TB) string {
	t.Helper()
	path, root := filepath.Join(scratch, "ci-bot"), testenv.Root(t)
	building.Do(func() {
		// Looking at the sources makes Go's test cache depend on them.
		for _, dir := range []string{"cmd", "config", "internal"} {
			_ = filepath.Walk(filepath.Join(root, dir), func(string, fs.FileInfo, error) error { return nil })
		}
		build := exec.Command("go", "build", "-o", path, "./cmd/ci-bot")
		build.Dir = root
		buildLog, buildErr = build.CombinedOutput()
	})
	if buildErr != nil {
		t.Fatalf("%v\n%s", buildErr, buildLog)
	}
	return path
}

// invocation is one run of a command that ends by itself.
type invocation struct {
	dir, stdin string
	env        []string
}

func (i invocation) run(t testing.TB, args ...string) (stdout, stderr string, code int) {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), binary(t), args...)
	var out, errs bytes.Buffer
	cmd.Dir, cmd.Env, cmd.Stdin, cmd.Stdout, cmd.Stderr = i.dir, append([]string{"TMPDIR=" + t.TempDir()}, i.env...), strings.NewReader(i.stdin), &out, &errs
	if cmd.Dir == "" {
		cmd.Dir = testenv.Root(t)
	}
	if err := cmd.Run(); cmd.ProcessState == nil {
		t.Fatal(err)
	}
	return out.String(), errs.String(), cmd.ProcessState.ExitCode()
}

func writeFile(t testing.TB, name, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	testenv.OK(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

func contains(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is not in:\n%s", part, text)
		}
	}
}

func equal[T comparable](t testing.TB, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}
