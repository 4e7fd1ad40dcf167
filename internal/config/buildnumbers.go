package config

import (
	"slices"
	"strings"
)

// The placeholders whose values are the numbers of other builds. Only parameters take them, and an axis of the same
// name comes first.
const (
	PreviousPlaceholder = "previous"
	NeedsPrefix         = "needs." // a job's name follows
)

func isBuildNumber(placeholder string) bool {
	return placeholder == PreviousPlaceholder || strings.HasPrefix(placeholder, NeedsPrefix)
}

// BuildNumbersIn lists the placeholders for build numbers in a template. "${NAME}" is none: it is left for the
// build to expand.
func BuildNumbersIn(template string) (names []string) {
	for _, match := range placeholderForm.FindAllStringSubmatch(template, -1) {
		if match[1] == "" && isBuildNumber(match[2]) {
			names = append(names, match[2])
		}
	}
	return names
}

// placeholders checks a text that is no parameter's value, and so can hold no build number.
func (r *reader) placeholders(p *Project, job *Job, text *string) {
	for _, name := range r.checkTemplate(p, job, text) {
		r.fault(at(text), "{%s} can stand only in a parameter's value", name)
	}
}

// parameterPlaceholders checks a parameter's value.
func (r *reader) parameterPlaceholders(p *Project, job *Job, text *string) {
	for _, name := range r.checkTemplate(p, job, text) {
		if needed, ok := strings.CutPrefix(name, NeedsPrefix); ok && !slices.Contains(job.Needs, needed) {
			r.fault(at(text), "job %q does not list %q under needs, so it cannot fill {%s}%s", job.Name, needed, name, r.suggest(needed, slices.Values(job.Needs)))
		}
	}
}
