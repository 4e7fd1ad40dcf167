package ci

import (
	"maps"
	"slices"

	"ci-bot/internal/config"
)

// What follows says whose a build is. Taking another's would pass a commit
// untested, and missing one's own would start it twice.

// owns reports whether b is r's build. A queue id alone proves nothing, since
// Jenkins gives the same ones out again after a crash.
func (d *decider) owns(r *Run, b Build) bool {
	switch {
	case b.Job != r.Job:
		return false
	case r.Phase == Building: // a job that is made anew gives out the same numbers
		return b.Number == r.Number && b.QueueID == r.QueueID
	case b.Replay || !b.Carries(r.Parameters) || b.Number != 0 && b.Number < r.FromBuild:
		return false
	case r.Phase == Queued:
		return b.QueueID == r.QueueID && (b.Ours || !b.Others || r.Unique() || r.Joined || r.Multibranch || r.Adopted)
	}
	return r.Unique() || b.Ours && !d.taken(r, b)
}

// taken reports whether b belongs to another run of the subject.
func (d *decider) taken(r *Run, b Build) bool {
	return slices.ContainsFunc(d.s.Runs, func(other *Run) bool {
		return other != r && other.Job == r.Job &&
			(other.Number != 0 && other.Number == b.Number || other.Phase == Queued && other.QueueID == b.QueueID)
	})
}

// unclaimed finds a build under way that is neither a person's nor another run's.
func (d *decider) unclaimed(r *Run, builds []Build) (Build, bool) {
	for _, b := range builds {
		if !b.Finished && !b.Replay && !b.Others && !d.taken(r, b) {
			return b, true
		}
	}
	return Build{}, false
}

// Unique reports whether the run's build carries its id, so that it can be
// neither shared nor mistaken.
func (r *Run) Unique() bool { return r.Parameters[config.ParamRun] != "" }

// Disowns reports whether b is a second build of this run, started by a request
// that reached Jenkins after it had been given up for lost.
func (r *Run) Disowns(b Build) bool {
	settled := r.Phase != Waiting && r.Phase != Sending
	return settled && r.Unaccounted > 0 && b.Parameters[config.ParamRun] == r.ID &&
		b.Ours && !b.Replay && (b.QueueID != r.QueueID || r.Number != 0 && b.Number != r.Number)
}

// SharesWith reports whether another run under way follows the same build.
func (r *Run) SharesWith(other *Run) bool {
	if other.ID == r.ID || other.Job != r.Job || other.Outcome != "" || !other.InJenkins() {
		return false
	}
	if r.Number != 0 && other.Number != 0 {
		return r.Number == other.Number
	}
	return r.QueueID == other.QueueID && (r.Number == 0 || r.Number >= other.FromBuild) && maps.Equal(r.Parameters, other.Parameters)
}
