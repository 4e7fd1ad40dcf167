package ci

import (
	"slices"
	"time"
)

// Activity says what a run that has not settled is doing.
type Activity string

// The activities.
const (
	Held         Activity = "held" // by a need, its job's limit or an approval
	Starting     Activity = "starting"
	InQueue      Activity = "queued"
	InBuild      Activity = "building"
	BeingStopped Activity = "stopping"
	Examining    Activity = "examining"
)

// Activities lists them all.
var Activities = []Activity{Held, Starting, InQueue, InBuild, BeingStopped, Examining}

// Activity is empty once the run has settled: its tally then stays as it is.
func (r *Run) Activity() Activity {
	switch {
	case r.Phase == Ended && r.Examining != "" && !r.Archived:
		return Examining
	case r.Phase == Ended:
		return ""
	case r.Outcome != "":
		return BeingStopped
	case r.Held():
		return Held
	case r.Phase == Queued:
		return InQueue
	case r.Phase == Building:
		return InBuild
	}
	return Starting
}

// Tally is sums over runs that have settled.
type Tally struct {
	Passed, Failed, Errors int64
	Flaky                  int64 // failures of what also passed

	Builds   int64 // that started, whatever came of them
	WaitedMS int64 // by those, for a machine
	UsedMS   int64 // by those
	JudgedMS int64 // by those that passed or failed
	WastedMS int64 // by those that were cancelled or superseded

	Sized, Bytes int64 // builds whose artifacts were measured, and all of those together
}

// Add sums two tallies.
func (t Tally) Add(u Tally) Tally {
	return Tally{t.Passed + u.Passed, t.Failed + u.Failed, t.Errors + u.Errors, t.Flaky + u.Flaky, t.Builds + u.Builds, t.WaitedMS + u.WaitedMS,
		t.UsedMS + u.UsedMS, t.JudgedMS + u.JudgedMS, t.WastedMS + u.WastedMS, t.Sized + u.Sized, t.Bytes + u.Bytes}
}

// DayTally is the tally of one variant's runs that ended on one day, in UTC.
type DayTally struct {
	Day     time.Time
	Variant string
	Tally
}

// Flake is an error that came and went with no new commit.
type Flake struct {
	Signature string
	Failures  int64
	Variants  []string
	// Of its latest showing.
	Day     time.Time
	Cause   string
	Subject Subject
}

// Wait is how long the run's build waited for a machine: for its turn under
// maxConcurrent, and in Jenkins's queue. It is unknown, and zero, for an adopted build.
func (r *Run) Wait() time.Duration {
	since := r.SentAt
	if r.Place.Waited {
		since = r.Place.Since
	}
	if since.IsZero() || r.StartedAt.IsZero() {
		return 0
	}
	return max(r.StartedAt.Sub(since), 0)
}

// Tally is what a run that has settled adds to the figures, but for flakes.
func (r *Run) Tally() (t Tally) {
	if r.Number != 0 {
		t.Builds, t.WaitedMS, t.UsedMS = 1, r.Wait().Milliseconds(), max(r.Duration, 0).Milliseconds()
	}
	switch r.Outcome {
	case Passed:
		t.Passed, t.JudgedMS = 1, t.UsedMS
	case Failed:
		t.Failed, t.JudgedMS = 1, t.UsedMS
	case Errored:
		t.Errors = 1
	default:
		t.WastedMS = t.UsedMS
	}
	if r.Report != nil {
		for _, size := range r.Report.Sizes {
			t.Sized, t.Bytes = 1, t.Bytes+size.Bytes
		}
	}
	return t
}

// Exposes lists the failures that r shows to be flaky, given the earlier runs of
// its variant on the same commit, base and definition. Over all runs, each is
// listed once. A broken artifact rule is none: it passes when the rule is changed.
func (r *Run) Exposes(earlier []*Run) []*Run {
	suspects := []*Run{r}
	if passedBefore := slices.ContainsFunc(earlier, func(e *Run) bool { return e.Outcome == Passed }); !passedBefore && r.Outcome == Passed {
		suspects = slices.Clone(earlier)
	} else if !passedBefore {
		return nil
	}
	return slices.DeleteFunc(suspects, func(s *Run) bool { return s.Outcome != Failed || s.BrokeRule() })
}
