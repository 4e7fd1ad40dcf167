package store

import (
	"context"
	"time"

	"ci-bot/internal/ci"
)

// Backlog is what all replicas together have yet to do.
type Backlog struct {
	Runs    map[ci.Activity]int
	Oldest  map[ci.Activity]time.Duration // since a run was asked for
	Overdue map[Kind]time.Duration        // how long the oldest row that is due has had no worker
	Failing map[Kind]int                  // rows whose last try failed
	// Unanswered is the age of the oldest command that has had no reply.
	Unanswered time.Duration
}

// Backlog reads the backlog.
func (s *Store) Backlog(ctx context.Context) (b Backlog, err error) {
	err = s.read(ctx, func(t *tx) error {
		if b.Runs, err = counts[ci.Activity](t, `SELECT stage, count(*) FROM runs WHERE stage <> '' AND stage <> $1 GROUP BY stage`, stageDue); err != nil {
			return err
		}
		if b.Failing, err = counts[Kind](t, `SELECT kind, count(*) FROM work WHERE failures > 0 GROUP BY kind`); err != nil {
			return err
		}
		if b.Oldest, err = ages[ci.Activity](t, `SELECT stage, NOW - min(asked_at) FROM runs WHERE stage <> '' GROUP BY stage`); err != nil {
			return err
		}
		if b.Overdue, err = ages[Kind](t, `SELECT kind, NOW - min(due) FROM work WHERE due < NOW GROUP BY kind`); err != nil {
			return err
		}
		var millis int64
		// The stage is spelt as in the index, or that would not be used. A notice has no said_at.
		err = t.row(`SELECT NOW - said_at FROM comments WHERE stage < 3 AND said_at > 0 ORDER BY said_at LIMIT 1`).scanOptional(&millis)
		b.Unanswered = time.Duration(max(millis, 0)) * time.Millisecond
		return err
	})
	return b, err
}

// ages reads rows of a key and a number of milliseconds.
func ages[K comparable](t *tx, query string) (map[K]time.Duration, error) {
	rows, err := counts[K](t, query)
	all := map[K]time.Duration{}
	for key, millis := range rows {
		all[key] = time.Duration(millis) * time.Millisecond
	}
	return all, err
}
