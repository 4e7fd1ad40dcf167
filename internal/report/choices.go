package report

import (
	"slices"
	"strings"

	"ci-bot/internal/authz"
	"ci-bot/internal/config"
)

// choices is the paragraph of the help that lists the values of each axis which some job has.
func (w Writer) choices() string {
	values := map[string][]string{}
	var example string
	for _, v := range w.Project.Variants {
		for _, chosen := range v.Values {
			if !slices.Contains(values[chosen.Key], chosen.Value) {
				values[chosen.Key] = append(values[chosen.Key], chosen.Value)
			}
			if example == "" || v.Job.Trigger != config.TriggerManual {
				example = code(v.Name)
			}
		}
	}
	var axes []string
	for _, axis := range w.Project.Axes.Keys() {
		if values[axis] != nil && len(axes) < 10 {
			axes = append(axes, code(axis)+" is one of "+joinAtMost(each(values[axis], code), 20))
		}
	}
	if axes == nil {
		return ""
	}
	return "\n\n**Choices:** " + strings.Join(axes, "; ") + ". They follow a job's name, as in " + example + "."
}

// whatRunStarts says in the help what a run command with no list does.
func (w Writer) whatRunStarts() string {
	if slices.ContainsFunc(w.Project.Jobs, func(job config.Job) bool { return job.Trigger == config.TriggerManual }) {
		return "start all but the jobs that run only when named"
	}
	return "start everything"
}

// restrictions is the paragraphs of the help that say which jobs must be named, and which an author may not start.
func (w Writer) restrictions() (text string) {
	var manual, restricted []string
	for i := range w.Project.Jobs {
		if job := &w.Project.Jobs[i]; job.Trigger == config.TriggerManual {
			manual = append(manual, code(job.Name))
		}
	}
	if manual != nil {
		text = "\n\n**Only when named:** " + joinAtMost(manual, 20)
	}
	for _, v := range w.Project.Variants {
		if authz.NeededFor(v.Job) > authz.Author {
			restricted = append(restricted, v.Name)
		}
	}
	for _, names := range w.byRole(restricted) {
		jobs := slices.Compact(each(names, func(name string) string { return code(w.Project.Variant(name).Job.Name) }))
		text += "\n\n**Only for " + w.roleFor(names...).String() + "s:** " + joinAtMost(jobs, 20)
	}
	return text
}
