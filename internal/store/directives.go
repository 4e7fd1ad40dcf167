package store

import (
	"context"
	"slices"
	"time"

	"ci-bot/internal/ci"
)

// carryOut stores what a decision does beyond its own subject. The other subjects are woken by the repository's Fanout
// row, since a transaction that holds one subject's lease and waits for another's could deadlock.
func (t *tx) carryOut(repository string, directives []ci.Directive) error {
	if len(directives) == 0 {
		return nil
	}
	// This also locks the row, so two changes of the pauses take turns.
	err := t.wake(Fanout, repository)
	for i := 0; err == nil && i < len(directives); i++ {
		if d := directives[i]; d.Pause != nil {
			err = t.changePauses(repository, *d.Pause)
		} else {
			err = t.addOwnComment(d.To, d.Errand)
		}
	}
	return err
}

// CarryOut stores directives for the repository whose Resync row is leased.
func (s *Store) CarryOut(ctx context.Context, lease Lease, directives []ci.Directive) error {
	return s.writeWithLease(ctx, lease, func(t *tx) error { return t.carryOut(lease.Name, directives) })
}

func (t *tx) changePauses(repository string, change ci.PauseChange) error {
	pauses, err := t.pauses(repository)
	if err != nil {
		return err
	}
	waiting, err := list(t, jsonColumn[ci.Run], `SELECT data FROM runs WHERE progress = $2 AND progress <> '' AND `+holdsName("subject"), repository, ci.Held)
	if err != nil {
		return err
	}
	return t.exec(`INSERT INTO pauses (repository, data) VALUES ($1, $2) ON CONFLICT (repository) DO UPDATE SET data = excluded.data`,
		repository, document{pauses.With(change, waiting)})
}

// Pauses reads which of a repository's builds may not be sent.
func (s *Store) Pauses(ctx context.Context, repository string) (ci.Pauses, error) {
	return readValue(ctx, s, func(t *tx) (ci.Pauses, error) { return t.pauses(repository) })
}

func (t *tx) pauses(repository string) (pauses ci.Pauses, err error) {
	err = t.row(`SELECT data FROM pauses WHERE repository = $1`, repository).ScanOptional(document{&pauses})
	return pauses, err
}

// FanOut is the handler of a Fanout row. It wakes the repository's subjects that have a run yet to be sent or a comment
// yet to be obeyed. It also wakes those that are being driven, which may be about to save a run as paused.
func (s *Store) FanOut(ctx context.Context, lease Lease) (again time.Time, err error) {
	// One query sees one moment, so no subject slips from the last group into the first.
	subjects, err := readValue(ctx, s, func(t *tx) ([]string, error) {
		return listValues(t, oneColumn[string], `SELECT subject FROM (
				SELECT subject FROM runs WHERE progress IN ($2, $3) AND progress <> ''
				UNION SELECT subject FROM comments WHERE stage < 3 AND stage = $4
				UNION SELECT name FROM work WHERE kind = $5 AND token <> ''
			) AS concerned WHERE `+holdsName("subject"), lease.Name, ci.Held, ci.Starting, int(ci.Received), Drive)
	})
	for batch := range slices.Chunk(subjects, 100) {
		if err == nil {
			err = s.write(ctx, func(t *tx) error { return t.wakeAll(Drive, batch) })
		}
	}
	return again, err
}

// FailedPulls reads a repository's open pull requests that have a run which failed after a time, in the order of their
// numbers. Each is read in a short transaction of its own.
func (s *Store) FailedPulls(ctx context.Context, repository string, since time.Time) (pulls []ci.FailedPull, err error) {
	open, err := s.OpenSubjects(ctx, repository)
	open = slices.DeleteFunc(open, func(o *SubjectRevision) bool { return o.Subject.IsBranch() })
	slices.SortFunc(open, func(a, b *SubjectRevision) int { return a.Subject.Number - b.Subject.Number })
	for i := 0; err == nil && i < len(open); i++ {
		err = s.read(ctx, func(t *tx) error {
			state, err := t.state(open[i].Subject)
			failed := slices.DeleteFunc(slices.Clone(state.Runs), func(r *ci.Run) bool { return !r.FailedSince(since) })
			if err != nil || len(failed) == 0 {
				return err
			}
			evidence, err := t.evidence(state.Subject, failed)
			pulls = append(pulls, ci.FailedPull{State: state, Evidence: evidence})
			return err
		})
	}
	return pulls, err
}
