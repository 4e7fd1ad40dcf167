package ci

import (
	"maps"
	"slices"

	"ci-bot/internal/build"
	"ci-bot/internal/commands"
	"ci-bot/internal/config"
	"ci-bot/internal/matrix"
)

// A trial is a run that does not count. It is sent, followed, limited and stopped like any other run, but
// State.Current never returns it, and so it has no status, meets no need and touches no gate. The store keeps it out
// of all evidence, and package build keeps other runs from taking its build.

// Purpose says why a trial was started.
type Purpose string

// TryOptions is the purpose of a trial that a try command asked for.
const TryOptions Purpose = "try"

// Trial is what sets a trial apart from a run that counts. It never changes once the run has been made.
type Trial struct {
	Purpose Purpose           `json:"purpose"`
	Options []commands.Option `json:"options,omitempty"`
	// BaseCommit is a commit of the base branch, to be built alone in the place of the subject's head.
	BaseCommit string `json:"baseCommit,omitempty"`
	// Failures holds those that a blame command is to explain.
	Failures []FailureKey `json:"failures,omitempty"`
}

// IsTrial reports whether the run is one that does not count.
func (r *Run) IsTrial() bool { return r.Trial != nil }

// ofBaseCommit reports whether the run is a trial of another commit than the subject's head.
func (r *Run) ofBaseCommit() bool { return r.IsTrial() && r.Trial.BaseCommit != "" }

// Trials lists the trials with this purpose that nothing has replaced, oldest first.
func (s *State) Trials(purpose Purpose) (trials []*Run) {
	for _, r := range s.Runs {
		if r.IsTrial() && r.Trial.Purpose == purpose && !r.Superseded {
			trials = append(trials, r)
		}
	}
	return trials
}

// newTrial adds a waiting trial of a variant. Like a run that was asked for by name, it waits for a need that is under
// way, and does not mind one that has failed.
func (d *decision) newTrial(v *matrix.Variant, by string, trial Trial) *Run {
	r := d.newRun(v, Origin{By: by, Named: true})
	r.Trial, r.ID = &trial, build.TrialPrefix+r.ID
	if r.ofBaseCommit() {
		r.SHA, r.BaseSHA = trial.BaseCommit, trial.BaseCommit
	}
	return r
}

// orderTrial adds a trial's options to the order for its build. It ends a trial that cannot be built, and then
// reports false.
func (d scheduler) orderTrial(r *Run, v *matrix.Variant, order *build.Order) bool {
	set, allowed := OptionParameters(d.project, v, d.s.TargetOf(r), r.Trial.Options)
	switch {
	case !allowed:
		r.Fail("The config no longer allows these options", d.Now)
	case r.Multibranch && r.ofBaseCommit():
		r.Fail("Not built: a multibranch job builds only its tip", d.Now)
	default:
		// Without its own id, Jenkins could merge the request with a real run's, and nothing would mark its build.
		set[config.ParamRun] = r.ID
		require(order, set)
	}
	return r.Wanted()
}

// require adds parameters to an order, and makes a job unfit unless it declares them. Jenkins would drop them in
// silence.
func require(order *build.Order, parameters map[string]string) {
	maps.Copy(order.Offered, parameters)
	names, unfit := slices.Sorted(maps.Keys(parameters)), order.Unfit
	order.Required = slices.Concat(order.Required, names)
	order.Unfit = func(job build.Job) string {
		if problem := unfit(job); problem != "" {
			return problem
		}
		return declare(slices.DeleteFunc(slices.Clone(names), job.Declares))
	}
}
