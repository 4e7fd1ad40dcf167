package e2e

import (
	"database/sql"
	"net/http"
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
