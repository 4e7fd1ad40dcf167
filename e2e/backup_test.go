package e2e

import (
	"fmt"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"ci-bot/internal/testenv"
)

func TestTheDocumentedBackupAndRestore(t *testing.T) {
	for name, way := range map[string]struct {
		database        func(t *testing.T, folder string) string
		backup, restore string // a part of each code block
	}{
		"sqlite": {func(_ *testing.T, folder string) string { return filepath.Join(folder, "ci-bot.db") }, "ci-bot backup", "cp backup.db"},
		"postgres": {func(t *testing.T, _ string) string {
			testenv.Programs(t, "pg_dump", "pg_restore", "psql")
			return testenv.PostgresAsDocumented(t)
		}, "pg_dump", "pg_restore"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w, folder := newWorld(t, manual+oneJob), t.TempDir()
			w.database = way.database(t, folder)
			env := []string{"CI_BOT_DATABASE=" + w.database, "PATH=" + filepath.Dir(binary(t)) + ":" + os.Getenv("PATH")}
			p := w.start()
			before, after := w.openPR(), w.openPR()
			before.say("committer", "@bot hold")
			testenv.Follow(t, folder, "operating.md", way.backup, env...)
			after.say("committer", "@bot hold")
			p.end(syscall.SIGKILL) // which leaves SQLite's log behind

			testenv.Follow(t, folder, "operating.md", way.restore, env...)
			record, errs, _ := invocation{}.run(t, "audit", "--database", w.database)
			contains(t, record+errs, fmt.Sprint(repository, "#", before.number))
			equal(t, "holds on record", strings.Count(record, ": hold"), 1)
			w.start()
			contains(t, before.say("author", "@bot run ci"), "triggered")
			before.awaitStatus("unit", "pending", "Building")
			w.finish("", "SUCCESS")
			before.awaitStatus("unit", "success", "")
			before.awaitStatus(gate, "pending", "Held")
		})
	}
}

func TestABackupToStandardOutput(t *testing.T) {
	w := running(t, manual+oneJob)
	w.openPR().say("committer", "@bot hold")
	scratch := t.TempDir()
	copied, errs, code := invocation{env: []string{"CI_BOT_DATABASE=" + w.database, "TMPDIR=" + scratch}}.run(t, "backup", "-")
	equal(t, "exit code and errors", fmt.Sprint(code, errs), "0")
	equal(t, "files left", filesIn(t, scratch), "")
	record, _, _ := invocation{}.run(t, "audit", "--database", writeFile(t, "copy.db", copied))
	contains(t, record, "committer: hold")
}

func filesIn(t *testing.T, folder string) string {
	var names []string
	for _, entry := range testenv.Must(os.ReadDir(folder))(t) {
		names = append(names, entry.Name())
	}
	return strings.Join(names, " ")
}

func TestBackupsThatAreRefused(t *testing.T) {
	w := running(t, oneJob)
	w.bot.Load().end(syscall.SIGTERM)
	folder, elsewhere := filepath.Dir(w.database), t.TempDir()
	testenv.OK(t, os.Symlink(folder, filepath.Join(elsewhere, "link")))
	source, files := testenv.Must(os.ReadFile(w.database))(t), filesIn(t, folder)
	postgres := url.URL{Scheme: "postgres", User: url.UserPassword("ci", secret), Host: "db.invalid"}
	for _, c := range []struct{ database, copy, why string }{
		{"ci-bot.db", "ci-bot.db", "exists already"},
		{"ci-bot.db", elsewhere + "/link/ci-bot.db", "exists already"},
		{"ci-bot.db", elsewhere, "exists already"},
		{"ci-bot.db", elsewhere + "/link/ci-bot.db-wal", "needs the name"},
		{"ci-bot.db", "nowhere/copy.db", "no such file"},
		{"cibot.db", "copy.db", "no such file"},
		{w.config, "copy.db", "cannot be read as a database of ci-bot's"},
		{writeFile(t, "empty.db", ""), "copy.db", "cannot be read as a database of ci-bot's"},
		{postgres.String(), "copy.db", "pg_dump"},
	} {
		_, errs, code := invocation{dir: folder}.run(t, "backup", "--database", c.database, c.copy)
		equal(t, "exit code for "+c.copy, code, 1)
		contains(t, errs, c.why)
		equal(t, "the error shows a password", strings.Contains(errs, secret), false)
		equal(t, "files", filesIn(t, folder), files)
	}
	equal(t, "the database is unchanged", string(testenv.Must(os.ReadFile(w.database))(t)) == string(source), true)
}

func TestABackupThatRunsOutOfRoomLeavesNothing(t *testing.T) {
	w, folder := running(t, oneJob), t.TempDir()
	output, err := testenv.Shell(t, folder, `ulimit -f 80 && "$BOT" backup copy.db`, "BOT="+binary(t), "CI_BOT_DATABASE="+w.database)
	equal(t, "it failed", err != nil, true)
	contains(t, output, "ci-bot: copy ", "disk I/O error")
	equal(t, "files left", filesIn(t, folder), "")
}

// BenchmarkBackup copies a database of 1 GB while ci-bot stores a command about every 10 ms, and reports its slowest answer.
func BenchmarkBackup(b *testing.B) {
	w := newWorld(b, manual+oneJob)
	w.start().end(syscall.SIGTERM)
	testenv.Execute(b, w.database, `WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 720000)
		INSERT INTO audit (subject, recorded_at, serial, lasting, data) SELECT 'a/b#' || abs(random() % 9999), i, 0, TRUE, hex(randomblob(640)) FROM n`)
	w.start()
	pr := w.openPR()
	id, body := pr.commandOfSize(0)
	w.toGitHub.breaks("", "", always, hangs) // so that the commands are only stored
	var slowest time.Duration
	stored := 0
	for b.Loop() {
		target := filepath.Join(b.TempDir(), "copy.db")
		backup := exec.Command(binary(b), "backup", "--database", w.database, target)
		ended := make(chan error, 1)
		go func() { ended <- backup.Run() }()
		await(b, "the backup", func() bool {
			began := time.Now()
			stored++
			equal(b, "status", w.post("issue_comment", strings.ReplaceAll(body, path.Base(id), fmt.Sprint(stored))), http.StatusAccepted)
			slowest = max(slowest, time.Since(began))
			return len(ended) > 0
		})
		testenv.OK(b, <-ended)
		b.ReportMetric(float64(testenv.Must(os.Stat(target))(b).Size())/1e6, "copy-MB")
	}
	b.ReportMetric(float64(stored)/float64(b.N), "commands/op")
	b.ReportMetric(float64(slowest.Milliseconds()), "slowest-ms")
}
