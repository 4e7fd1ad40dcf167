package matrix

import (
	"maps"
	"slices"
	"strings"

	"ci-bot/internal/config"
)

// Target holds the values of the placeholders that depend on the subject.
type Target struct {
	Ref, PR, SHA, Base, BaseSHA string
	// BuildNumbers holds the values of {needs.JOB} and {previous}, by placeholder. One that it lacks is left standing.
	BuildNumbers map[string]string
}

// Unfilled is the target that leaves each placeholder standing, for showing a
// variant without a subject.
var Unfilled = Target{Ref: "{ref}", PR: "{pr}", SHA: "{sha}", Base: "{base}", BaseSHA: "{baseSha}"}

func (t Target) values(encode func(string) string) map[string]string {
	values := map[string]string{
		"ref": encode(t.Ref), "pr": encode(t.PR), "sha": encode(t.SHA),
		"base": encode(t.Base), "baseSha": encode(t.BaseSHA),
	}
	maps.Copy(values, t.BuildNumbers)
	return values
}

// jobName spells a branch as Jenkins names its job, which keeps it one part of a path.
var jobName = strings.NewReplacer("%", "%25", "/", "%2F", "?", "%3F", "#", "%23", "[", "%5B", "]", "%5D", `\`, "%5C")

// Path is the full name of the Jenkins job that builds the variant for t.
func (v *Variant) Path(t Target) string { return t.Job(v.path) }

// Job gives the subject's placeholders in a Jenkins job's full name their values.
func (t Target) Job(template string) string { return config.Fill(template, t.values(jobName.Replace)) }

// PathNeedsCommit reports whether Path depends on more than the subject's number or name.
func (v *Variant) PathNeedsCommit() bool {
	return strings.Contains(v.path, "{sha}") || strings.Contains(v.path, "{base")
}

// Fill gives the subject's placeholders in a template their values.
func (t Target) Fill(template string) string {
	return config.Fill(template, t.values(func(s string) string { return s }))
}

// Parameters returns every parameter that ci-bot can send for t, except the run's id.
func (v *Variant) Parameters(t Target) map[string]string {
	parameters := maps.Clone(v.parameters)
	for name, template := range parameters {
		parameters[name] = t.Fill(template)
	}
	return parameters
}

// Offers reports whether a job that declares this parameter is sent it.
func (v *Variant) Offers(name string) bool {
	_, ok := v.parameters[name]
	return ok
}

// CommitParameters lists the parameters that carry the commit.
func (v *Variant) CommitParameters() []string {
	var carriers []string
	for name, template := range v.parameters {
		if strings.Contains(template, "{sha}") {
			carriers = append(carriers, name)
		}
	}
	slices.Sort(carriers)
	return carriers
}

// PlacesOf names the parts of the variant's config that hold a placeholder, such as "{pr}". The parameters that
// ci-bot adds by itself are not among them.
func (v *Variant) PlacesOf(placeholder string) (places []string) {
	if strings.Contains(v.path, placeholder) {
		places = append(places, "jenkins.path")
	}
	for _, name := range v.required {
		if strings.Contains(v.parameters[name], placeholder) {
			places = append(places, "the parameter "+name)
		}
	}
	for _, rule := range v.Artifacts {
		if strings.Contains(rule.Name(), placeholder) {
			places = append(places, "the artifact "+rule.Name())
		}
	}
	return places
}

// Twin returns another variant that would get the very same build from a job
// that declares only these parameters, or nil.
func (p *Project) Twin(v *Variant, declared []string) *Variant {
	for _, other := range p.Variants {
		if other != v && other.path == v.path && !slices.ContainsFunc(declared, func(name string) bool {
			return other.parameters[name] != v.parameters[name]
		}) {
			return other
		}
	}
	return nil
}

// MaySet reports whether any request to a Jenkins job may set a parameter, for a variant or for a companion.
func (p *Project) MaySet(parameter, job string, t Target) bool {
	return slices.ContainsFunc(p.Companions, func(c config.Entry[string]) bool { return c.Value == parameter }) ||
		slices.ContainsFunc(p.Variants, func(v *Variant) bool { return v.Offers(parameter) && v.Path(t) == job })
}
