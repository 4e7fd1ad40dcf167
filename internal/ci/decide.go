package ci

import (
	"cmp"
	"iter"
	"maps"
	"slices"
	"time"

	"ci-bot/internal/matrix"
)

// Decision is the next state, and what to do once it is saved.
type Decision struct {
	State   State
	Actions []Action
	// Wake is when to decide again even if nothing happens; zero for never.
	Wake time.Time
}

// Decide applies the rules to a subject. It changes none of its arguments.
func Decide(project *matrix.Project, state State, observed *Observed, now time.Time) Decision {
	d := &decider{Decision: Decision{State: state.successor()}, project: project, observed: observed, now: now, busy: map[Key]bool{}}
	maps.Copy(d.busy, observed.busy)
	d.s = &d.State

	d.takeHints()
	d.takeCalls()
	d.refreshFacts()
	d.followConfig()
	d.takeReports()
	d.startAutomatically()
	d.obeyComments()
	d.refreshChecks()
	d.judgeAuthor()
	d.readPaths()
	d.lookOut()
	d.driveRuns()
	d.driveMerge()
	d.answerComments()
	d.archiveRuns()
	return d.Decision
}

// Changes yields each run of a decision's state with what it was before: empty, if it is new.
func Changes(before, after State) iter.Seq2[*Run, *Run] {
	return func(yield func(was, now *Run) bool) {
		was := make(map[string]*Run, len(before.Runs))
		for _, r := range before.Runs {
			was[r.ID] = r
		}
		none := &Run{}
		for _, r := range after.Runs {
			if !yield(cmp.Or(was[r.ID], none), r) {
				return
			}
		}
	}
}

// decider is one decision in the making.
type decider struct {
	Decision
	s         *State
	project   *matrix.Project
	observed  *Observed
	now       time.Time
	busy      map[Key]bool         // under way, or among Actions
	commanded map[string]time.Time // this decision's own copy of State.Commanded
}

func (d *decider) do(action Action) {
	if key := action.Key(); !d.busy[key] {
		d.busy[key] = true
		d.Actions = append(d.Actions, action)
	}
}

// due reports whether t has come, and if not asks to be woken then.
func (d *decider) due(t time.Time) bool {
	if !d.now.Before(t) {
		return true
	}
	if d.Wake.IsZero() || t.Before(d.Wake) {
		d.Wake = t
	}
	return false
}

// freshFor is how long a read's result is used.
const freshFor = 3 * CallTimeout

// result returns what a read gave, if it was asked for recently and no earlier than since.
func (d *decider) result(action Action, since time.Time) (Result, bool) {
	result, ok := d.observed.results[action.Key()]
	return result, ok && !result.AskedAt.Before(since) && d.now.Sub(result.AskedAt) < freshFor
}

// read returns what a read gave since notBefore, or sees to it that it is asked for.
func (d *decider) read(action Action, notBefore time.Time) (Result, bool) {
	result, ok := d.result(action, notBefore)
	if !ok && d.due(notBefore) {
		d.do(action)
	}
	return result, ok
}

// insist is read for what nothing can go on without: a failure is tried again later.
func (d *decider) insist(action Action, retry *Retry) (Result, bool) {
	result, ok := d.read(action, retry.At)
	if ok && result.Err != nil {
		d.backOff(retry, result.Err)
		return result, false
	}
	return result, ok
}

func (d *decider) takeHints() {
	for _, hint := range d.observed.hints {
		switch hint {
		case HintFacts, HintHead, HintDropped:
			d.s.Stale, d.s.Retry.At = true, time.Time{}
			d.s.BuildDue = d.s.BuildDue || hint == HintHead
			d.s.Dropped = d.s.Dropped || hint == HintDropped
		case HintChecks:
			d.s.Checks.Next.At, d.s.Checks.Stale = time.Time{}, true
		default:
			if r := d.run(string(hint)); !d.sighted(hint) && r != nil {
				r.moved(d.now)
			}
		}
	}
}

func (d *decider) run(id string) *Run {
	if i := slices.IndexFunc(d.s.Runs, func(r *Run) bool { return r.ID == id }); i >= 0 {
		return d.s.Runs[i]
	}
	return nil
}

// driveRuns takes each run's next step. A run that cannot start may release
// another that needed it, so this goes on until no more of them end.
func (d *decider) driveRuns() {
	for again := true; again; {
		again = false
		for _, r := range d.s.Runs {
			switch {
			case r.Phase == Ended || d.busy[Action{Kind: Start, Run: r}.Key()]:
			case r.Phase == Waiting:
				d.prepare(r)
				again = again || r.Phase == Ended
			default:
				d.occupy(r)
				d.follow(r)
			}
		}
	}
}

// archiveRuns retires superseded runs. One stays while a later run is still
// looking for its own build in the same job, so that it cannot take this one's.
func (d *decider) archiveRuns() {
	seeking := map[string]bool{}
	for _, r := range d.s.Runs {
		seeking[r.Job] = seeking[r.Job] || r.Phase == Waiting || r.Phase == Sending
	}
	for _, r := range d.s.Runs {
		r.Archived = r.Superseded && r.Phase == Ended && (!r.Accepted() || !seeking[r.Job])
	}
}
