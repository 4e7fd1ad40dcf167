package ci

import (
	"maps"
	"time"
)

// Hint says that something may have changed. Nothing follows from one without a
// look, but for HintDropped, so one that is late or repeated does no harm. Any
// other value is a run's id.
type Hint string

// The hints about a subject itself.
const (
	HintFacts Hint = "facts"
	// HintHead also says that the head is new to CI: opened, pushed or ready.
	HintHead   Hint = "head"
	HintChecks Hint = "checks"
	// HintDropped is taken at its word: a dropped group's branch can outlive it.
	HintDropped Hint = "dropped"
)

// AboutGitHub reports whether the hint is about the subject rather than a run.
func (h Hint) AboutGitHub() bool {
	return h == HintFacts || h == HintHead || h == HintChecks || h == HintDropped
}

// Observed is what the controller has learnt while working on a subject.
type Observed struct {
	Login     string        // ci-bot's own account, if known
	Since     time.Time     // when ci-bot first served the repository
	Resync    time.Duration // how often to look for what webhooks missed
	Retention time.Duration

	hints   []Hint
	reports []*Report
	results map[Key]Result
	busy    map[Key]bool
}

// Receive takes in new input. What was read from GitHub before it is forgotten,
// because a command or a push must meet facts that are newer than itself. No
// such read may be under way: see AsksGitHub.
func (o *Observed) Receive(hints []Hint, newComments bool) {
	o.hints = append(o.hints, hints...)
	forget := newComments
	for _, hint := range hints {
		forget = forget || hint.AboutGitHub()
	}
	if forget {
		maps.DeleteFunc(o.results, func(key Key, _ Result) bool { return key.kind <= ReadPeers })
	}
}

// Begin notes that a decision has used up the hints and the calls' results, and
// that its actions are under way.
func (o *Observed) Begin(actions []Action) {
	if o.busy == nil {
		o.busy, o.results = map[Key]bool{}, map[Key]Result{}
	}
	o.hints, o.reports = nil, nil
	maps.DeleteFunc(o.results, func(key Key, _ Result) bool { return key.kind >= Start })
	for _, action := range actions {
		o.busy[action.Key()] = true
	}
}

// Record takes in an action's result.
func (o *Observed) Record(result Result) {
	key := result.Action.Key()
	delete(o.busy, key)
	o.results[key] = result
	if result.Login != "" {
		o.Login = result.Login
	}
}

// Busy reports whether any action is under way.
func (o *Observed) Busy() bool { return len(o.busy) > 0 }

// AsksGitHub reports whether a read from GitHub is under way.
func (o *Observed) AsksGitHub() bool {
	for key := range o.busy {
		if key.kind <= ReadPeers {
			return true
		}
	}
	return false
}
