package ci

import (
	"slices"
	"time"

	"ci-bot/internal/build"
	"ci-bot/internal/matrix"
)

// Replacement returns the passed runs that stand in for a variant, or nil. They are those of a job that replaces
// it: all that share its axis values. Only real passes count, not overrides, reused passes or other replacements. Nothing stands
// in for a variant that has failed on this head, nor for one whose own pass counts.
func (s *State) Replacement(p *matrix.Project, v *matrix.Variant, at time.Time) []*Run {
	if len(v.ReplacedBy) == 0 || slices.Contains(s.FailedVariants, v.Name) {
		return nil
	}
	if own := s.Current(v); own != nil && (own.failed() || s.passCounts(p, own, at)) {
		return nil
	}
	for _, variants := range v.ReplacedBy {
		var passes []*Run
		for _, other := range variants {
			if r := s.Current(other); r != nil && r.Reused == nil && s.passCounts(p, r, at) {
				passes = append(passes, r)
			}
		}
		if len(passes) == len(variants) {
			return passes
		}
	}
	return nil
}

// failed reports whether the run ended without passing, and not because somebody stopped it.
func (r *Run) failed() bool { return r.Outcome == build.Failed || r.Outcome == build.Errored }

// noteFailures keeps Head.FailedVariants up to date. Without it, starting a failed variant again would be enough
// for a replacement to count.
func (d scheduler) noteFailures() {
	for _, r := range d.s.Runs {
		v := d.project.Variant(r.Variant)
		if v == nil || len(v.ReplacedBy) == 0 || r.IsTrial() {
			continue
		}
		if r.SHA != d.s.Facts.SHA || r.Base != d.s.Facts.Base || r.Definition != v.Definition {
			continue
		}
		switch i := slices.Index(d.s.FailedVariants, v.Name); {
		case i < 0 && r.failed():
			d.s.FailedVariants = append(slices.Clip(d.s.FailedVariants), v.Name)
		case i >= 0 && r.Outcome == build.Passed && d.s.Current(v) == r:
			d.s.FailedVariants = slices.Delete(slices.Clone(d.s.FailedVariants), i, i+1)
		}
	}
}

// replacedBuildsSeen reports whether each build that the gate does not wait for, because it is replaced, has been
// seen under way since a time. One that has failed unseen would close the gate. It has the others looked at.
func (d merger) replacedBuildsSeen(since time.Time) bool {
	seen := true
	for _, v := range d.project.Variants {
		r := d.s.Current(v)
		if r == nil || !r.Wanted() || d.s.Replacement(d.project, v, d.Now) == nil || !d.s.Requirement(d.project, v).Required() {
			continue
		}
		switch {
		case r.Phase == build.Waiting:
		case !r.InJenkins(): // its request has no answer yet, or its artifacts are being checked
			seen = false
		case r.LookedAt.Before(since):
			if seen = false; r.PollAt.IsZero() && r.LookSoon(d.Now) {
				d.WakeAt(d.Now)
			}
		}
	}
	return seen
}
