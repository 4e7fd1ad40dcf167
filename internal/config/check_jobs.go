package config

import (
	"maps"
	"slices"
	"strings"

	"ci-bot/internal/names"
)

// listWords have a meaning of their own in a command's list.
var listWords = []string{"all", "failed", "ci"}

func (r *reader) axes(p *Project) {
	axes := namespace{}
	for i := range p.Axes {
		axis := &p.Axes[i]
		r.name("axis", &axis.Key, axes)
		if slices.Contains(placeholders, axis.Key) || slices.Contains(standardParameters, AxisParameter(axis.Key)) {
			r.fault(at(&axis.Key), "axis %q has the name of a placeholder or parameter that ci-bot sets; rename it", axis.Key)
		}
		for _, earlier := range p.Axes[:i] {
			if parameter := AxisParameter(axis.Key); parameter == AxisParameter(earlier.Key) && names.Fold(axis.Key) != names.Fold(earlier.Key) {
				r.fault(at(&axis.Key), "axes %q and %q would both be sent as the parameter %s; rename one", earlier.Key, axis.Key, parameter)
			}
		}
		if len(axis.Value) == 0 {
			r.fault(at(&axis.Value), "axis %q has no values", axis.Key)
		}
		values := namespace{}
		for j := range axis.Value {
			r.name("value", &axis.Value[j].Key, values)
			r.flags(&axis.Value[j].Value.Flags)
		}
	}
}

func (r *reader) jobs(p *Project) {
	if len(p.Jobs) == 0 {
		r.fault(at(&p.Jobs, &p.Spec, p), "spec.jobs needs at least one job")
	}
	taken := namespace{}
	variants := 0
	for i := range p.Jobs {
		job := &p.Jobs[i]
		switch {
		case job.Name == "":
			r.fault(at(&job.Name, job), "a job needs a name")
		case slices.Contains(listWords, names.Fold(job.Name)):
			r.fault(at(&job.Name), "%q is a word of the run command, so it cannot name a job", job.Name)
		default:
			r.name("job", &job.Name, taken)
		}
		r.flags(&job.Flags)
		r.branches(job.Branches)
		r.runOn(job)
		r.schedule(p, job)
		r.requirement(job)
		r.patterns(job.Paths.Include, "./")
		r.patterns(job.Paths.Exclude, "./")
		if job.Reuse && !job.Paths.Set() {
			r.fault(at(&job.Reuse), "reuse needs paths, which say what files job %q is for", job.Name)
		}
		sound := r.matrix(p, job)
		if variants += p.count(job); variants > MaxVariants {
			r.fault(at(&job.Matrix, job), "with job %q the project is over the limit of %d variants (counted before exclude)", job.Name, MaxVariants)
			return
		}
		r.destination(p, job)
		r.artifacts(p, job)
		if sound {
			r.variants(p, job)
		}
	}
	r.jobReferences(p, "needs", func(job *Job) *[]string { return &job.Needs })
	r.replacements(p)
	r.jobReferences(p, "replaces", func(job *Job) *[]string { return &job.Replaces })
}

// matrix reports whether the job's matrix and exclude name only what exists.
func (r *reader) matrix(p *Project, job *Job) (sound bool) {
	before, sound := len(r.faults), true
	for i := range job.Matrix {
		row := &job.Matrix[i]
		sound = sound && !r.broken[&row.Value]
		axis, ok := p.Axes.Get(row.Key)
		if !ok {
			r.fault(at(&row.Key), "unknown axis %q%s", row.Key, r.suggest(row.Key, p.Axes.keys))
			continue
		}
		seen := map[string]bool{}
		for j := range row.Value {
			if value := &row.Value[j]; seen[*value] {
				r.fault(at(value), "value %q is listed twice", *value)
			} else {
				seen[*value] = true
				r.axisValue(row.Key, axis, value)
			}
		}
	}
	for i := range job.Exclude {
		if len(job.Exclude[i]) == 0 {
			r.fault(at(&job.Exclude[i]), "an empty entry would exclude every variant")
		}
		r.combination(p, job, job.Exclude[i])
	}
	return sound && len(r.faults) == before
}

// combination checks that values name only axes of the job's matrix, and their values.
func (r *reader) combination(p *Project, job *Job, values Map[string]) {
	for i := range values {
		entry := &values[i]
		if _, ok := job.Matrix.Get(entry.Key); !ok {
			r.fault(at(&entry.Key), "axis %q is not in this job's matrix%s", entry.Key, r.suggest(entry.Key, job.Matrix.keys))
		} else if axis, ok := p.Axes.Get(entry.Key); ok {
			r.axisValue(entry.Key, axis, &entry.Value)
		}
	}
}

func (r *reader) axisValue(name string, axis Map[AxisValue], value *string) {
	if _, ok := axis.Get(*value); !ok {
		r.fault(at(value), "axis %q has no value %q%s", name, *value, r.suggest(*value, axis.keys))
	}
}

func (r *reader) variants(p *Project, job *Job) {
	combinations := p.Combinations(job)
	if len(combinations) == 0 {
		r.fault(at(&job.Matrix), "job %q has no variant: its matrix is empty, or only and exclude leave nothing of it", job.Name)
	}
	for _, values := range combinations {
		status := p.StatusPrefix + "/" + VariantName(job, values)
		if p.Requires(status) {
			r.fault(at(&p.Gate.Require), "%s is ci-bot's own status; gate.require is for other systems'", status)
		}
		if strings.EqualFold(status, GateStatus) || len(status) > maxStatusName {
			r.fault(at(&job.Name), "the status %q must differ from the gate's, and have at most %d characters", status, maxStatusName)
			return
		}
	}
}

// jobReferences checks a key under which jobs list other jobs: each must exist, and they must form no cycle. It
// drops repeated names.
func (r *reader) jobReferences(p *Project, key string, listOf func(*Job) *[]string) {
	jobs := map[string]*Job{}
	for i := range p.Jobs {
		jobs[p.Jobs[i].Name] = &p.Jobs[i]
	}
	known := slices.Sorted(maps.Keys(jobs))
	done := map[*Job]bool{}
	var visit func(job *Job, trail []string)
	visit = func(job *Job, trail []string) {
		if done[job] {
			return
		}
		trail = append(trail, job.Name)
		list := listOf(job)
		for i, name := range *list {
			if start := slices.Index(trail, name); start >= 0 {
				r.fault(at(&(*list)[i]), "%s form a cycle: %s -> %s", key, cycle(trail[start:]), name)
			} else if other := jobs[name]; other == nil {
				r.fault(at(&(*list)[i]), "unknown job %q%s", name, r.suggest(name, slices.Values(known)))
			} else {
				visit(other, trail)
			}
		}
		done[job] = true
		listed := map[string]bool{}
		*list = slices.DeleteFunc(slices.Clone(*list), func(name string) (again bool) {
			again, listed[name] = listed[name], true
			return again
		})
	}
	for i := range p.Jobs {
		visit(&p.Jobs[i], nil)
	}
}

// cycle names the jobs of a cycle or, of a long one, those at its ends.
func cycle(jobs []string) string {
	const end = 5
	if len(jobs) > 2*end {
		jobs = slices.Concat(jobs[:end], []string{"..."}, jobs[len(jobs)-end:])
	}
	return strings.Join(jobs, " -> ")
}
