package ci

import (
	"slices"

	"ci-bot/internal/build"
	"ci-bot/internal/matrix"
)

// advance takes each run's next step, and goes on until no more runs end or adopt a build. A run that cannot start may
// release another that needed it. One that has adopted a build needs a further step, which sets the timers for its
// timeout and its recheck.
func (d scheduler) advance() {
	for again := true; again; {
		again = false
		for _, r := range d.s.Runs {
			wasWaiting := r.Phase == build.Waiting
			d.drive(r, func(driver *build.Driver) { d.step(r, driver) })
			again = again || wasWaiting && (r.Phase == build.Ended || r.InJenkins())
		}
	}
}

// step takes one run's next step, which depends on its phase.
func (d scheduler) step(r *Run, driver *build.Driver) {
	switch {
	case r.Phase == build.Ended || driver.Busy():
	case r.Phase != build.Waiting:
		d.countAgainstLimit(r)
		driver.Follow(d.s.Subject.String(), !r.Rerun.At.IsZero())
	case !r.Wanted():
		driver.AwaitScan(d.s.Cleared(d.project))
	default:
		v := d.project.Variant(r.Variant)
		r.Definition, r.Axes, r.Job, r.Multibranch = v.Definition, v.Axes, v.Path(d.s.TargetOf(r)), v.Multibranch()
		if r.Unsent() {
			r.Companions = d.s.pinsFor(r)
		}
		if d.mayStart(r, v, driver) {
			d.submit(r, v, driver)
		}
	}
}

// mayStart reports whether nothing keeps a waiting run from Jenkins. It ends one that can never start.
func (d scheduler) mayStart(r *Run, v *matrix.Variant, driver *build.Driver) bool {
	if !d.head().inScope(r, v) || !d.needsBuild(r, v) {
		return false
	}
	if r.Unsent() && !r.Scan.Asked() {
		r.BlockedBy = d.blocker(r, v)
	}
	d.heedPauses(r)
	if d.paceScheduled(r, v); !r.Wanted() {
		return false
	}
	if r.StraySeen = r.StraySeen && r.ForbidsBuilds(); r.StraySeen {
		driver.StopStray(&r.StrayBuild)
	}
	switch {
	case r.BlockedBy.Failed && d.s.Subject.IsBranch(): // on a branch, nobody may be there to rerun the need
		r.Fail("Not started, as "+r.BlockedBy.Need+" has not passed", d.Now)
	case r.Multibranch && d.s.Facts.Overtaken && r.Unsent():
		r.Fail("Not built: the branch has moved on, and a multibranch job builds only its tip", d.Now)
	case r.Blocked():
		r.Slot, r.WasBlocked = Slot{}, r.WasBlocked || r.BlockedBy.Slots == 0
	case !d.s.Cleared(d.project), r.lacksBase() && v.PathNeedsCommit(), d.wouldMergeWithUnwanted(r):
	default:
		return d.pinBuildNumbers(r, v) && d.takeSlot(r, v)
	}
	return false
}

func (d scheduler) submit(r *Run, v *matrix.Variant, driver *build.Driver) {
	order := d.orderFor(v, d.s.TargetOf(r))
	d.orderCompanions(&order, r.Companions)
	if r.IsTrial() && !d.orderTrial(r, v, &order) {
		return
	}
	order.Incomplete = r.lacksBase()
	// Jenkins heard of the head when ci-bot did, which for a command can be long ago.
	if order.HeardAt = r.AskedAt; r.By != "" && d.s.Facts.CreatedAt.Before(r.AskedAt) {
		order.HeardAt = d.s.Facts.CreatedAt
	}
	if driver.Submit(order); r.Phase == build.Sending {
		r.Rerun = RerunRequest{} // the build is being sent after the command, so it satisfies it
	}
}

// blocker returns what keeps a run from starting: a missing approval, or a needed variant that has not passed.
func (d scheduler) blocker(r *Run, v *matrix.Variant) (blocker Blocker) {
	if d.s.AwaitsApproval(d.project) {
		return Blocker{Approval: true}
	}
	if r.ofBaseCommit() { // the head's results say nothing about that commit
		return Blocker{}
	}
	for _, need := range v.Needs {
		needed := d.s.Current(need)
		if _, overridden := d.s.Overrides[need.Name]; needed == nil || needed.Outcome == build.Passed || overridden {
			continue
		}
		if !needed.Wanted() && d.s.Replacement(d.project, need, d.Now) != nil {
			continue
		}
		// A need that is itself blocked by a failure will not end until someone acts.
		failed := !needed.Wanted() && !d.mayRetry(needed) || needed.BlockedBy.Failed
		if failed && !r.Named {
			return Blocker{Need: need.Name, Failed: true}
		}
		if !failed && blocker.Need == "" {
			blocker.Need = need.Name
		}
	}
	return blocker
}

// wouldMergeWithUnwanted reports whether a run being stopped may still have an item in
// the queue. Jenkins would merge r's request into it, and both would be cancelled.
func (d scheduler) wouldMergeWithUnwanted(r *Run) bool {
	return slices.ContainsFunc(d.s.Runs, func(old *Run) bool {
		return old.Job == r.Job && !old.Wanted() && !old.HasOwnID() && old.MayBeQueued() && (old.Multibranch || old.Variant == r.Variant)
	})
}
