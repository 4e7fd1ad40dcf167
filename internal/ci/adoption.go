package ci

import (
	"maps"
	"slices"
	"time"

	"ci-bot/internal/build"
	"ci-bot/internal/call"
	"ci-bot/internal/config"
	"ci-bot/internal/matrix"
)

// Adoption is the state of the search for builds of the head that Jenkins starts without ci-bot.
type Adoption struct {
	// Due lists the variants whose jobs must be searched, usually because the watcher has seen a build there.
	Due      []string   `json:"sighted,omitempty"`
	Since    time.Time  `json:"since,omitzero"`
	Next     call.Retry `json:"next,omitzero"`
	Searched bool       `json:"done,omitempty"` // the jobs have been searched at least once
}

// lookAt schedules a search of a variant's job for now.
func (d adopter) lookAt(variant string) {
	a := &d.s.Adoption
	a.Due, a.Next.At = slices.Compact(slices.Sorted(slices.Values(append(slices.Clip(a.Due), variant)))), d.Now
}

// lookAtAll schedules a search of every multibranch job, which the next decision makes.
func (d adopter) lookAtAll() {
	for _, v := range d.project.Variants {
		if v.Multibranch() {
			d.lookAt(v.Name)
			d.WakeAt(d.Now)
		}
	}
}

// adoptBuilds adopts the builds that the watcher has seen. With "trigger: jenkins" it also polls for builds,
// finished ones too, of variants that have no run. It polls less often the longer it has waited.
func (d adopter) adoptBuilds() {
	a := &d.s.Adoption
	wanted := slices.DeleteFunc(slices.Clone(d.project.Variants), func(v *matrix.Variant) bool {
		return !d.expectsBuildOf(v) && !slices.Contains(a.Due, v.Name) || d.s.Skipped(d.project, v) != ""
	})
	if len(wanted) == 0 || !d.s.Facts.Open() || !d.s.Cleared(d.project) {
		if !d.s.Stale {
			a.Due = nil
		}
		return
	}
	if a.Since.IsZero() {
		if a.Since = d.Now; !d.s.Active && a.Due == nil { // spread the searches of old pull requests over a minute
			a.Next.At = d.Now.Add(time.Duration(d.s.Subject.Number%600) * time.Second / 10)
		}
	}
	var failure error
	answered := true
	for _, v := range wanted {
		survey, ok := call.Read(d.Step, build.SurveyJob{Job: v.Path(d.s.Target())}, a.Next.At)
		if answered = answered && ok; call.IsTemporary(survey.Err) {
			failure = survey.Err
		} else if ok {
			answered = d.adoptLatest(v, survey.Value) && answered
		}
	}
	switch {
	case !answered:
	case failure != nil:
		d.BackOff(&a.Next, failure)
	default:
		a.Due, a.Searched, a.Next = nil, true, call.Retry{At: d.Now.Add(d.PollInterval(a.Since, 2*time.Second, time.Hour))}
		if d.project.Trigger == config.TriggerJenkins {
			d.WakeAt(a.Next.At)
		}
	}
}

// expectsBuildOf reports whether Jenkins is expected to build a variant by itself. For
// a day, a multibranch job is also looked at for a rebuild that the watcher missed.
func (d adopter) expectsBuildOf(v *matrix.Variant) bool {
	switch young := d.Now.Sub(d.s.Adoption.Since) < 24*time.Hour; {
	case d.project.Trigger != config.TriggerJenkins || d.s.IsManual(v.Job):
		return false
	case !d.s.Adoption.Searched:
		return true
	case d.s.Current(v) != nil:
		return d.s.Active && young && v.Multibranch()
	default:
		return d.s.Active && (young || d.s.Subject.IsPR())
	}
}

// adoptLatest makes a run for the newest build of the head, unless the variant's current run is at least as
// new. It reports false while it cannot tell yet.
func (d adopter) adoptLatest(v *matrix.Variant, survey build.Survey) (settled bool) {
	current := d.s.Current(v)
	if current != nil && current.Phase != build.Building && current.Phase != build.Ended && !current.Blocked() {
		return true // a build in the survey may be the current run's own
	}
	// A build that Jenkins started counts only if it was told the needs' passing builds, and resumes no other.
	target := d.s.Target()
	target.BuildNumbers, _ = d.neededBuilds(v)
	order := d.orderFor(v, target)
	d.orderCompanions(&order, d.s.pins())
	for _, s := range slices.Backward(survey.Builds) {
		mayBeOfOtherBase := s.Number == 0 && d.s.Retargeted || s.Number != 0 && !s.StartedAt.After(d.s.BaseChangedAt)
		if s.Number == 0 && current != nil || mayBeOfOtherBase || !d.isOfHead(s, v, order, survey.Job) {
			continue
		}
		if whole, known := order.IsWhole(d.Step, s, &d.s.Adoption.Next); !known {
			return false
		} else if !whole {
			continue
		}
		olderThanCurrent := current != nil && current.Reused == nil && (s.Number <= current.Number || current.Number == 0 && s.StartedAt.Before(current.AskedAt))
		if olderThanCurrent || d.driverOf(&build.Build{Job: s.Job}).IsTaken(s) {
			return true
		}
		if current != nil {
			current.supersede("Started again in Jenkins", d.Now)
		}
		r, parameters := d.newRun(v, Origin{}), maps.Clone(s.Parameters)
		r.Job, r.Multibranch, r.Adopted, r.Companions = s.Job, v.Multibranch(), true, d.s.pins()
		delete(parameters, config.ParamRun)
		d.drive(r, func(driver *build.Driver) { driver.Adopt(s, survey, parameters) })
		return true
	}
	return true
}

// isOfHead reports whether s is a build of the variant on the head.
func (d adopter) isOfHead(s build.Snapshot, v *matrix.Variant, order build.Order, job build.Job) bool {
	if v.Multibranch() {
		return s.Revision == d.s.Facts.SHA
	}
	if base := s.Parameters[config.ParamBaseRef]; base != "" && base != d.s.Facts.Base {
		return false // even if that is the parameter's default
	}
	// A job that all subjects share has builds of other commits and variants. The parameters that s got with
	// ci-bot's values must be enough to identify this commit and variant.
	return order.Unfit(build.Job{Parameters: slices.DeleteFunc(slices.Clone(job.Parameters), func(p build.Parameter) bool {
		value, ok := order.Offered[p.Name]
		return !ok || s.Hidden[p.Name] || !s.Got(p.Name, value)
	})}) == ""
}
