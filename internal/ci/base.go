package ci

import (
	"cmp"
	"slices"
	"time"

	"ci-bot/internal/call"
)

// lacksBase reports whether the run waits to learn its base's tip before it is sent.
func (r *Run) lacksBase() bool {
	return r.BaseSHA == "" && r.Unsent() && r.Wanted()
}

// readBaseTip asks for the tip of a pull request's base. GitHub's own base.sha is
// no use: it stands still until the next push to the pull request.
func (d headTracker) readBaseTip(notBefore time.Time) (call.Result[string], bool) {
	if d.s.Subject.IsBranch() || !d.s.Facts.Known() {
		return call.Result[string]{Value: d.s.Facts.BaseSHA}, true
	}
	return call.Read(d.Step, ReadTip{Branch: d.s.Facts.Base}, notBefore)
}

// pinBase reads the tip of the base branch, and gives that one commit to all runs that lack a BaseSHA.
func (d headTracker) pinBase() {
	if !slices.ContainsFunc(d.s.Runs, (*Run).lacksBase) {
		d.s.BaseRetry = call.Retry{}
		return
	}
	result, ok := d.readBaseTip(d.s.BaseRetry.At)
	// Credentials may lack the right to read branches, and a base can be deleted. Builds go on without the tip then.
	lasting := (call.Is(result.Err, call.Denied) || call.Is(result.Err, call.Missing)) && d.s.BaseRetry.Failures >= 3
	if !ok {
		return
	} else if result.Err != nil && !lasting {
		d.BackOff(&d.s.BaseRetry, result.Err)
		return
	}
	for _, r := range d.s.Runs {
		if r.lacksBase() {
			r.BaseSHA = cmp.Or(result.Value, d.s.Facts.BaseSHA)
		}
	}
}

// renewBlockedBases gives today's base to the runs that wait for a need which has failed. Otherwise they would build
// into the old base's error once that need has passed on a mended one.
func (d *decision) renewBlockedBases() {
	for _, r := range d.s.Runs {
		if r.Unsent() && r.Wanted() && r.BlockedBy.Failed {
			r.BaseSHA = ""
		}
	}
}

// baseMoved schedules a reading of the facts, since a push to the base can cause or end a conflict, and GitHub
// sends no event for that. The longer a pull request has been quiet, the later the reading, so that one serves
// for many pushes.
func (d headTracker) baseMoved() {
	if !d.s.Facts.Open() || !d.s.ConflictCheck.At.IsZero() && !d.s.Merge.Wanted() {
		return
	}
	wait := d.PollInterval(d.s.Facts.UpdatedAt, 2*time.Second, 24*time.Hour)
	if d.s.Merge.Wanted() {
		wait = 2 * time.Second
	}
	d.s.ConflictCheck = call.Retry{At: d.Now.Add(wait)}
}

// checkConflict reads the facts when State.ConflictCheck is due, and ends a request to merge if there is a
// conflict. While there is such a request it also polls, in case the delivery of a push to the base is lost.
func (d headTracker) checkConflict() {
	check := &d.s.ConflictCheck
	if !d.s.Facts.Open() || check.Failures > 10 { // the check is only a courtesy, so it may give up
		*check = call.Retry{}
		return
	}
	if !check.At.IsZero() && d.hasFreshFacts(check) {
		if d.s.Facts.ConflictUnknown && check.Failures < 10 {
			d.BackOff(check, errStillComputing) // reading the pull request makes GitHub compute the answer
		} else if *check = (call.Retry{}); d.s.Facts.Conflict && !d.s.Facts.ConflictUnknown {
			d.merger().endRequest(whyConflict)
		}
	}
	if check.At.IsZero() && d.s.Merge.Wanted() {
		check.At = d.Now.Add(d.PollInterval(d.s.Merge.At, d.observed.Resync, time.Hour))
		d.WakeAt(check.At)
	}
}

const whyConflict = "It conflicts with the base branch"

var errStillComputing = &call.Failure{Cause: call.NotDone, Reason: "GitHub has yet to say whether there is a conflict"}
