package ci

import (
	"ci-bot/internal/build"
	"ci-bot/internal/config"
	"ci-bot/internal/matrix"
)

// This file joins the policy to package build: what a build is told, and what its news means.

// drive calls step with a Driver for the run's build, and then acts on the driver's News.
func (d *decision) drive(r *Run, step func(*build.Driver)) {
	driver := d.driverOf(&r.Build)
	if v := d.project.Variant(r.Variant); v != nil {
		driver.Timeout = v.Job.Timeout
	}
	rerun := r.Rerun
	step(driver)

	if driver.News.BuiltOtherCommit { // most likely there was a push that we have yet to hear of
		d.s.Stale, d.s.Retry.At = true, d.Now
	}
	if finished := driver.News.Finished; finished != nil {
		d.scheduler().noteFinishedBuild(r, finished.EndedAt(d.Now))
		d.scheduler().judgeResult(r, *finished)
	}
	if !r.Wanted() {
		r.stopWaiting()
	}
	if lookedAt := driver.News.LookedAt; !lookedAt.IsZero() {
		d.commander().settleRerun(r, rerun, lookedAt)
	}
}

func (d *decision) driverOf(b *build.Build) *build.Driver {
	return &build.Driver{Step: d.Step, Build: b, ResendAfter: d.observed.ResendAfter, Others: func(yield func(*build.Build) bool) {
		for _, other := range d.s.Runs {
			if !yield(&other.Build) {
				return
			}
		}
	}}
}

// orderFor says what is wanted of a build of a variant.
func (d *decision) orderFor(v *matrix.Variant, target matrix.Target) build.Order {
	offered := v.Parameters(target)
	return build.Order{
		Offered: offered, Required: v.Required(), Ignored: []string{config.ParamBaseSHA}, SharedJob: d.s.Subject.IsBranch(),
		// One of ci-bot's own builds may have been a retry for flakes, whose success alone proves nothing. Its tests are
		// forgotten at a push, so Run.MustRetest cannot check such a build once the head has come back.
		OursOnlyIfFailed: d.project.Failures.RetriesOn(config.RetryFlaky),
		SetForOthers:     func(name string) bool { return d.project.MaySet(name, v.Path(target), target) },
		Unfit:            func(job build.Job) string { return Unfit(d.project, v, job, offered) },
	}
}

// takeAnswers applies the answers that have come from Jenkins to the runs' builds.
func (d scheduler) takeAnswers() {
	for _, r := range d.s.Runs {
		d.drive(r, (*build.Driver).TakeAnswer)
	}
}

// judgeResult decides what the end of a run's build means.
func (d scheduler) judgeResult(r *Run, finished build.Snapshot) {
	d.head().noteBuildEnd(r, finished.EndedAt(d.Now))
	if r.TimedOut {
		r.Examining = OfLog
	}
	if !r.Wanted() {
		return
	}
	v := d.project.Variant(r.Variant)
	outcome, reason := outcomeOf(r, finished, v)
	if outcome == build.Passed && (v != nil && len(v.Artifacts) > 0 || len(r.MustRetest()) > 0) {
		r.Examining, r.Reason = OfArtifacts, reason
	} else if r.conclude(outcome, reason, d.Now); outcome != build.Passed {
		r.Examining = OfLog
	}
}

func outcomeOf(r *Run, s build.Snapshot, v *matrix.Variant) (_ build.Outcome, reason string) {
	switch {
	case r.Multibranch && s.Revision == "":
		return build.Errored, "Jenkins does not say which commit it built (" + s.Result + "); is there a merge conflict?"
	case s.Result == "SUCCESS":
		return build.Passed, ""
	case s.Result == "UNSTABLE" && v != nil && v.Job.Unstable == config.UnstablePass:
		return build.Passed, "Unstable, which this job allows"
	case s.Result == "UNSTABLE":
		return build.Failed, "Unstable"
	case s.Result == "FAILURE":
		return build.Failed, ""
	case s.Interruption != "":
		return build.Errored, "Jenkins ended the build as " + s.Result + ": " + s.Interruption
	}
	return build.Errored, "Jenkins ended the build as " + s.Result
}
