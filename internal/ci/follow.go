package ci

import (
	"fmt"
	"slices"
	"time"
)

const (
	// maxSends is how many requests for one run may come to nothing.
	maxSends = 6
	// A build is given up only after this many looks, a pause apart, have missed
	// it: between the queue and its job, it is nowhere for a moment.
	missesBeforeResend = 2
	missesBeforeLost   = 4
)

// takeCalls takes in the result of each run's last call.
func (d *decider) takeCalls() {
	for _, r := range d.s.Runs {
		result, ok := d.observed.results[Action{Kind: Start, Run: r}.Key()]
		switch {
		case !ok:
		case result.Action.Kind == Start:
			d.started(r, result)
		case result.Action.Kind == Stop:
			d.stopped(r, result)
		default:
			d.looked(r, result)
		}
	}
}

// follow looks at a run's build when there is a reason to.
func (d *decider) follow(r *Run) {
	// It may have ended in time unseen, so a timeout starts with a look. That
	// needs an answer; without one the run is an error all the same.
	if deadline, ok := d.deadline(r); ok && d.due(deadline) {
		if r.Next.Failures > 0 && d.due(deadline.Add(2*CallTimeout)) {
			d.timeOut(r)
		} else if r.Next.Failures == 0 && r.Misses == 0 {
			r.Next.At = deadline
		}
	}
	if r.Next.At.IsZero() && !r.AskedAgain.At.IsZero() {
		r.Next.At = d.now
	}
	if r.Next.At.IsZero() || !d.due(r.Next.At) {
		return
	}
	if r.Phase == Sending || r.Phase == Queued && r.Misses > 0 {
		d.do(Action{Kind: Search, Run: r})
	} else {
		d.do(Action{Kind: Look, Run: r})
	}
}

func (d *decider) looked(r *Run, result Result) {
	if result.Err != nil && !Is(result.Err, Missing) {
		d.trouble(r, result.Err)
		return
	}
	defer d.reconsider(r, r.AskedAgain, result.AskedAt)
	if i := slices.IndexFunc(result.Builds, func(b Build) bool { return d.owns(r, b) }); i >= 0 {
		d.found(r, result.Builds[i])
	} else if r.Phase == Sending {
		d.neverArrived(r, result.AskedAt)
	} else if r.Misses++; r.Misses >= missesBeforeLost {
		r.fail("The build vanished from Jenkins: deleted, or lost with its queue", d.now)
	} else if r.Misses == 1 {
		d.pause(r, 0)
	} else {
		d.pause(r, 2*poll)
	}
}

// neverArrived handles a look that found no build for a request with no answer.
func (d *decider) neverArrived(r *Run, lookedAt time.Time) {
	if lookedAt.After(r.SentAt.Add(CallTimeout)) {
		r.Misses++
	}
	switch {
	case r.Misses < missesBeforeResend:
		r.Next = Retry{At: d.now.Add(poll), Failures: 1}
		return
	case r.Outcome != "":
		r.end()
	case r.Unaccounted+1 >= maxSends:
		r.fail(fmt.Sprintf("Jenkins job %s did not take %d requests for a build; see Jenkins's log", r.Job, maxSends), d.now)
	default:
		r.Phase, r.Next.At = Waiting, d.now
	}
	r.Unaccounted++
}

// found brings a run up to date with its build.
func (d *decider) found(r *Run, b Build) {
	r.Phase, r.QueueID, r.Misses, r.Next = Queued, b.QueueID, 0, Retry{}
	r.delay("")
	if b.Number != 0 {
		r.Phase, r.Number, r.Revision, r.StartedAt = Building, b.Number, b.Revision, b.StartedAt
	}
	if r.Multibranch && b.Revision != "" && b.Revision != r.SHA && r.Outcome == "" {
		// Most likely there was a push that we have yet to hear of.
		d.s.Stale, d.s.Retry.At = true, d.now
		r.conclude(Errored, "Jenkins built "+Short(b.Revision)+", not this commit", d.now)
	}

	deadline, limited := d.deadline(r)
	switch {
	case b.Cancelled:
		r.fail("Cancelled in Jenkins's queue", d.now)
	case b.Finished:
		d.finish(r, b)
	case limited && !d.now.Before(deadline):
		d.timeOut(r)
		d.stop(r, b)
	case r.Outcome != "":
		d.stop(r, b)
	case r.Phase == Building && r.Multibranch && r.Revision == "":
		d.pollSince(r, r.StartedAt)
	}
}

// deadline is when a build that is under way reaches its job's timeout.
func (d *decider) deadline(r *Run) (time.Time, bool) {
	v := d.project.Variant(r.Variant)
	if r.Phase != Building || r.Outcome != "" || v == nil || v.Job.Timeout == 0 {
		return time.Time{}, false
	}
	return r.StartedAt.Add(v.Job.Timeout), true
}

func (d *decider) timeOut(r *Run) {
	r.TimedOut = true
	r.conclude(Errored, "Timed out after "+Span(d.project.Variant(r.Variant).Job.Timeout), d.now)
}
