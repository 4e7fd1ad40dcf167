package config

import "slices"

// RequiredWhenRun is the value of a job's "required" that makes the gate wait for those of its variants that
// were asked for.
const RequiredWhenRun = "whenRun"

// Gates reports whether the gate waits for the job on every pull request that it is not skipped for.
func (j *Job) Gates() bool {
	return !j.Optional && j.Trigger != TriggerManual && len(j.PullLabels) == 0
}

// GatesOnRequest reports whether the gate waits for the job only on pull requests where a command or a label has
// asked for it.
func (j *Job) GatesOnRequest() bool {
	return !j.Optional && (j.Required == RequiredWhenRun || len(j.PullLabels) > 0)
}

// requirement checks the keys that say when a job is required, and makes a whenRun job manual.
func (r *reader) requirement(job *Job) {
	if job.Required == RequiredWhenRun {
		switch {
		case job.Optional:
			r.fault(at(&job.Required), "a job cannot be both optional and required; remove one of the two keys")
		case job.Trigger == TriggerAuto:
			r.fault(at(&job.Required), "required: whenRun is for a job that runs only when it is asked for; write trigger: manual")
		}
		job.Trigger = TriggerManual
	}
	r.labelNames(job.PullLabels)
}

func (r *reader) labelNames(labels []string) {
	for i := range labels {
		r.labelName(&labels[i])
	}
}

// replacements checks that each job which another replaces has a variant that can be replaced.
func (r *reader) replacements(p *Project) {
	jobs := map[string]*Job{}
	for i := range p.Jobs {
		jobs[p.Jobs[i].Name] = &p.Jobs[i]
	}
	for i := range p.Jobs {
		job := &p.Jobs[i]
		for j, name := range job.Replaces {
			other := jobs[name]
			if other == nil {
				continue
			}
			for _, row := range job.Matrix {
				values, shared := other.Matrix.Get(row.Key)
				if shared && !slices.ContainsFunc(values, func(value string) bool { return slices.Contains(row.Value, value) }) {
					r.fault(at(&job.Replaces[j]), "job %q can replace no variant of %q: they have no value of the axis %q in common", job.Name, name, row.Key)
				}
			}
		}
	}
}
