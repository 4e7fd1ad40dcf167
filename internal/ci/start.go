package ci

import (
	"fmt"
	"slices"
	"strings"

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

// quietPeriod is the name under which every request for a build says to start at once.
const quietPeriod = "delay"

// Unfit says why the job would build something other than the variant. Jenkins
// drops an undeclared parameter in silence, and would then pass the wrong build.
func Unfit(project *matrix.Project, v *matrix.Variant, job Job, offered map[string]string) string {
	var declared []string
	for _, p := range job.Parameters {
		value, ok := offered[p.Name]
		switch {
		case p.Name == quietPeriod && !ok:
			return "Rename the parameter " + p.Name + ": Jenkins would give it the quiet period in place of its default"
		case p.takes(value) || !ok:
			declared = append(declared, p.Name)
		case p.Boolean:
			return fmt.Sprintf("Parameter %s is a boolean, so it cannot take %q", p.Name, value)
		default:
			return fmt.Sprintf("Add %q to the choices of parameter %s", value, p.Name)
		}
	}
	isDeclared := func(name string) bool { return slices.Contains(declared, name) }
	missing := slices.DeleteFunc(slices.Clone(v.Required()), isDeclared)

	carriers := v.CommitParameters()
	told := slices.ContainsFunc(carriers, func(name string) bool { return isDeclared(name) || slices.Contains(missing, name) })
	if !told && !v.Multibranch() {
		missing = append(missing, config.ParamHeadSHA)
	}
	if project.Twin(v, slices.Concat(declared, missing)) != nil {
		missing = append(missing, config.ParamVariant)
	}
	switch {
	case len(missing) == 0:
		return ""
	case v.Multibranch() && job.NextBuild <= 1:
		return "Declare " + strings.Join(missing, ", ") + " in the Jenkinsfile and build once in Jenkins: a new job has no parameters"
	case len(missing) == 1:
		return "Declare the parameter " + missing[0]
	}
	return "Declare the parameters " + strings.Join(missing, ", ")
}

// takes reports whether the build would get this very value. To Jenkins, any
// boolean that is not "true" is false.
func (p Parameter) takes(value string) bool {
	if p.Boolean {
		return strings.EqualFold(value, "true") || strings.EqualFold(value, "false")
	}
	return p.Choices == nil || slices.Contains(p.Choices, value)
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
