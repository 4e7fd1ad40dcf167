package ci

import (
	"ci-bot/internal/config"
	"ci-bot/internal/matrix"
)

// finish takes in the end of a run's build.
func (d *decider) finish(r *Run, b Build) {
	defer r.end()
	// Jenkins's time counts, as ci-bot may have been stopped; but its clock may be ahead.
	ended := b.StartedAt.Add(b.Duration)
	if ended.After(d.now) {
		ended = d.now
	}
	if r.SHA == d.s.Facts.SHA && r.Base == d.s.Facts.Base && (d.s.FirstEnded.IsZero() || ended.Before(d.s.FirstEnded)) {
		d.s.FirstEnded = ended
	}
	if r.TimedOut {
		r.Examining = OfLog
	}
	if r.Outcome != "" {
		return
	}
	v := d.project.Variant(r.Variant)
	outcome, reason := resultOf(r, b, v)
	if outcome == Passed && v != nil && len(v.Artifacts) > 0 {
		r.Examining, r.Reason = OfArtifacts, reason
	} else if r.conclude(outcome, reason, d.now); outcome != Passed {
		r.Examining = OfLog
	}
	r.Duration, r.EndedAt = b.Duration, ended
}

func resultOf(r *Run, b Build, v *matrix.Variant) (_ Outcome, reason string) {
	switch {
	case r.Multibranch && b.Revision == "":
		return Errored, "Jenkins does not say which commit it built (" + b.Result + "); is there a merge conflict?"
	case b.Result == "SUCCESS":
		return Passed, ""
	case b.Result == "UNSTABLE" && v != nil && v.Job.Unstable == config.UnstablePass:
		return Passed, "Unstable, which this job allows"
	case b.Result == "UNSTABLE":
		return Failed, "Unstable"
	case b.Result == "FAILURE":
		return Failed, ""
	}
	return Errored, "Jenkins ended the build as " + b.Result
}
