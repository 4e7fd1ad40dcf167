package ci

import (
	"time"

	"ci-bot/internal/build"
	"ci-bot/internal/call"
)

// errLagging means that GitHub answered from a replica that is behind what it said before.
var errLagging = &call.Failure{Cause: call.NotDone, Reason: "GitHub's answer is out of date"}

// hasFreshFacts reports whether the facts have been read since the latest input. If they have not, it requests
// them.
func (d headTracker) hasFreshFacts(retry *call.Retry) bool {
	result, ok := call.ReadWithRetry(d.Step, ReadFacts{}, retry)
	if ok && d.lagging(result.Value) {
		d.BackOff(retry, errLagging)
		return false
	}
	return ok
}

// refreshFacts requests the facts if they are stale, and applies the latest reading, whichever rule requested
// it.
func (d headTracker) refreshFacts() {
	d.watchLabels()
	if d.s.Stale && d.hasFreshFacts(&d.s.Retry) {
		d.s.Stale, d.s.Retry = false, call.Retry{}
	}
	if result, ok := call.Cached(d.Step, ReadFacts{}, time.Time{}); ok && result.Err == nil && !d.lagging(result.Value) {
		d.takeFacts(result.Value)
		// The next reading may come from another copy, so an expectation is kept a little while.
		if d.Now.Sub(d.s.Expected.HeardAt) >= tiePatience {
			d.s.Expected = Expectation{}
		}
	}
}

// takeFacts stores a new reading of the facts, and acts on what has changed: the head, the base, or the
// subject's state.
func (d headTracker) takeFacts(now Facts) {
	was := d.s.Facts
	now.Closed = now.Closed || d.s.Dropped
	now.Conflict = now.Conflict || now.ConflictUnknown && was.Conflict && now.Agrees(was)
	d.s.Facts = now
	if was.Known() && now.Base != was.Base {
		d.s.BaseChangedAt = now.UpdatedAt
	}
	switch {
	case !was.Known():
		d.noteNewHead()
		d.s.BuildDue = d.s.BuildDue || now.CreatedAt.After(d.observed.Since)
	case now.SHA != was.SHA:
		d.s.Retargeted, d.s.Checks = now.Base != was.Base, Checks{}
		early, tried := d.commandedAfterPush(), d.triedAfterPush()
		d.dropOldHead("A newer commit replaced this one")
		for _, old := range early {
			d.newRun(d.project.Variant(old.Variant), Origin{By: old.By, Named: old.Named})
		}
		for _, old := range tried {
			d.newTrial(d.project.Variant(old.Variant), old.By, *old.Trial)
		}
	case now.Base != was.Base:
		d.s.Retargeted = true
		d.dropOldHead("The base branch changed")
	case was.Closed && !now.Closed, was.Draft && !now.Draft, now.StackBase != was.StackBase:
		d.s.BuildDue = true
	}
	// A merge from before the first start, or one whose record was pruned, is no news.
	recent := now.MergedAt.After(d.observed.Since.Add(-time.Second)) && d.Now.Sub(now.MergedAt) < d.observed.Retention
	if now.Merged && !was.Merged && (was.Known() || recent) {
		d.merger().recordMerge()
	}
	if now.Merged {
		d.s.Merge = MergeRequest{}
	} else if now.Closed {
		d.merger().endRequest(d.s.Subject.WhyClosed())
	}
	for _, r := range d.s.Runs {
		if now.Closed {
			r.conclude(build.Dropped, d.s.Subject.WhyClosed(), d.Now)
		} else if r.Outcome == build.Dropped {
			r.Superseded = true
		}
	}
	d.s.Active = d.s.Active || d.s.BuildDue && !now.Closed
}

// commandedAfterPush lists the last head's runs that were asked for after the push
// that replaced it. GitHub showed the old head then, but they were meant for the new one.
func (d headTracker) commandedAfterPush() (runs []*Run) {
	push := d.s.Expected.Facts
	for _, r := range d.s.Runs {
		if push.SHA == d.s.Facts.SHA && r.By != "" && r.Outcome != build.Cancelled && r.countsFor(d.project.Variant(r.Variant)) &&
			!d.s.LatestCommand[r.Variant].Before(push.UpdatedAt.Add(time.Second)) {
			runs = append(runs, r)
		}
	}
	return runs
}

// dropOldHead ends what belonged to the previous head and base: its runs, its overrides and its request to
// merge.
func (d headTracker) dropOldHead(reason string) {
	d.s.BuildDue, d.s.HeadChangedAt = true, d.s.Facts.UpdatedAt
	d.s.Overrides, d.s.Trust.Author, d.s.Notified = nil, Unjudged, Notified{}
	d.noteNewHead()
	d.s.RetriedForFlakes, d.s.ToldBlames, d.s.CompareRetry = nil, nil, call.Retry{}
	d.s.Adoption, d.s.ForcedVariants = Adoption{Due: d.s.Adoption.Due}, nil
	d.s.FailedVariants, d.s.FinishedBuilds, d.s.LogPaths = nil, nil, LogPaths{}
	if !d.s.Facts.Closed {
		d.merger().endRequest(reason)
	}
	for _, r := range d.s.Runs {
		r.supersede(reason, d.Now)
	}
}
