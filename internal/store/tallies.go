package store

import (
	"cmp"
	"context"
	"slices"
	"time"

	"ci-bot/internal/ci"
)

// The "progress" column holds a run's activity while it is under way. After that, it says
// whether the run is still to be added to the daily figures.
const (
	progressDue     = "due"
	progressCounted = ""
)

func progressOf(r *ci.Run) string { return cmp.Or(string(r.Activity()), progressDue) }

const dayLength = 24 * time.Hour

func dayOf(t time.Time) int64 { return t.UnixMilli() / dayLength.Milliseconds() }

func startOf(day int64) time.Time { return time.UnixMilli(day * dayLength.Milliseconds()).UTC() }

// tallyBatch keeps each transaction short, so that deliveries are not held up.
const tallyBatch = 20

// TallyRuns adds some of the runs that have settled to the daily figures, each once, and
// to the history of failures. It reports whether there may be more.
func (s *Store) TallyRuns(ctx context.Context, lease Lease) (more bool, err error) {
	err = s.writeWithLease(ctx, lease, func(t *tx) error {
		due, err := list(t, subjectRunColumns, subjectRuns+`WHERE progress = $1 AND progress <> '' LIMIT $2 `+t.skipLocked, progressDue, tallyBatch)
		for i := 0; err == nil && i < len(due); i++ {
			err = t.tallyRun(due[i])
		}
		if err != nil {
			return err
		}
		late, err := t.takeUnweighedRuns()
		if err != nil {
			return err
		}
		more = len(due) == tallyBatch || len(late) == tallyBatch
		return t.weighAll(append(due, late...))
	})
	return more, err
}

func (t *tx) tallyRun(r *subjectRun) error {
	progress := progressOf(&r.Run) // A run migrated from schema version 1 may still be under way.
	if progress == progressDue {
		progress = progressCounted
		if err := t.addTally(r, r.Tally()); err != nil {
			return err
		}
		if err := t.tallyFlakes(r); err != nil {
			return err
		}
		if err := t.tallyAgents(r); err != nil {
			return err
		}
	}
	return t.exec(`UPDATE runs SET progress = $2 WHERE id = $1`, r.ID, progress)
}

func (t *tx) addTally(r *subjectRun, add ci.Tally) error {
	if add == (ci.Tally{}) {
		return nil
	}
	return t.exec(`INSERT INTO tallies (repository, day, variant, passed, failed, errors, flaky, builds, waited_ms, used_ms, judged_ms, wasted_ms, sized, bytes)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14) ON CONFLICT (repository, day, variant) DO UPDATE SET
			passed = tallies.passed + $4, failed = tallies.failed + $5, errors = tallies.errors + $6, flaky = tallies.flaky + $7,
			builds = tallies.builds + $8, waited_ms = tallies.waited_ms + $9, used_ms = tallies.used_ms + $10, judged_ms = tallies.judged_ms + $11,
			wasted_ms = tallies.wasted_ms + $12, sized = tallies.sized + $13, bytes = tallies.bytes + $14`,
		r.subject.Repository, dayOf(r.EndedAt), r.Variant, add.Passed, add.Failed, add.Errors, add.Flaky,
		add.Builds, add.WaitedMS, add.UsedMS, add.JudgedMS, add.WastedMS, add.Sized, add.Bytes)
}

func (t *tx) tallyFlakes(r *subjectRun) error {
	if !r.IsEvidence() {
		return nil
	}
	earlier, err := list(t, subjectRunColumns, subjectRuns+`WHERE subject = $1 AND serial < $2 AND variant = $3 AND attempt = $4 AND result <> ''`,
		r.subject.String(), r.Serial, r.Variant, r.Attempt())
	if err != nil {
		return err
	}
	runs := make([]*ci.Run, len(earlier))
	for i := range earlier {
		runs[i] = &earlier[i].Run
	}
	for _, flaky := range r.Exposes(runs) {
		if err := t.addTally(&subjectRun{r.subject, *flaky}, ci.Tally{Flaky: 1}); err != nil {
			return err
		}
		if flaky.Report == nil || flaky.Report.Signature == "" {
			continue
		}
		if err := t.exec(`INSERT INTO flakes (repository, day, signature, variant, failures, cause, subject) VALUES ($1, $2, $3, $4, 1, $5, $6)
			ON CONFLICT (repository, day, signature, variant) DO UPDATE SET failures = flakes.failures + 1, cause = $5, subject = $6`,
			r.subject.Repository, dayOf(flaky.EndedAt), flaky.Report.Signature, r.Variant, flaky.Report.Headline(), r.subject.String()); err != nil {
			return err
		}
	}
	return nil
}

// Tallies reads a repository's daily figures from a day on, oldest first.
func (s *Store) Tallies(ctx context.Context, repository string, from time.Time) (days []ci.DayTally, err error) {
	type stored struct {
		ci.DayTally
		day int64
	}
	err = s.read(ctx, func(t *tx) error {
		rows, err := list(t, func(r *stored) []any {
			return []any{&r.day, &r.Variant, &r.Passed, &r.Failed, &r.Errors, &r.Flaky, &r.Builds, &r.WaitedMS, &r.UsedMS, &r.JudgedMS, &r.WastedMS, &r.Sized, &r.Bytes}
		}, `SELECT day, variant, passed, failed, errors, flaky, builds, waited_ms, used_ms, judged_ms, wasted_ms, sized, bytes
			FROM tallies WHERE repository = $1 AND day >= $2 ORDER BY day, variant`, repository, dayOf(from))
		days = make([]ci.DayTally, len(rows))
		for i, r := range rows {
			r.Day = startOf(r.day)
			days[i] = r.DayTally
		}
		return err
	})
	return days, err
}

// Flakes reads a repository's flaky errors from a day on, the most frequent first.
func (s *Store) Flakes(ctx context.Context, repository string, from time.Time) (flakes []*ci.Flake, err error) {
	type stored struct {
		ci.Flake
		day     int64
		variant string
	}
	err = s.read(ctx, func(t *tx) error {
		rows, err := list(t, func(r *stored) []any {
			return []any{&r.day, &r.Signature, &r.variant, &r.Failures, &r.Cause, subjectKey{&r.Subject}}
		}, `SELECT day, signature, variant, failures, cause, subject FROM flakes
			WHERE repository = $1 AND day >= $2 ORDER BY day DESC, signature DESC, variant DESC`, repository, dayOf(from))
		known := map[string]*ci.Flake{}
		for _, r := range rows {
			flake := known[r.Signature]
			if flake == nil {
				flake = &r.Flake
				flake.Day, known[r.Signature], flakes = startOf(r.day), flake, append(flakes, flake)
			} else {
				flake.Failures += r.Failures
			}
			if !slices.Contains(flake.Variants, r.variant) {
				flake.Variants = append(flake.Variants, r.variant)
			}
		}
		return err
	})
	slices.SortStableFunc(flakes, func(a, b *ci.Flake) int { return cmp.Compare(b.Failures, a.Failures) })
	return flakes, err
}
