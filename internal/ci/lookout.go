package ci

import (
	"maps"
	"slices"
	"strings"
	"time"

	"ci-bot/internal/config"
	"ci-bot/internal/matrix"
)

// Lookout is for builds of the head that Jenkins starts without ci-bot.
type Lookout struct {
	Sighted []string  `json:"sighted,omitempty"` // variants in whose jobs the watcher has seen one
	Since   time.Time `json:"since,omitzero"`
	Next    Retry     `json:"next,omitzero"`
	Done    bool      `json:"done,omitempty"` // at least once
}

const hintSighted = "sighted "

// HintSighted says that a variant's job has a build that no run follows.
func HintSighted(variant string) Hint { return Hint(hintSighted + variant) }

func (d *decider) sighted(hint Hint) bool {
	variant, ok := strings.CutPrefix(string(hint), hintSighted)
	if l := &d.s.Lookout; ok {
		l.Sighted, l.Next.At = slices.Compact(slices.Sorted(slices.Values(append(slices.Clip(l.Sighted), variant)))), d.now
	}
	return ok
}

// lookOut adopts what the watcher has sighted. With "trigger: jenkins" it also
// looks for the builds of variants that have no run, finished ones too, less
// often the longer they do not come.
func (d *decider) lookOut() {
	l := &d.s.Lookout
	wanted := slices.DeleteFunc(slices.Clone(d.project.Variants), func(v *matrix.Variant) bool {
		return !d.awaited(v) && !slices.Contains(l.Sighted, v.Name) || d.s.Skipped(d.project, v) != ""
	})
	if len(wanted) == 0 || !d.s.Facts.Open() || !d.s.Cleared(d.project) {
		if l.Sighted != nil && !d.s.Stale {
			l.Sighted = nil
		}
		return
	}
	if l.Since.IsZero() {
		if l.Since = d.now; !d.s.Active && l.Sighted == nil { // a first start's old pull requests take turns
			l.Next.At = d.now.Add(time.Duration(d.s.Subject.Number%600) * poll / 10)
		}
	}
	var failure error
	answered := true
	for _, v := range wanted {
		survey, ok := d.read(Action{Kind: SurveyJob, Job: v.Path(d.s.Target())}, l.Next.At)
		if answered = answered && ok; Is(survey.Err, Unknown) || Is(survey.Err, NotDone) {
			failure = survey.Err
		} else if ok {
			d.adoptLatest(v, survey)
		}
	}
	switch {
	case !answered:
	case failure != nil:
		d.backOff(&l.Next, failure)
	default:
		l.Sighted, l.Done, l.Next = nil, true, Retry{At: d.now.Add(d.ebb(l.Since, 2*poll, time.Hour))}
		if d.project.Trigger == config.TriggerJenkins {
			d.due(l.Next.At)
		}
	}
}

// awaited reports whether Jenkins is expected to build a variant by itself. For
// a day, a multibranch job is also looked at for a rebuild that the watcher missed.
func (d *decider) awaited(v *matrix.Variant) bool {
	l := d.s.Lookout
	switch young := d.now.Sub(l.Since) < 24*time.Hour; {
	case d.project.Trigger != config.TriggerJenkins || v.Job.Trigger == config.TriggerManual:
		return false
	case !l.Done:
		return true
	case d.s.Current(v) != nil:
		return d.s.Active && young && v.Multibranch()
	default:
		return d.s.Active && (young || d.s.Subject.Branch == "")
	}
}

// lookAgain has every multibranch job looked at once more.
func (d *decider) lookAgain() {
	for _, v := range d.project.Variants {
		if v.Multibranch() {
			d.sighted(HintSighted(v.Name))
			d.due(d.now.Add(time.Millisecond))
		}
	}
}

// adoptLatest makes the head's newest build the variant's run, unless that has one as new.
func (d *decider) adoptLatest(v *matrix.Variant, survey Result) {
	current := d.s.Current(v)
	if current != nil && current.Phase != Building && current.Phase != Ended && !current.Held() {
		return // it may be its own
	}
	for _, b := range slices.Backward(survey.Builds) {
		r := &Run{Job: b.Job}
		if b.Number == 0 && (current != nil || d.s.Retargeted) || b.Number != 0 && !b.StartedAt.After(d.s.BaseSince) || !d.builds(b, v, survey.Job) {
			continue
		}
		if d.taken(r, b) || current != nil && (b.Number <= current.Number || current.Number == 0 && b.StartedAt.Before(current.AskedAt)) {
			return
		}
		if current != nil {
			current.supersede("Started again in Jenkins", d.now)
		}
		r = d.newRun(v)
		r.Job, r.Multibranch, r.Adopted = b.Job, v.Multibranch(), true
		r.Parameters = maps.Clone(b.Parameters)
		delete(r.Parameters, config.ParamRun)
		d.found(r, b)
		return
	}
}

// builds reports whether b is a whole build of the variant on the head.
func (d *decider) builds(b Build, v *matrix.Variant, job Job) bool {
	offered := v.Parameters(d.s.Target())
	if v.Multibranch() {
		return b.Revision == d.s.Facts.SHA && b.plain(v, job, offered)
	}
	// In a job for all subjects, the parameters that it got as ci-bot would send them must suffice.
	told := Job{Parameters: slices.DeleteFunc(slices.Clone(job.Parameters), func(p Parameter) bool {
		value, ok := offered[p.Name]
		return !ok || b.Hidden[p.Name] || !b.got(p.Name, value)
	})}
	return Unfit(d.project, v, told, offered) == "" && b.plain(v, job, offered)
}

// plain reports whether b got the config's parameters, and otherwise only what
// ci-bot would have sent or the job's defaults. A person may have asked for less,
// and a Replay or a Restart from Stage proves nothing.
func (b Build) plain(v *matrix.Variant, job Job, offered map[string]string) bool {
	for _, name := range v.Required() {
		if !b.got(name, offered[name]) {
			return false
		}
	}
	for name, got := range b.Parameters {
		i := slices.IndexFunc(job.Parameters, func(p Parameter) bool { return p.Name == name })
		value, ours := offered[name]
		if i >= 0 && name != config.ParamRun && name != config.ParamBaseSHA && got != job.Parameters[i].Default && (!ours || !b.got(name, value)) {
			return false
		}
	}
	return !b.Replay
}
