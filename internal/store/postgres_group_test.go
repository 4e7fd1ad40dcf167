package store

import (
	"errors"
	"sync"
	"testing"

	"ci-bot/internal/ci"
	"ci-bot/internal/testenv"
)

// asGroup commits writes that each lock the mark of their name, and says which were committed.
func asGroup(t *testing.T, s *Store, names ...string) (committed []bool) {
	var group []grouped
	results := make([]chan bool, len(names))
	for i, name := range names {
		results[i] = make(chan bool, 1)
		group = append(group, grouped{name, func(in session) error { return (&tx{in: in}).lock(name) }, results[i]})
	}
	s.engine.(*postgresEngine).commitGroup(t.Context(), group)
	for _, result := range results {
		committed = append(committed, <-result)
	}
	return committed
}

func TestAGroupIsCommittedWholeOrNotAtAll(t *testing.T) {
	s := open(t, testenv.Postgres(t))
	same(t, []bool{false, false}, asGroup(t, s, "a", "no NUL in text: \x00"))
	same(t, []string(nil), marks(t, s))
	same(t, []bool{true, true}, asGroup(t, s, "b", "a"))
	same(t, []string{"a", "b"}, marks(t, s))
}

func TestALockedSubjectHoldsUpOnlyItsOwnDeliveries(t *testing.T) {
	database := testenv.Postgres(t)
	frozen, s := open(t, database), open(t, database)
	var late sync.WaitGroup
	var added bool
	var lateErr error
	testenv.OK(t, frozen.write(t.Context(), func(held *tx) error {
		if err := errors.Join(held.wake(Drive, subject.String()), held.in.send()); err != nil {
			return err
		}
		late.Go(func() { added, lateErr = s.AddComment(t.Context(), subject, &ci.Comment{ID: "comment/1"}) })
		for blocked := false; !blocked; {
			testenv.OK(t, held.row(`SELECT EXISTS (SELECT 1 FROM pg_locks WHERE NOT granted AND pg_backend_pid() = ANY (pg_blocking_pids(pid)))`).scan(&blocked))
		}
		return s.AddHints(t.Context(), ci.PR("a/b", 2), ci.HintHead)
	}))
	late.Wait()
	testenv.OK(t, lateErr)
	same(t, true, added)
	same(t, 1, len(testenv.Must(s.Inbox(t.Context(), subject))(t).Comments))
}
