package store

import (
	"context"
	"crypto/rand"
	"database/sql"
	"errors"
	"time"
)

// Kind is a sort of work. A work row is a kind and a name, and has one worker at a time.
type Kind string

// The kinds, with what their rows are named after.
const (
	Drive     Kind = "drive"     // a subject, whose runs are to be driven
	Statuses  Kind = "statuses"  // a commit, whose statuses are to be published
	Posts     Kind = "posts"     // a subject, whose comments are to be published
	Logs      Kind = "logs"      // a run, whose log is to be read
	Artifacts Kind = "artifacts" // a run, whose artifacts are to be checked
	Resync    Kind = "resync"    // a repository
	Watch     Kind = "watch"     // Jenkins: one row
	Tally     Kind = "tally"     // one row
	Prune     Kind = "prune"     // one row
)

// Kinds lists them all.
var Kinds = []Kind{Drive, Statuses, Posts, Logs, Artifacts, Resync, Watch, Tally, Prune}

// leaseFor is how long a silent worker keeps its row from other replicas.
const leaseFor = 10 * time.Second

// ErrLeaseLost says that the row has gone to another worker.
var ErrLeaseLost = errors.New("the lease on this work has ended")

// Lease is one worker's turn at a work row.
type Lease struct {
	Kind Kind
	Name string

	token      string
	generation int64
	failures   int
}

// Failures says how often in a row the row's work has failed.
func (l Lease) Failures() int { return l.failures }

// Elsewhere is how long work on a repository that is not in the config is left
// for a replica that has a newer one.
const Elsewhere = time.Minute

// Wake makes a row due now, creating it if need be.
func (s *Store) Wake(ctx context.Context, kind Kind, name string) error {
	return s.write(ctx, func(t *tx) error { return t.wake(kind, name) })
}

// wake raises the row's generation, which tells its worker, if it has one, to
// leave it due. While a row is leased, "due" is the lease's end.
func (t *tx) wake(kind Kind, name string) error { return t.wakeIf(kind, name, "TRUE") }

// wakeIf takes a condition in which $2 is the name, and its own arguments start at $3.
func (t *tx) wakeIf(kind Kind, name, condition string, args ...any) error {
	t.woken = append(t.woken, kind)
	return t.do(`INSERT INTO work (kind, name, generation, due, token, failures) SELECT $1, $2, 0, NOW, '', 0 WHERE `+condition+`
		ON CONFLICT (kind, name) DO UPDATE SET generation = work.generation + 1,
			due = CASE WHEN work.token = '' AND work.due > excluded.due THEN excluded.due ELSE work.due END`, append([]any{kind, name}, args...)...)
}

func ring(bell chan struct{}) {
	select {
	case bell <- struct{}{}:
	default:
	}
}

// untilDue says how long it is until a row of this kind can be claimed, up to the dialect's poll.
func (s *Store) untilDue(ctx context.Context, kind Kind) (time.Duration, error) {
	wait := sql.NullInt64{}
	err := s.read(ctx, func(t *tx) error { return t.row(`SELECT min(due) - NOW FROM work WHERE kind = $1`, kind).scan(&wait) })
	if !wait.Valid {
		return s.dialect.poll, err
	}
	return min(time.Duration(wait.Int64)*time.Millisecond, s.dialect.poll), err
}

// Claim leases the row of this kind that has been due longest.
func (s *Store) Claim(ctx context.Context, kind Kind) (lease Lease, ok bool, err error) {
	lease = Lease{Kind: kind, token: rand.Text(), generation: -1}
	err = s.commit(ctx, fleeting, func(t *tx) error {
		return t.row(`UPDATE work SET token = $2, due = NOW + $3 WHERE kind = $1 AND name = (
				SELECT name FROM work WHERE kind = $1 AND due <= NOW ORDER BY due LIMIT 1 `+s.dialect.skipLocked+`)
			RETURNING name, generation, failures`, kind, lease.token, leaseFor.Milliseconds()).
			scanOptional(&lease.Name, &lease.generation, &lease.failures)
	})
	return lease, err == nil && lease.generation >= 0, err
}

// writeUnder runs body if the lease is still held, and renews it.
func (s *Store) writeUnder(ctx context.Context, lease Lease, body func(*tx) error) error {
	return s.write(ctx, func(t *tx) error {
		held, err := t.exec(`UPDATE work SET due = NOW + $4 WHERE kind = $1 AND name = $2 AND token = $3`,
			lease.Kind, lease.Name, lease.token, leaseFor.Milliseconds())
		if err != nil {
			return err
		}
		if !held {
			return ErrLeaseLost
		}
		return body(t)
	})
}

// Finish ends a lease. The row is due again at once if it was woken meanwhile,
// else at again; with a zero time it goes.
func (s *Store) Finish(ctx context.Context, lease Lease, again time.Time, failures int) error {
	return s.commit(ctx, fleeting, func(t *tx) error {
		t.woken = append(t.woken, lease.Kind)
		var wait time.Duration
		if again.IsZero() {
			gone, err := t.exec(`DELETE FROM work WHERE kind = $1 AND name = $2 AND token = $3 AND generation = $4`,
				lease.Kind, lease.Name, lease.token, lease.generation)
			if gone || err != nil {
				return err
			}
		} else {
			wait = max(time.Until(again)+time.Millisecond, 0)
		}
		return t.do(`UPDATE work SET token = '', failures = $6, due = CASE WHEN generation = $4 THEN NOW + $5 ELSE NOW END
			WHERE kind = $1 AND name = $2 AND token = $3`,
			lease.Kind, lease.Name, lease.token, lease.generation, wait.Milliseconds(), failures)
	})
}
