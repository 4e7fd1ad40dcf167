package build

import (
	"fmt"
	"time"

	"ci-bot/internal/call"
)

// This file tells what happens to a build whose request got no answer.
//
// Jenkins makes a request wait for its queue's lock, where no listing shows it, and acts
// on it even if the client has gone. So the request may have started a build, may yet
// start one, or may be lost, and asking again could start the build twice.
//
//  1. The build stays in the phase Sending. noAnswer, or noteCrash if the process ended
//     meanwhile, sets ResendAt: the time by which the request must have taken effect.
//  2. Follow searches the job's queued items and new builds, again and again. One that
//     answersRequest is taken, and from then on all is as if Jenkins had answered.
//  3. Once two searches that began after ResendAt have found nothing, searchMissed takes the
//     request for lost. The build is Waiting again, and is sent again with the same parameters.
//     One that is no longer wanted ends instead, and one that was lost six times is an error.
//  4. If the lost request takes effect after all, the watcher finds its build by IsTwin, and stops it.

const (
	// maxSends is how many requests for one build may come to nothing.
	maxSends = 6
	// missesBeforeResend is more than one, because between the queue and its job a build is nowhere for a moment.
	missesBeforeResend = 2
)

// noAnswer begins the wait for a request that failed for an unknown cause. One that
// failed at once has most likely never come to wait in Jenkins, and gets less time.
func (d *Driver) noAnswer(failure *call.Failure) {
	wait := d.ResendAfter
	if !failure.StillWaiting {
		wait /= 10
	}
	d.Build.ResendAt = d.Now.Add(wait)
	d.Build.Explain(failure.Reason + ". It may yet start the build; if not, ci-bot tries again in " + Span(wait))
}

// noteCrash sets ResendAt for a request that is neither in flight nor answered, because the process that sent
// it has ended.
func (d *Driver) noteCrash() {
	if b := d.Build; b.Phase == Sending && b.ResendAt.IsZero() {
		b.ResendAt = d.Now.Add(d.ResendAfter)
	}
}

// answersRequest reports whether s came of the build's request, going by what was sent alone.
func (d *Driver) answersRequest(s Snapshot) bool {
	return s.Carries(d.Build.Parameters) && (d.Build.HasOwnID() || s.Ours && !d.IsTaken(s))
}

// searchMissed handles a search that found no build for the request. It counts only if it began at or after
// ResendAt.
func (d *Driver) searchMissed(began time.Time) {
	b := d.Build
	if b.LookedAt = d.Now; !began.Before(b.ResendAt) {
		b.Misses++
	}
	if b.Misses < missesBeforeResend {
		d.pollAfter(min(d.PollInterval(b.SentAt, time.Second, 30*time.Second), max(b.ResendAt.Sub(d.Now), time.Second)))
		return
	}
	switch b.LostRequests++; {
	case !b.Wanted():
		b.end()
	case b.LostRequests >= maxSends:
		b.Fail(fmt.Sprintf("Jenkins job %s did not take %d requests for a build; see Jenkins's log", b.Job, maxSends), d.Now)
	default:
		b.move(requestNotTaken)
		b.callAt(d.Now)
	}
}

// IsTwin reports whether s is a second build, started by a request that reached
// Jenkins after it had been taken for lost. Only a build's ID can prove that.
func (b *Build) IsTwin(s Snapshot) bool {
	if b.LostRequests == 0 || s.Parameters[IDParameter] != b.ID || !s.Ours || s.Replay {
		return false
	}
	switch b.Phase {
	case Waiting, Sending:
		return false
	case Queued: // a running build may be its own item, which has started and has been renumbered
		return s.Number == 0 && s.QueueID != b.QueueID
	}
	return s.Number == 0 || s.Number != b.Number
}
