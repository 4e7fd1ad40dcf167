package store

import (
	"context"
	"time"

	"ci-bot/internal/ci"
)

// Backlog is what all replicas together have yet to do.
type Backlog struct {
	Runs    map[ci.Activity]int
	Oldest  map[ci.Activity]time.Duration // the age of the oldest run
	Overdue map[Kind]time.Duration        // how long the oldest row that is due has had no worker
	Failing map[Kind]int                  // rows whose last try failed
	// Unanswered is the age of the oldest command that has had no reply.
	Unanswered time.Duration
}

// Backlog reads the backlog.
func (s *Store) Backlog(ctx context.Context) (b Backlog, err error) {
	err = s.read(ctx, func(t *tx) error {
		if b.Runs, b.Oldest, err = t.activities(); err != nil {
			return err
		}
		if b.Failing, err = counts[Kind](t, `SELECT kind, count(*) FROM work WHERE failures > 0 GROUP BY kind`); err != nil {
			return err
		}
		if b.Overdue, err = t.overdue(); err != nil {
			return err
		}
		var millis int64
		// "stage < 3" must be written as in the partial index, or the index is not used. Notices have no said_at, and are skipped.
		err = t.row(`SELECT ` + t.now + ` - said_at FROM comments WHERE stage < 3 AND said_at > 0 ORDER BY said_at LIMIT 1`).ScanOptional(&millis)
		b.Unanswered = time.Duration(max(millis, 0)) * time.Millisecond
		return err
	})
	return b, err
}

// activities counts the runs of each activity with a query of its own. That skips the runs that wait to be tallied,
// which after a migration are all runs.
func (t *tx) activities() (runs map[ci.Activity]int, oldest map[ci.Activity]time.Duration, err error) {
	runs, oldest = map[ci.Activity]int{}, map[ci.Activity]time.Duration{}
	for _, activity := range ci.Activities {
		var count int
		var millis int64
		if err := t.row(`SELECT count(*), coalesce(`+t.now+` - min(asked_at), 0) FROM runs WHERE progress = $1 AND progress <> ''`, activity).Scan(&count, &millis); err != nil {
			return nil, nil, err
		}
		if count > 0 {
			runs[activity], oldest[activity] = count, time.Duration(millis)*time.Millisecond
		}
	}
	return runs, oldest, nil
}

func (t *tx) overdue() (map[Kind]time.Duration, error) {
	rows, err := counts[Kind](t, `SELECT kind, `+t.now+` - min(due) FROM work WHERE due < `+t.now+` GROUP BY kind`)
	all := map[Kind]time.Duration{}
	for kind, millis := range rows {
		all[kind] = time.Duration(millis) * time.Millisecond
	}
	return all, err
}
