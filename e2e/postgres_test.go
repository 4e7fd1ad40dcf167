package e2e

import (
	"database/sql"
	"net/http"
	"os/exec"
	"sync/atomic"
	"syscall"
	"testing"

	"ci-bot/internal/testenv"
)

func TestReplicasDoNotMultiplyTheWatching(t *testing.T) {
	t.Parallel()
	w := newWorld(t, oneJob)
	w.database, w.flags = testenv.Postgres(t), []string{"--resync", "1s"}
	w.start()
	w.start()
	w.start()
	w.openPR().awaitStatus("unit", "pending", "Building")

	// Each has one row, with one worker at a time: while its call hangs, nobody else makes it.
	for path, n := range map[string]*wire{"/computer/": w.toJenkins, "/pulls/comments": w.toGitHub} {
		var calls atomic.Int64
		release := make(chan struct{})
		n.breaks("GET", path, always, func(rw http.ResponseWriter, r *http.Request, service http.Handler) {
			if calls.Add(1); holds(r, release) {
				service.ServeHTTP(rw, r)
			}
		})
		await(t, "a call", func() bool { return calls.Load() > 0 })
		for range 3 {
			awaitNextSecond(t)
		}
		equal(t, "calls of "+path, calls.Load(), 1)
		close(release)
	}
}

func TestAFrozenReplicasWorkIsTakenOver(t *testing.T) {
	t.Parallel()
	w := newWorld(t, manual+oneJob)
	w.database = testenv.Postgres(t)
	frozen := w.start()
	w.toJenkins.breaks("POST", "/buildWith", 1, actsAndHangs)
	pr := w.openPR()
	id := pr.comment("author", "@bot run ci")
	w.awaitBuilds(1)
	testenv.OK(t, frozen.cmd.Process.Signal(syscall.SIGSTOP))

	w.start()
	contains(t, pr.awaitReply(id), "triggered")
	testenv.OK(t, frozen.cmd.Process.Signal(syscall.SIGCONT))
	frozen.awaitLog(t, "work failed.*work=drive")
	pr.passes(1)
}

func TestADeliveryThatCannotBeStoredGets503(t *testing.T) {
	t.Parallel()
	w := newWorld(t, manual+oneJob)
	w.database = testenv.Postgres(t)
	p := w.start()
	pr := w.openPR()
	pr.awaitSummary()
	db := testenv.Must(sql.Open("pgx", w.database))(t)
	defer func() { testenv.OK(t, db.Close()) }()

	testenv.Must(db.Exec("ALTER TABLE comments ADD CONSTRAINT full_disk CHECK (false)"))(t)
	id := pr.comment("author", "@bot run ci unit")
	delivery := w.lastDelivery("run ci unit")
	equal(t, "status", send(delivery, p), http.StatusServiceUnavailable)
	testenv.Must(db.Exec("ALTER TABLE comments DROP CONSTRAINT full_disk"))(t)
	equal(t, "status", send(delivery, p), http.StatusAccepted)
	contains(t, pr.awaitReply(id), "triggered")
}

func TestReplicasWithTheDocumentedRoleBehindPgBouncer(t *testing.T) {
	t.Parallel()
	w := newWorld(t, oneJob)
	w.database = testenv.PgBouncer(t, testenv.PostgresAsDocumented(t), nil)
	first := w.start()
	pr := w.openPR()
	pr.awaitStatus("unit", "pending", "Building")
	w.start()
	first.end(syscall.SIGTERM)
	w.start() // which gets the server connections that the first has used
	pr.passes(1)
}

func TestAReadOnlyDatabaseIsNotReady(t *testing.T) {
	t.Parallel()
	w := newWorld(t, oneJob)
	w.database = testenv.Postgres(t)
	w.start()
	// As after a failover, the sessions end, and new ones get the setting.
	setReadOnly := func(setting string) {
		testenv.Execute(t, w.database+"?default_transaction_read_only=off", `DO $$ BEGIN
			EXECUTE format('ALTER DATABASE %I SET default_transaction_read_only = `+setting+`', current_database());
			COMMIT;
			PERFORM pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = current_database() AND pid <> pg_backend_pid();
		END $$`)
	}
	setReadOnly("on")
	w.bot.Load().awaitLog(t, "read-only transaction")
	w.awaitMetric("ci_bot_database_up 1")
	w.awaitReadiness(http.StatusServiceUnavailable)
	w.awaitMetric("ci_bot_database_writable 0")
	setReadOnly("off")
	w.awaitReadiness(http.StatusOK)
	w.awaitMetric("ci_bot_database_writable 1")
}

func TestADatabaseThatTakesNoWritesRaisesItsAlert(t *testing.T) {
	promtool := testenv.Service(t, "CIBOT_TEST_PROMTOOL", "the path of promtool")
	quietly(t, exec.Command(promtool, "test", "rules", "testdata/alerts_writes.yaml"))
}
