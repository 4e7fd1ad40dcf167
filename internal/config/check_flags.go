package config

import (
	"regexp"
	"slices"
	"strings"
	"unicode"
)

var (
	cmakeNameForm     = regexp.MustCompile(`^[A-Za-z_][\w.+-]*(:[A-Za-z]+)?$`)
	parameterNameForm = regexp.MustCompile(`^[\pL_][\pL\pN_. -]*$`)
	// Jenkins reads these from the request that starts a build, for itself.
	requestFields = []string{"delay", "token", "cause", "json"}
)

// flags checks names and values, and spells CMake's booleans ON and OFF.
func (r *reader) flags(f *Flags) {
	for i := range f.CMake {
		flag := &f.CMake[i]
		if !cmakeNameForm.MatchString(flag.Key) {
			r.fault(at(&flag.Key), "%q is not a CMake variable; write its name alone, without -D", flag.Key)
		}
		if strings.ContainsFunc(flag.Value, unicode.IsSpace) {
			r.fault(at(&flag.Value), "the value of %s holds white space, which would split it in %s", flag.Key, ParamCMakeArgs)
		}
		switch strings.ToLower(flag.Value) {
		case "true", "on":
			flag.Value = "ON"
		case "false", "off":
			flag.Value = "OFF"
		}
	}
	for i := range f.Parameters {
		switch name := &f.Parameters[i].Key; {
		case !parameterNameForm.MatchString(*name):
			r.fault(at(name), "%q is not a parameter's name", *name)
		case *name == ParamRun || *name == ParamVariant:
			r.fault(at(name), "ci-bot sets %s itself", *name)
		case *name == ParamHeadSHA && !strings.Contains(f.Parameters[i].Value, "{sha}"):
			r.fault(at(name), "%s tells the job which commit to build, so it must hold {sha}", *name)
		case slices.Contains(requestFields, *name):
			r.fault(at(name), "Jenkins keeps the name %q for itself when a build is started; rename the parameter", *name)
		}
	}
}

// destination checks where a job's builds go and what they are told.
func (r *reader) destination(p *Project, job *Job) {
	r.path(p, job)

	layers := []*Flags{&p.Flags, &job.Flags}
	for _, row := range job.Matrix {
		axis, _ := p.Axes.Get(row.Key)
		for i := range axis {
			if slices.Contains(row.Value, axis[i].Key) {
				layers = append(layers, &axis[i].Value.Flags)
			}
		}
	}
	hasCMake := slices.ContainsFunc(layers, func(f *Flags) bool { return len(f.CMake) > 0 })
	for _, flags := range layers {
		for i := range flags.Parameters {
			parameter := &flags.Parameters[i]
			r.parameterPlaceholders(p, job, &parameter.Value)
			if hasCMake && parameter.Key == ParamCMakeArgs {
				r.fault(at(&parameter.Key), "%s would replace the cmake flags of job %q; use one or the other", ParamCMakeArgs, job.Name)
			}
		}
	}
}

func (r *reader) path(p *Project, job *Job) {
	path := &job.Jenkins.Path
	if *path == "" {
		path = &p.Jenkins.Path
	}
	job.Jenkins.Path = strings.Trim(*path, "/")
	parts := strings.Split(job.Jenkins.Path, "/")
	switch {
	case job.Jenkins.Path == "":
		r.fault(at(path, &p.Jenkins, &p.Spec, p), `spec.jenkins.path is required, such as "folder/{job}"`)
		return
	case slices.ContainsFunc(parts, func(part string) bool { return strings.Trim(part, ".") == "" }):
		r.fault(at(path), `write the path as the job's full name, such as "folder/{job}", not as a URL`)
		return
	}
	r.placeholders(p, job, path)
	if !IsMultibranch(job.Jenkins.Path) {
		return
	}
	if len(parts) < 2 || parts[len(parts)-1] != "{ref}" {
		r.fault(at(path), `a multibranch path is the project's name and then "/{ref}"`)
	}
	for i := 0; &p.Jobs[i] != job; i++ {
		if other := &p.Jobs[i]; other.Jenkins.Path == job.Jenkins.Path && !strings.Contains(*path, "{job}") {
			r.fault(at(path), "jobs %q and %q would share one multibranch job; put {job} in the path", other.Name, job.Name)
			break
		}
	}
	for _, axis := range job.Matrix.Keys() {
		if !strings.Contains(*path, "{"+axis+"}") {
			r.fault(at(path), "job %q is multibranch, and a new pull request's job has no parameters, so its path must hold {%s}", job.Name, axis)
		}
	}
}

// template holds those of a text's placeholders that not every job can fill.
type template struct{ axes, buildNumbers []string }

// checkTemplate checks that the job can fill each placeholder in a text, but for the build numbers, which it returns.
// Many jobs may share the text, so it is parsed only once.
func (r *reader) checkTemplate(p *Project, job *Job, text *string) (buildNumbers []string) {
	found, read := r.templates[text]
	if !read {
		known := slices.Concat(placeholders, job.Matrix.Keys())
		seen := map[string]bool{}
		for _, match := range placeholderForm.FindAllStringSubmatch(*text, -1) {
			name := match[2]
			// "${NAME}" is left for the build to expand.
			if match[1] == "$" || seen[name] || slices.Contains(placeholders, name) {
				continue
			}
			seen[name] = true
			if _, isAxis := p.Axes.Get(name); isAxis {
				found.axes = append(found.axes, name)
			} else if isBuildNumber(name) {
				found.buildNumbers = append(found.buildNumbers, name)
			} else if !slices.Contains(known, name) {
				r.fault(at(text), "unknown placeholder {%s}%s", name, r.suggest(name, slices.Values(append(known, PreviousPlaceholder))))
			}
		}
		r.templates[text] = found
	}
	for _, axis := range found.axes {
		if _, ok := job.Matrix.Get(axis); !ok {
			r.fault(at(text), "job %q has no axis %q in its matrix to fill {%s}", job.Name, axis, axis)
		}
	}
	return found.buildNumbers
}
