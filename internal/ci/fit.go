package ci

import (
	"fmt"
	"slices"
	"strings"

	"ci-bot/internal/build"
	"ci-bot/internal/config"
	"ci-bot/internal/matrix"
)

// quietPeriod is the query parameter with which every request for a build tells Jenkins to start at once.
const quietPeriod = "delay"

// Unfit says why the job would build something other than the variant. Jenkins
// drops an undeclared parameter in silence, and would then pass the wrong build.
func Unfit(project *matrix.Project, v *matrix.Variant, job build.Job, offered map[string]string) string {
	var declared []string
	for _, p := range job.Parameters {
		value, ok := offered[p.Name]
		switch {
		case p.Name == quietPeriod && !ok:
			return "Rename the parameter " + p.Name + ": Jenkins would give it the quiet period in place of its default"
		case p.Takes(value) || !ok:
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
	getsCommit := slices.ContainsFunc(carriers, func(name string) bool { return isDeclared(name) || slices.Contains(missing, name) })
	if !getsCommit && !v.Multibranch() {
		missing = append(missing, config.ParamHeadSHA)
	}
	if project.Twin(v, slices.Concat(declared, missing)) != nil {
		missing = append(missing, config.ParamVariant)
	}
	if len(missing) > 0 && v.Multibranch() && job.NextBuild <= 1 {
		return "Declare " + strings.Join(missing, ", ") + " in the Jenkinsfile and build once in Jenkins: a new job has no parameters"
	}
	return declare(missing)
}

// declare asks for the parameters that a job lacks. It returns "" if there are none.
func declare(missing []string) string {
	switch len(missing) {
	case 0:
		return ""
	case 1:
		return "Declare the parameter " + missing[0]
	}
	return "Declare the parameters " + strings.Join(missing, ", ")
}
