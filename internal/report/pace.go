package report

import (
	"fmt"
	"slices"
	"time"

	"ci-bot/internal/build"
	"ci-bot/internal/ci"
)

// Editing the summary for each start and each pass would use up GitHub's quota, and the statuses show those
// anyway. An edit costs three requests, as it also changes two of the listings that the catch-up reads.
const (
	maxUnbatchedRuns = 4 // up to this many builds, each change is worth an edit
	passBatches      = 2 // with more builds, passes are shown in this many batches
)

// batchedRuns returns the runs whose progress the summary shows in batches: those that were under way when the
// latest run was asked for. It returns nil if they are few, or if each has ended or waits for a person.
func (w Writer) batchedRuns(s ci.State) (runs []*ci.Run) {
	var asked time.Time
	for _, v := range w.Project.Variants {
		if r := s.Current(v); r != nil {
			if runs = append(runs, r); r.AskedAt.After(asked) {
				asked = r.AskedAt
			}
		}
	}
	runs = slices.DeleteFunc(runs, func(r *ci.Run) bool { return r.Outcome != "" && r.EndedAt.Before(asked) })
	if len(runs) <= maxUnbatchedRuns || !slices.ContainsFunc(runs, func(r *ci.Run) bool { return r.Outcome == "" && !waitsForPerson(r) }) {
		return nil
	}
	return runs
}

// waitsForPerson reports whether a run waits for a person.
func waitsForPerson(r *ci.Run) bool {
	return r.BlockedBy.Failed || r.BlockedBy.Approval || r.BlockedBy.PausedBy != ""
}

func (w Writer) batchingNote(s ci.State) string {
	if w.batchedRuns(s) == nil {
		return ""
	}
	return "This comment follows each failure at once, and passes in batches. The checks below are always current.\n\n"
}

// Gist returns a fingerprint of the summary, which changes when the comment is worth an edit. It covers all of
// the summary except the routine progress of many builds, which changes it only a few times.
func (w Writer) Gist(s ci.State, peers []ci.State, evidence map[string]ci.Evidence) string {
	batched := w.batchedRuns(s)
	if batched == nil {
		return w.Summary(s, peers, evidence)
	}
	blurred, begun, passed, ids := s, false, 0, ""
	blurred.Runs = slices.Clone(s.Runs)
	for _, r := range batched {
		begun, ids = begun || r.Number != 0, ids+r.ID
		if r.Outcome == build.Passed {
			passed++
		} else if r.Outcome != "" || waitsForPerson(r) || r.Reason != "" && r.InTrouble() {
			continue
		}
		blurred.Runs[slices.Index(s.Runs, r)] = &ci.Run{Variant: r.Variant, Definition: r.Definition, Build: build.Build{SHA: r.SHA, Phase: build.Queued}, Base: r.Base}
	}
	// Passes can open the gate, and bear on their siblings' verdicts.
	return fmt.Sprint(w.Summary(blurred, peers, evidence), w.failures(s, evidence, maxSummary),
		w.Gate(ci.Gatekeepers(peers)).State, ids, begun, passed*passBatches/len(batched))
}
