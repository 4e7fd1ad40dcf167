package report

import (
	"slices"

	"ci-bot/internal/build"
	"ci-bot/internal/ci"
	"ci-bot/internal/config"
)

// branchReply words the reply to a run command for a branch. It claims no more than that the head has been asked.
func (w Writer) branchReply(a ci.Answer, s ci.State) []string {
	var asked []string
	for _, item := range a.Items {
		if item.Effect == ci.PassedOn {
			asked = append(asked, item.Variant)
		}
	}
	if a.On.Failed {
		asked = append(asked, "whatever has not passed there")
	}
	if asked == nil && a.WhyNot() == ci.NoMatch {
		return []string{w.unknown(a)}
	} else if asked == nil {
		return w.withUnknown(a, "Nothing was started on "+code(a.On.Name)+".")
	}
	text := "Asked for on " + code(a.On.Name) + " at " + build.Short(a.On.Commit) + " : [" + joinAtMost(asked, maxListed) + "]. That commit's statuses show what comes of it"
	if page := w.page(ci.Branch(s.Subject.Repository, a.On.Name, a.On.Commit)); page != "" {
		text += ", as does [the dashboard](<" + page + ">)"
	}
	return w.withUnknown(a, text+".")
}

// branchUsage returns the help's row for building a branch, if the project builds any.
func (w Writer) branchUsage() (rows [][2]string) {
	if branches := w.branchesOnRequest(); branches != "" {
		rows = append(rows, [2]string{"run ci [" + w.Project.Jobs[0].Name + "] on BRANCH", "build the tip of " + branches + " (committers)"})
	}
	return rows
}

// whyNotOn says why a run command cannot be for a branch, and names those that it can be for.
func (w Writer) whyNotOn(branch string) string {
	why := "this project builds no branch on request"
	if branches := w.branchesOnRequest(); branches != "" {
		why = "the branches that can be built are " + branches
	}
	return code("on "+branch) + " cannot be obeyed, as " + why + "."
}

// branchesOnRequest lists the config's branches that a command can build, or returns "" if there are none.
func (w Writer) branchesOnRequest() string {
	return joinAtMost(each(slices.DeleteFunc(slices.Clone(w.Project.Branches), config.IsQueueBranch), code), 5)
}
