package ci

import (
	"slices"
	"time"

	"ci-bot/internal/call"
)

// Observed is what the controller has learnt during one turn with a subject. It is never stored.
type Observed struct {
	Login     string        // ci-bot's own account, if known
	Since     time.Time     // when ci-bot first served the repository
	Resync    time.Duration // how often to look for what webhooks missed
	Retention time.Duration
	// ResendAfter is how long a request for a build that was cut off may still take effect.
	ResendAfter time.Duration
	Pauses      Pauses // the repository's, as the store last showed them

	calls   call.Session
	hints   []Hint
	reports []*Report
}

// Receive adds new input. Earlier readings of GitHub are forgotten, because a command or a push must be judged
// by facts that were read after it. The controller must not call Receive while such a read is in flight: see
// AsksGitHub.
func (o *Observed) Receive(hints []Hint, newComments bool) {
	o.hints = append(o.hints, hints...)
	if newComments || slices.ContainsFunc(hints, Hint.AboutGitHub) {
		o.calls.Forget(call.UntilNewInput)
	}
}

// Take hands the reports on finished builds to the next decision.
func (o *Observed) Take(reports []*Report) { o.reports = reports }

// Begin notes that a decision has used up the hints and reports, and that its requests are in flight.
func (o *Observed) Begin(requests []call.Request) {
	o.hints, o.reports = nil, nil
	o.calls.Begin(requests)
}

// Record stores a request's result for the next decision.
func (o *Observed) Record(completed call.Completed) {
	o.calls.Record(completed)
	if request, ok := completed.Request.(ReadLogin); ok && completed.Err == nil {
		o.Login = call.ResultOf(request, completed).Value
	}
}

// Busy reports whether any request is in flight.
func (o *Observed) Busy() bool { return o.calls.Busy() }

// AsksGitHub reports whether a read is in flight whose result new input would outdate.
func (o *Observed) AsksGitHub() bool { return o.calls.InFlight(call.UntilNewInput) > 0 }
