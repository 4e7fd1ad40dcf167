package importer

import (
	"slices"
	"strings"

	"ci-bot/internal/build"
	"ci-bot/internal/config"
	"ci-bot/internal/names"
)

// commonParameters lists, for each placeholder, the parameter names that jobs commonly use for it. They are in
// lower case and without separators, the likeliest first.
var commonParameters = []struct {
	placeholder, standard string
	names                 []string
}{
	{"{sha}", config.ParamHeadSHA, []string{"ghprbactualcommit", "headsha", "commitsha", "gitsha", "gitcommit", "commitid", "commithash",
		"commit", "sha", "sha1", "gitrevision", "revision", "gitreference", "gitref", "ref"}},
	{"{pr}", config.ParamPR, []string{"ghprbpullid", "prnumber", "prid", "prnum", "pullrequestid", "pullrequestnumber", "pullrequest", "pr"}},
	{"{base}", config.ParamBaseRef, []string{"ghprbtargetbranch", "targetbranch", "basebranch"}},
}

var separators = strings.NewReplacer("_", "", "-", "", ".", "", " ", "")

// distinct keeps the first parameter of each name. Jenkins lets a job declare one twice, but a config cannot set it twice.
func distinct(parameters []build.Parameter) (first []build.Parameter) {
	seen := map[string]bool{}
	for _, p := range parameters {
		if !seen[p.Name] {
			first, seen[p.Name] = append(first, p), true
		}
	}
	return first
}

// guess maps the job's own parameters to placeholders by their names, unless the job declares ci-bot's
// standard ones.
func (j *job) guess() {
	for _, u := range commonParameters {
		if slices.ContainsFunc(j.declared.Parameters, func(p build.Parameter) bool { return p.Name == u.standard }) {
			continue
		}
		for _, name := range u.names {
			for _, p := range j.declared.Parameters {
				if !p.Boolean && p.Choices == nil && separators.Replace(strings.ToLower(p.Name)) == name &&
					accepts("repository: o/n, jobs: [{name: j, parameters: {"+quote(p.Name)+": x}}]") {
					j.guesses = append(j.guesses, config.Entry[string]{Key: p.Name, Value: u.placeholder})
				}
			}
		}
	}
}

// axis is a choice parameter, with a value's name for each choice.
type axis struct {
	name, parameter string
	values, choices []string
}

// suggest makes an axis of a choice parameter. Jobs share one only if they offer the same choices.
func (d *draft) suggest(j *job, p build.Parameter) {
	if i := slices.IndexFunc(d.axes, func(a axis) bool { return a.parameter == p.Name && slices.Equal(a.choices, p.Choices) }); i >= 0 {
		j.axes = append(j.axes, d.axes[i])
		return
	}
	a, values := axis{name: names.Fold(safe(p.Name, "choice")), parameter: p.Name, choices: p.Choices}, taken{}
	for _, choice := range p.Choices {
		a.values = append(a.values, values.claim(strings.ToLower(safe(choice, "value"))))
	}
	usable := func() bool {
		return accepts("repository: o/n, axes: {" + quote(a.name) + ": {" + strings.Join(a.entries(), ", ") + "}}, jobs: [{name: j, matrix: {" + a.row() + "}}]")
	}
	if !usable() { // the name may be one that ci-bot keeps for itself
		a.name += "-choice"
	}
	if !usable() || strings.Contains(strings.Join(p.Choices, ""), "{") {
		j.notes = append(j.notes, "The choice parameter "+p.Name+" cannot be an axis, so it keeps its default.")
		return
	}
	a.name = d.axisNames.claim(a.name)
	d.axes, j.axes = append(d.axes, a), append(j.axes, a)
}
