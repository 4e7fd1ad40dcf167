package jenkins

import (
	"context"
	"slices"
	"strings"
)

// The parameter types of plugins that are known to change or refuse a value.
const (
	ExtendedChoice = "ExtendedChoiceParameterDefinition"
	GitParameter   = "GitParameterDefinition"
)

// FilteringParameter is a parameter whose type may change or refuse a value.
type FilteringParameter struct {
	Name string
	Type string // the simple name of its class
}

// predictableTypes pass any value on, or have rules that ci-bot checks before it asks for a build.
var predictableTypes = []string{
	"hudson.model.StringParameterDefinition", "hudson.model.TextParameterDefinition", "hudson.model.PasswordParameterDefinition",
	"hudson.model.BooleanParameterDefinition", "hudson.model.ChoiceParameterDefinition",
}

// ownTypes are the types of Jenkins's own, as a definition's "type" names them.
var ownTypes = []string{
	"StringParameterDefinition", "TextParameterDefinition", "BooleanParameterDefinition", "ChoiceParameterDefinition",
	"PasswordParameterDefinition", "FileParameterDefinition", "RunParameterDefinition",
}

// FilteringParameters lists a job's parameters whose type is not known to pass
// a value on as it is. It asks for no default value, which could run a script.
func (c *Client) FilteringParameters(ctx context.Context, path string) (filtering []FilteringParameter, err error) {
	var j job
	if err := c.get(ctx, jobPath(path), "property[parameterDefinitions[name,type]]", describeJob(path), &j); err != nil {
		return nil, err
	}
	for _, d := range j.definitions() {
		switch {
		case slices.Contains(predictableTypes, d.Class):
		case strings.HasPrefix(d.Class, "org.biouno.unochoice."): // Active Choices takes any value, listed or not
		case simpleName(d.Class) == ExtendedChoice && (d.Type == "PT_TEXTBOX" || d.Type == "PT_HIDDEN"): // these have no list
		default:
			filtering = append(filtering, FilteringParameter{d.Name, simpleName(d.Class)})
		}
	}
	return filtering, nil
}
