package ci

import (
	"slices"

	"ci-bot/internal/config"
	"ci-bot/internal/matrix"
)

// prepare takes a waiting run towards Jenkins.
func (d *decider) prepare(r *Run) {
	if r.Outcome != "" {
		d.outwaitScan(r)
		return
	}
	v := d.project.Variant(r.Variant)
	r.Definition, r.Job, r.Multibranch = v.Definition, v.Path(d.s.Target()), v.Multibranch()
	if !d.inScope(r, v) {
		return
	}
	if r.Unaccounted == 0 && r.Scan.Since.IsZero() {
		r.Hold = d.hold(r, v)
	}
	if r.Intruded = r.Intruded && r.Guards(); r.Intruded {
		d.expel(r)
	}
	if r.Hold.Failed && d.s.Subject.Branch != "" { // where nobody can ask for a rerun
		r.fail("Not started, as "+r.Hold.Need+" has not passed", d.now)
		return
	}
	if r.Multibranch && d.s.Facts.Overtaken && r.Unaccounted == 0 {
		r.fail("Not built: the branch has moved on, and a multibranch job builds only its tip", d.now)
		return
	}
	if r.Held() {
		r.Place, r.WasHeld = Place{}, r.WasHeld || r.Hold.Slots == 0
		return
	}
	if !d.s.Cleared(d.project) || d.inTheWay(r) || !d.admitted(r, v) {
		return
	}

	read := Action{Kind: ReadJob, Job: r.Job}
	if r.MayAdopt {
		read.Kind = SurveyJob
	}
	result, ok := d.read(read, r.Next.At)
	switch {
	case !ok:
	case r.Multibranch && (Is(result.Err, Missing) || result.Err == nil && !result.Job.Buildable):
		d.scan(r, result.Job)
	case Is(result.Err, Missing), Is(result.Err, Refused):
		r.fail(Explain(result.Err).Reason, d.now)
	case result.Err != nil:
		d.trouble(r, result.Err)
	case !result.Job.Buildable:
		r.fail("Jenkins job "+r.Job+" is disabled, or is a folder", d.now)
	case r.MayAdopt && d.adopt(r, v, result):
	default:
		d.send(r, v, result.Job)
	}
}

// hold applies the rule for forks, and the variant's needs.
func (d *decider) hold(r *Run, v *matrix.Variant) (hold Hold) {
	if d.s.AwaitsApproval(d.project) {
		return Hold{Approval: true}
	}
	for _, need := range v.Needs {
		needed := d.s.Current(need)
		if _, overridden := d.s.Overrides[need.Name]; needed == nil || needed.Outcome == Passed || overridden {
			continue
		}
		// A need that is itself held by a failure will not end until someone acts.
		failed := needed.Outcome != "" && !d.mayRetry(needed) || needed.Hold.Failed
		if failed && !r.Named {
			return Hold{Need: need.Name, Failed: true}
		}
		if !failed && hold.Need == "" {
			hold.Need = need.Name
		}
	}
	return hold
}

// inTheWay reports whether a run being stopped may still have an item in the
// queue. Jenkins would merge r's request into it, and both would be cancelled.
func (d *decider) inTheWay(r *Run) bool {
	return slices.ContainsFunc(d.s.Runs, func(old *Run) bool {
		return old.Job == r.Job && old.Outcome != "" && !old.Unique() && (old.Phase == Sending || old.Phase == Queued) &&
			(old.Multibranch || old.Variant == r.Variant)
	})
}

// send records the intent to start a build, and asks for it.
func (d *decider) send(r *Run, v *matrix.Variant, job Job) {
	offered := v.Parameters(d.s.Target())
	offered[config.ParamRun] = r.ID
	if problem := Unfit(d.project, v, job, offered); problem != "" {
		r.fail(problem+" (Jenkins job "+r.Job+")", d.now)
		return
	}
	// A second request repeats the first, so that either's build is recognised.
	if r.Unaccounted == 0 {
		r.FromBuild, r.Parameters = job.NextBuild, map[string]string{}
		for _, p := range job.Parameters {
			if value, ok := offered[p.Name]; ok {
				r.Parameters[p.Name] = value
			}
		}
	}
	r.Phase, r.SentAt, r.Misses, r.Next.At, r.AskedAgain = Sending, d.now, 0, d.now, Request{}
	d.do(Action{Kind: Start, Run: r, Parameterised: len(job.Parameters) > 0})
}

// maxRejections is how often in a row Jenkins may turn down a request that
// fitted the job when it was read.
const maxRejections = 3

// started takes in Jenkins's answer to a request for a build.
func (d *decider) started(r *Run, result Result) {
	switch failure := Explain(result.Err); {
	case result.Err == nil:
		r.Phase, r.QueueID, r.Joined, r.Next = Queued, result.QueueID, result.Joined, Retry{}
		r.delay("")
		if r.Outcome != "" {
			r.Next.At = d.now
		}
	case failure.Cause == Unknown:
		r.delay(failure.Reason) // follow looks for the build
	case r.Outcome != "":
		r.end()
	case failure.Cause == NotDone, failure.Cause == Outdated && r.Next.Failures < maxRejections:
		r.Phase = Waiting
		d.trouble(r, result.Err)
	default:
		r.fail(failure.Reason, d.now)
	}
}
