package config

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
)

// Options says what a comment may set for a trial, and who may ask for one.
type Options struct {
	Who string `yaml:"who" enum:"author,triager,committer,admin"`
	// CMake holds names of flags, or patterns of them with * and ?.
	CMake []string `yaml:"cmake"`
	// Parameters maps a comment's name for a Jenkins parameter to that parameter.
	Parameters Map[string] `yaml:"parameters"`
}

// Any reports whether a comment may set anything.
func (o Options) Any() bool { return len(o.CMake)+len(o.Parameters) > 0 }

// AllowsFlag reports whether a comment may set the CMake flag of this name.
func (o Options) AllowsFlag(name string) bool { return matches(o.CMake, name) }

// Parameter returns the Jenkins parameter that a comment calls by this name, in any letter case.
func (o Options) Parameter(name string) (parameter string, ok bool) {
	for _, entry := range o.Parameters {
		if strings.EqualFold(entry.Key, name) {
			return entry.Value, true
		}
	}
	return "", false
}

// OptionsOf returns the project's options together with a job's own. Where both say something, the job's count.
func (s *Spec) OptionsOf(job *Job) Options {
	all := Options{
		Who:        cmp.Or(job.Options.Who, s.Options.Who, "committer"),
		CMake:      slices.Concat(s.Options.CMake, job.Options.CMake),
		Parameters: slices.Clone(job.Options.Parameters),
	}
	for _, entry := range s.Options.Parameters {
		if _, ofJob := job.Options.Parameter(entry.Key); !ofJob {
			all.Parameters = append(all.Parameters, entry)
		}
	}
	return all
}

// JobsWithOptions lists the jobs that can have trials.
func (s *Spec) JobsWithOptions() (jobs []*Job) {
	for i := range s.Jobs {
		if job := &s.Jobs[i]; s.Options.Any() || job.Options.Any() {
			jobs = append(jobs, job)
		}
	}
	return jobs
}

var (
	flagPatternForm = regexp.MustCompile(`^[\w*?]+$`)
	optionNameForm  = regexp.MustCompile(`^[A-Za-z][\w.-]*$`)
)

// options checks the options of the project and of each job.
func (r *reader) options(p *Project, reserved map[string]bool) {
	r.optionsBlock(&p.Options, reserved)
	for i := range p.Jobs {
		r.optionsBlock(&p.Jobs[i].Options, reserved)
	}
}

func (r *reader) optionsBlock(o *Options, reserved map[string]bool) {
	for i, pattern := range o.CMake {
		if !flagPatternForm.MatchString(pattern) {
			r.fault(at(&o.CMake[i]), "%q is not a flag's name or a pattern; write letters, digits, _, * and ?, without -D", pattern)
		}
	}
	seen := map[string]bool{}
	for i := range o.Parameters {
		entry := &o.Parameters[i]
		switch {
		case !optionNameForm.MatchString(entry.Key):
			r.fault(at(&entry.Key), "option %q: a name starts with a letter, and has only letters, digits and . _ -", entry.Key)
		case seen[strings.ToLower(entry.Key)]:
			r.fault(at(&entry.Key), "option %q is listed twice: letter case does not tell names apart", entry.Key)
		}
		seen[strings.ToLower(entry.Key)] = true
		r.freeParameter(&entry.Value, reserved, "an option")
	}
}

// freeParameter checks the name of a parameter whose value is chosen by a comment.
func (r *reader) freeParameter(name *string, reserved map[string]bool, setter string) {
	switch {
	case !parameterNameForm.MatchString(*name):
		r.fault(at(name), "%q is not a parameter's name", *name)
	case slices.Contains(requestFields, *name):
		r.fault(at(name), "Jenkins keeps the name %q for itself when a build is started; rename the parameter", *name)
	case reserved[strings.ToUpper(*name)]:
		r.fault(at(name), "ci-bot sets %s itself, so %s cannot", *name, setter)
	}
}

// reservedParameters holds the parameters that tell a job what to build: the standard ones, those of the axes, and
// those that the config fills from a placeholder. They are in upper case, as a build's environment ignores case.
func (p *Project) reservedParameters() map[string]bool {
	reserved := map[string]bool{}
	for _, name := range standardParameters {
		reserved[name] = true
	}
	layers := []Flags{p.Flags}
	for _, axis := range p.Axes {
		reserved[AxisParameter(axis.Key)] = true
		for _, value := range axis.Value {
			layers = append(layers, value.Value.Flags)
		}
	}
	for i := range p.Jobs {
		layers = append(layers, p.Jobs[i].Flags)
	}
	for _, layer := range layers {
		for _, parameter := range layer.Parameters {
			if placeholderForm.MatchString(parameter.Value) {
				reserved[strings.ToUpper(parameter.Key)] = true
			}
		}
	}
	return reserved
}
