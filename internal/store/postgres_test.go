package store

import (
	"sync"
	"testing"

	"ci-bot/internal/ci"
	"ci-bot/internal/testenv"
)

func TestAnIdleTransactionHasATimeoutThroughPgBouncerToo(t *testing.T) {
	s := open(t, testenv.PgBouncer(t, testenv.PostgresAsDocumented(t), nil))
	same(t, []string{"5s"}, column(t, s, `SHOW idle_in_transaction_session_timeout`))
}

func TestALockedSubjectHoldsUpOnlyItsOwnDeliveries(t *testing.T) {
	database := testenv.Postgres(t)
	frozen, s := open(t, database), open(t, database)
	var late sync.WaitGroup
	var added bool
	var lateErr error
	testenv.OK(t, frozen.write(t.Context(), func(held *tx) error {
		if err := held.wake(Drive, subject.String()); err != nil {
			return err
		}
		late.Go(func() { added, lateErr = s.AddComment(t.Context(), subject, &ci.Comment{ID: "comment/1"}) })
		for blocked := false; !blocked; {
			testenv.OK(t, held.row(`SELECT EXISTS (SELECT 1 FROM pg_locks WHERE NOT granted AND pg_backend_pid() = ANY (pg_blocking_pids(pid)))`).Scan(&blocked))
		}
		return s.AddHints(t.Context(), ci.PR("a/b", 2), ci.HintHead)
	}))
	late.Wait()
	testenv.OK(t, lateErr)
	same(t, true, added)
	same(t, 1, len(testenv.Must(s.Inbox(t.Context(), subject))(t).Comments))
}
