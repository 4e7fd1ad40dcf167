package report

import (
	"fmt"
	"slices"
	"time"

	"ci-bot/internal/ci"
)

// An edit for each start and each pass would use GitHub's quota up; the statuses
// have those. Each costs three requests, as it also changes two of the catch-up's listings.
const (
	followed = 4 // this many builds are followed one by one
	steps    = 2 // the passes of more are shown in this many batches
)

// wave lists the runs that were under way when the last of them was asked for,
// if they are too many to follow one by one, and some have yet to end by themselves.
func (w Writer) wave(s ci.State) (runs []*ci.Run) {
	var asked time.Time
	for _, v := range w.Project.Variants {
		if r := s.Current(v); r != nil {
			if runs = append(runs, r); r.AskedAt.After(asked) {
				asked = r.AskedAt
			}
		}
	}
	runs = slices.DeleteFunc(runs, func(r *ci.Run) bool { return r.Outcome != "" && r.EndedAt.Before(asked) })
	if len(runs) <= followed || !slices.ContainsFunc(runs, func(r *ci.Run) bool { return r.Outcome == "" && !stalled(r) }) {
		return nil
	}
	return runs
}

// stalled reports whether a run waits for a person.
func stalled(r *ci.Run) bool { return r.Hold.Failed || r.Hold.Approval }

func (w Writer) pace(s ci.State) string {
	if w.wave(s) == nil {
		return ""
	}
	return "This comment follows each failure at once, and passes in batches. The commit statuses are always current.\n\n"
}

// Gist changes whenever the summary is worth an edit: with all that is in it, but
// for the ordinary progress of many builds, of which it has only a few steps.
func (w Writer) Gist(s ci.State, peers []ci.State, evidence map[string]ci.Evidence) string {
	wave := w.wave(s)
	if wave == nil {
		return w.Summary(s, peers, evidence)
	}
	blurred, begun, passed, ids := s, false, 0, ""
	blurred.Runs = slices.Clone(s.Runs)
	for _, r := range wave {
		begun, ids = begun || r.Number != 0, ids+r.ID
		if r.Outcome == ci.Passed {
			passed++
		} else if r.Outcome != "" || stalled(r) || r.Reason != "" && r.Next.Failures > 0 {
			continue
		}
		blurred.Runs[slices.Index(s.Runs, r)] = &ci.Run{Variant: r.Variant, Definition: r.Definition, SHA: r.SHA, Base: r.Base, Phase: ci.Queued}
	}
	// Passes can open the gate, and bear on their siblings' verdicts.
	return fmt.Sprint(w.Summary(blurred, peers, evidence), w.failures(s, evidence, maxSummary),
		w.Gate(ci.Gatekeepers(peers)).State, ids, begun, passed*steps/len(wave))
}
