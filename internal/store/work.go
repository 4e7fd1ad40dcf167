package store

import (
	"context"
	"crypto/rand"
	"database/sql"
	"errors"
	"slices"
	"time"
)

// Kind is a type of work. A work row is identified by a kind and a name, and has one worker at a time.
type Kind string

// The kinds, with what their rows are named after.
const (
	Drive     Kind = "drive"     // a subject, whose runs are to be driven
	Statuses  Kind = "statuses"  // a commit, whose statuses are to be published
	Verify    Kind = "verify"    // a commit, whose statuses are to be compared with GitHub's, or AllCommits
	Posts     Kind = "posts"     // a subject, whose comments are to be published
	Logs      Kind = "logs"      // a run, whose log is to be read
	Artifacts Kind = "artifacts" // a run, whose artifacts are to be checked
	Resync    Kind = "resync"    // a repository, whose listings on GitHub are to be read
	Watch     Kind = "watch"     // Jenkins's listing, and the slots of jobs with maxConcurrent
	Fanout    Kind = "fanout"    // a repository, whose subjects are to be woken after a ci.Directive
	Tally     Kind = "tally"     // a single row, which adds finished runs to the daily figures
	Prune     Kind = "prune"     // a single row, which deletes old records
)

// Kinds lists them all.
var Kinds = []Kind{Drive, Statuses, Verify, Posts, Logs, Artifacts, Resync, Watch, Fanout, Tally, Prune}

// leaseDuration is how long a row stays leased if its worker stops renewing the lease.
const leaseDuration = 10 * time.Second

// ErrLeaseLost says that another worker has taken the row over.
var ErrLeaseLost = errors.New("the lease on this work has ended")

// Lease is one worker's exclusive hold on a work row.
type Lease struct {
	Kind Kind
	Name string

	token      string
	generation int64
	failures   int
}

// Failures says how often in a row the row's work has failed.
func (l Lease) Failures() int { return l.failures }

// Wake makes a row due now, creating it if need be.
func (s *Store) Wake(ctx context.Context, kind Kind, name string) error {
	return s.write(ctx, func(t *tx) error { return t.wake(kind, name) })
}

// wake makes a row due now. While a row is leased, its "due" column is the end of the lease and must not change. So
// wake also raises the row's generation, which tells Finish to make the row due again.
func (t *tx) wake(kind Kind, name string) error {
	t.woken = append(t.woken, kind)
	return t.exec(`INSERT INTO work (kind, name, generation, due, token, failures) VALUES ($1, $2, 0, `+t.now+`, '', 0)
		ON CONFLICT (kind, name) DO UPDATE SET generation = work.generation + 1,
			due = CASE WHEN work.token = '' AND work.due > excluded.due THEN excluded.due ELSE work.due END`, kind, name)
}

// wakeAll wakes rows in the order of their names, so that two transactions cannot deadlock.
func (t *tx) wakeAll(kind Kind, names []string) error {
	for _, name := range slices.Compact(slices.Sorted(slices.Values(names))) {
		if err := t.wake(kind, name); err != nil {
			return err
		}
	}
	return nil
}

// untilDue says how long it is until a row of this kind can be claimed, but at most the poll interval.
func (s *Store) untilDue(ctx context.Context, kind Kind) (time.Duration, error) {
	wait := sql.NullInt64{}
	err := s.read(ctx, func(t *tx) error {
		return t.row(`SELECT min(due) - `+t.now+` FROM work WHERE kind = $1`, kind).Scan(&wait)
	})
	if !wait.Valid {
		return s.dialect.pollInterval, err
	}
	return min(time.Duration(wait.Int64)*time.Millisecond, s.dialect.pollInterval), err
}

// Claim leases the row of this kind that has been due longest.
func (s *Store) Claim(ctx context.Context, kind Kind) (lease Lease, ok bool, err error) {
	lease = Lease{Kind: kind, token: rand.Text(), generation: -1}
	err = s.write(ctx, func(t *tx) error {
		return t.row(`UPDATE work SET token = $2, due = `+t.now+` + $3 WHERE kind = $1 AND name = (
				SELECT name FROM work WHERE kind = $1 AND due <= `+t.now+` ORDER BY due LIMIT 1 `+t.skipLocked+`)
			RETURNING name, generation, failures`, kind, lease.token, leaseDuration.Milliseconds()).
			ScanOptional(&lease.Name, &lease.generation, &lease.failures)
	})
	return lease, err == nil && lease.generation >= 0, err
}

// writeWithLease renews the lease and runs body in one transaction, or fails with ErrLeaseLost.
func (s *Store) writeWithLease(ctx context.Context, lease Lease, body func(*tx) error) error {
	return s.write(ctx, func(t *tx) error {
		held, err := t.execChanged(`UPDATE work SET due = `+t.now+` + $4 WHERE kind = $1 AND name = $2 AND token = $3`,
			lease.Kind, lease.Name, lease.token, leaseDuration.Milliseconds())
		if err != nil {
			return err
		}
		if !held {
			return ErrLeaseLost
		}
		return body(t)
	})
}

// Finish ends a lease. If the row was woken meanwhile, it is due again at once. Otherwise it is due at again, or is
// deleted if again is zero.
func (s *Store) Finish(ctx context.Context, lease Lease, again time.Time, failures int) error {
	return s.write(ctx, func(t *tx) error {
		t.woken = append(t.woken, lease.Kind)
		var wait time.Duration
		if again.IsZero() {
			gone, err := t.execChanged(`DELETE FROM work WHERE kind = $1 AND name = $2 AND token = $3 AND generation = $4`,
				lease.Kind, lease.Name, lease.token, lease.generation)
			if gone || err != nil {
				return err
			}
		} else {
			wait = max(time.Until(again)+time.Millisecond, 0)
		}
		return t.exec(`UPDATE work SET token = '', failures = $6, due = CASE WHEN generation = $4 THEN `+t.now+` + $5 ELSE `+t.now+` END
			WHERE kind = $1 AND name = $2 AND token = $3`,
			lease.Kind, lease.Name, lease.token, lease.generation, wait.Milliseconds(), failures)
	})
}
