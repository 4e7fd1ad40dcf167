package ci

import (
	"cmp"
	"iter"
	"slices"
	"time"

	"ci-bot/internal/call"
	"ci-bot/internal/matrix"
)

// Decision is the next state, and what to do once it is saved.
type Decision struct {
	State    State
	Requests []call.Request
	// Wake is when to decide again even if nothing happens; zero for never.
	Wake time.Time
}

// Decide applies the rules to a subject. It changes none of its arguments.
func Decide(project *matrix.Project, state State, observed *Observed, now time.Time) Decision {
	d := &decision{Step: call.NewStep(&observed.calls, now, state.Subject.String()), s: new(state.successor()), project: project, observed: observed,
		pauses: observed.Pauses}
	head, runs, commander := d.head(), d.scheduler(), d.commander()

	// First, take in what has happened. Jenkins's answers come before the facts, so that
	// a push stops a build that has only just been accepted.
	d.takeHints()
	runs.takeAnswers()
	head.refreshFacts()
	head.followCompanions()
	runs.followConfig()
	runs.takeReports() // after the config, since a retry is of the variant as it is now

	// Then settle which runs are wanted. Automatic runs come before commands, so
	// that a cancel finds them and a run command does not double them.
	runs.followLabels(state.Facts)
	runs.startAutomatically()
	commander.obeyComments()
	runs.rerunVictims() // after the commands, which may have rerun them already

	// Then read what the runs and the gate depend on, for the head as it now stands.
	head.refreshChecks()
	head.judgeAuthor()
	head.readPaths()
	head.lookUpLogPaths()
	d.adopter().adoptBuilds() // before any run is sent, since it may be superseded here
	head.pinBase()

	// Only then act. The merge comes last, when every result that could close the gate is in.
	runs.advance()
	runs.noteFailures()
	runs.followBlames()
	runs.notePasses()
	investigator{d}.investigate() // once the runs that can never start have ended
	head.checkConflict()
	d.merger().advance()

	// Last, report on what came of it, and tidy up.
	commander.answerComments()
	notifier{d}.tellPeople()
	head.pollCompanions()
	runs.archive()
	return Decision{State: *d.s, Requests: d.Requests, Wake: d.Wake}
}

// decision is one call of Decide. Its own methods are the few that all concerns share.
type decision struct {
	*call.Step
	s        *State // a copy, which becomes the next state
	project  *matrix.Project
	observed *Observed
	pauses   Pauses // those observed, with what this decision's commands change
}

// Each concern has a type of its own, which holds its rules.
type (
	// headTracker follows what GitHub says of the head. It owns State.Facts, Refresh, Head, Checks, Paths and Trust.
	headTracker struct{ *decision }
	// commander obeys and answers comments. It owns State.Comments, Conversation, Holds, Overrides and Requests.
	commander struct{ *decision }
	// scheduler decides when each run's build is sent, and what its result means. It owns State.Runs and Passes.
	scheduler struct{ *decision }
	// adopter finds the builds that Jenkins starts without ci-bot. It owns State.Adoption.
	adopter struct{ *decision }
	// merger merges on request. It owns State.Merge and Queue.
	merger struct{ *decision }
)

func (d *decision) head() headTracker    { return headTracker{d} }
func (d *decision) commander() commander { return commander{d} }
func (d *decision) scheduler() scheduler { return scheduler{d} }
func (d *decision) adopter() adopter     { return adopter{d} }
func (d *decision) merger() merger       { return merger{d} }

// run returns the run with this id, or nil.
func (d *decision) run(id string) *Run {
	if i := slices.IndexFunc(d.s.Runs, func(r *Run) bool { return r.ID == id }); i >= 0 {
		return d.s.Runs[i]
	}
	return nil
}

// Changes yields each run of after, together with the same run in before. For a new run, that is an empty Run.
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
