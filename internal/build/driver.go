package build

import (
	"time"

	"ci-bot/internal/call"
)

// These limits say how long ci-bot keeps retrying while Jenkins denies its calls.
const (
	// deniedActionTimeout applies to starting and stopping a build.
	deniedActionTimeout = 10 * time.Minute
	// deniedLookTimeout applies to following a wanted build. It is long because giving up wastes the build.
	deniedLookTimeout = 24 * time.Hour
)

// Driver moves one build along during one decision.
type Driver struct {
	*call.Step
	Build *Build
	// Others yields the subject's builds. The driver must not take a Jenkins build that one of the others
	// follows.
	Others func(yield func(*Build) bool)
	// Timeout is how long the build may take from its start; zero for no limit.
	Timeout time.Duration
	// ResendAfter is how long a request that was cut off may still take effect.
	ResendAfter time.Duration

	News News
}

// News is what a driver has learnt that its caller must act on.
type News struct {
	// Finished is set when Jenkins has finished the build. The caller decides its outcome.
	Finished *Snapshot
	// BuiltOtherCommit says that a multibranch job took another commit, most likely after a push.
	BuiltOtherCommit bool
	// LookedAt is set when a look has brought the build up to date. It is the time at which that look began.
	LookedAt time.Time
}

// Busy reports whether a Start, a Look or a Stop is in flight for the build.
func (d *Driver) Busy() bool { return d.IsInFlight(d.Build.callKey()) }

// TakeAnswer applies the result of the build's last Start, Look or Stop, if that has just arrived.
func (d *Driver) TakeAnswer() {
	completed, _ := d.Completed(d.Build.callKey())
	switch request := completed.Request.(type) {
	case Start:
		d.startAnswered(call.ResultOf(request, completed))
	case Look:
		d.lookAnswered(request, call.ResultOf(request, completed))
	case Stop:
		d.stopAnswered(request, completed.Err)
	}
}

// anyOther reports whether another build in the same job passes a test.
func (d *Driver) anyOther(test func(*Build) bool) bool {
	for other := range d.Others {
		if other != d.Build && other.Job == d.Build.Job && test(other) {
			return true
		}
	}
	return false
}

// pollAfter schedules the next call after a pause, and clears the count of failures.
func (d *Driver) pollAfter(pause time.Duration) {
	d.Build.Schedule = Schedule{PollAt: d.Now.Add(pause)}
	d.WakeAt(d.Build.PollAt)
}

// pollSince schedules the next call for a wait that began at since. The longer the wait, the longer the pause.
func (d *Driver) pollSince(since time.Time) {
	d.pollAfter(d.PollInterval(since, time.Second/2, 30*time.Second))
}

// retryLater backs off after a call that failed, unless Jenkins has denied it for too long.
func (d *Driver) retryLater(err error) {
	b, reason, patience := d.Build, call.AsFailure(err).Reason, deniedLookTimeout
	if b.Phase == Waiting || !b.Wanted() {
		patience = deniedActionTimeout
	}
	switch givenUp := b.Retry.DeniedFor(patience, err, d.Now); {
	case givenUp && b.Wanted():
		b.Fail("Gave up after "+Span(patience)+". "+reason, d.Now)
	case givenUp:
		b.leaveRunning(reason)
	default:
		// An outage is not worth a change of every status, but a denial may need somebody to act.
		if !b.InJenkins() || call.Is(err, call.Denied) {
			b.Explain(reason)
		}
		b.PollAt = time.Time{}
		d.BackOff(&b.Retry, err)
	}
}
