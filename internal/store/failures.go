package store

import (
	"context"
	"slices"
	"time"

	"ci-bot/internal/build"
	"ci-bot/internal/ci"
)

// This file writes the history of failures, which evidence.go reads. A failure is recorded as soon as its report is.
// Whether it is flaky is worked out later by the one worker that tallies runs, so that no command waits for it.

// maxWakingFailures limits the failures of one run whose news wakes other summaries.
const maxWakingFailures = 20

// recordFailures stores a run's failures, unless they are on record. It returns the subjects whose verdicts that may
// change.
func (t *tx) recordFailures(r *subjectRun) (alike []string, err error) {
	if !r.IsEvidence() || r.Outcome == build.Passed || r.Report == nil {
		return nil, nil
	}
	var recorded bool
	if err := t.row(`SELECT TRUE FROM failures WHERE run = $1 LIMIT 1`, r.ID).ScanOptional(&recorded); err != nil || recorded {
		return nil, err
	}
	author, err := t.authorOf(r.subject)
	if err != nil {
		return nil, err
	}
	for _, key := range r.Report.ComparableFailures() {
		if err := t.exec(`INSERT INTO failures (run, signature, test, repository, scope, subject, author, variant, sha, asked_at, ended_at, proof)
			VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, '') ON CONFLICT DO NOTHING`, r.ID, key.Signature, key.Test, r.subject.Repository,
			scope(r.subject.Repository, r.subject.Branch), r.subject.String(), author, r.Variant, r.SHA, r.AskedAt.UnixMilli(), r.EndedAt.UnixMilli()); err != nil {
			return nil, err
		}
	}
	return t.failedAlike(r, anyVariant)
}

const anyVariant = ""

// failedAlike lists the open pull requests that most recently had one of a run's failures in a variant.
func (t *tx) failedAlike(r *subjectRun, variant string) (all []string, err error) {
	if r.Report == nil {
		return nil, nil
	}
	keys := r.Report.ComparableFailures()
	for _, key := range keys[:min(len(keys), maxWakingFailures)] {
		alike, err := listValues(t, oneColumn[string], `SELECT subject FROM subjects WHERE closed_at IS NULL AND subject IN (SELECT subject FROM failures
			WHERE scope = $1 AND signature = $2 AND test = $3 AND ended_at > $4 AND $5 IN ('', variant) ORDER BY ended_at DESC LIMIT $6)`,
			scope(r.subject.Repository, ""), key.Signature, key.Test, evidenceSince(&r.Run), variant, maxSightings)
		if err != nil {
			return nil, err
		}
		all = append(all, alike...)
	}
	return all, nil
}

// takeUnweighedRuns removes a batch from the queue of runs whose reports came late, or from an earlier format.
func (t *tx) takeUnweighedRuns() (runs []*subjectRun, err error) {
	ids, err := listValues(t, oneColumn[string], `DELETE FROM unweighed_runs WHERE run IN (SELECT run FROM unweighed_runs LIMIT $1) RETURNING run`, tallyBatch)
	for i := 0; err == nil && i < len(ids); i++ {
		var r *subjectRun
		if r, err = t.subjectRun(ids[i]); r != nil {
			runs = append(runs, r)
		}
	}
	return runs, err
}

// weighAll adds the runs to the history of failures, and wakes the summaries whose verdicts that may change.
func (t *tx) weighAll(runs []*subjectRun) error {
	var summaries []string
	for _, r := range runs {
		alike, err := t.weigh(r)
		if err != nil {
			return err
		}
		summaries = append(summaries, alike...)
	}
	return t.wakeAll(Posts, summaries)
}

// weigh records a run's failures, and works out again what is flaky in it and in the failed runs around it. Doing that
// twice changes nothing. It returns the subjects whose verdicts may have changed.
func (t *tx) weigh(r *subjectRun) (summaries []string, err error) {
	if !r.IsEvidence() {
		return nil, nil
	}
	if summaries, err = t.recordFailures(r); err != nil {
		return nil, err
	}
	around, err := t.neighbours(r)
	if err != nil {
		return nil, err
	}
	for _, n := range slices.Concat([]result{{r.ID, r.Outcome}, around.before, around.after}, around.repeats) {
		if n.outcome != build.Failed {
			continue
		}
		failed, err := t.subjectRun(n.id)
		if err != nil {
			return nil, err
		} else if failed == nil { // it has just been pruned
			continue
		}
		var alike []string
		changed, err := t.prove(failed)
		switch {
		case err != nil:
		case n == around.before && r.Outcome == build.Passed: // a fix on the base can change the verdict in any variant
			alike, err = t.failedAlike(failed, anyVariant)
		case changed: // a proof holds for its own variant alone
			alike, err = t.failedAlike(failed, failed.Variant)
		}
		if err != nil {
			return nil, err
		}
		summaries = append(summaries, alike...)
	}
	return summaries, nil
}

// result is how a run ended. It is zero where there is no run.
type result struct {
	id      string
	outcome build.Outcome
}

func resultColumns(r *result) []any { return []any{&r.id, &r.outcome} }

// neighbours holds the runs that ci.Surroundings describes.
type neighbours struct {
	repeats       []result
	before, after result
}

func (t *tx) neighbours(r *subjectRun) (n neighbours, err error) {
	n.repeats, err = listValues(t, resultColumns, `SELECT id, result FROM runs WHERE subject = $1 AND variant = $2 AND attempt = $3 AND id <> $4 AND result IN ($5, $6)`,
		r.subject.String(), r.Variant, r.Attempt(), r.ID, string(build.Passed), string(build.Failed))
	if err != nil || r.subject.Branch != r.Base {
		return n, err
	}
	const results = `SELECT id, result FROM runs WHERE scope = $1 AND variant = $2 AND result <> '' AND result <> $3 AND `
	args := []any{scope(r.subject.Repository, r.Base), r.Variant, string(build.Errored), r.AskedAt.UnixMilli()}
	if err := t.row(results+`asked_at < $4 ORDER BY asked_at DESC LIMIT 1`, args...).ScanOptional(resultColumns(&n.before)...); err != nil {
		return n, err
	}
	return n, t.row(results+`asked_at > $4 ORDER BY asked_at LIMIT 1`, args...).ScanOptional(resultColumns(&n.after)...)
}

// prove stores what shows a failed run to be flaky, and reports whether that has changed. A proof is taken back when
// a build between two passes, which ended after them, shows that the failure did not stand alone.
func (t *tx) prove(r *subjectRun) (changed bool, err error) {
	if r.subject.IsBranch() && r.subject.Branch != r.Base {
		return false, nil // a merge queue's group holds the changes of authors whom ci-bot does not know
	}
	var stored []ci.Proof
	if stored, err = listValues(t, oneColumn[ci.Proof], `SELECT proof FROM failures WHERE run = $1 LIMIT 1`, r.ID); len(stored) == 0 {
		return false, err
	}
	n, err := t.neighbours(r)
	if err != nil {
		return false, err
	}
	around := ci.Surroundings{Before: n.before.outcome, After: n.after.outcome}
	for _, repeat := range n.repeats {
		around.Repeats = append(around.Repeats, repeat.outcome)
	}
	was, proof := stored[0], r.Proof(around)
	if proof == was {
		return false, nil
	}
	switch {
	case was == "":
		err = t.tallyFlakyTests(r, 1)
	case proof == "":
		err = t.tallyFlakyTests(r, -1)
	}
	if err != nil {
		return false, err
	}
	return true, t.exec(`UPDATE failures SET proof = $2 WHERE run = $1`, r.ID, proof)
}

// failuresPruneBatch is how many runs' failures one transaction deletes at most.
const failuresPruneBatch = 50

// pruneFailures deletes the failures from before a time, but none that may still prove a failure flaky.
func (s *Store) pruneFailures(ctx context.Context, before time.Time) error {
	repositories, err := readValue(ctx, s, func(t *tx) ([]string, error) {
		return listValues(t, oneColumn[string], `SELECT name FROM repositories`)
	})
	until := min(before.UnixMilli(), time.Now().Add(-ci.FlakyFor).UnixMilli())
	for _, repository := range repositories {
		for more := true; more && err == nil; {
			err = s.write(ctx, func(t *tx) (err error) {
				more, err = t.execChanged(`DELETE FROM failures WHERE run IN (SELECT run FROM failures WHERE repository = $1 AND ended_at < $2 LIMIT $3)`,
					repository, until, failuresPruneBatch)
				return err
			})
		}
	}
	return err
}
