package examine

import (
	"context"
	"fmt"
	"slices"

	"ci-bot/internal/call"
	"ci-bot/internal/config"
	"ci-bot/internal/jenkins"
)

// sourceOf finds the build or the matrix run that should have archived a rule's file. If there is not exactly one, it
// says so as a problem.
func (e *Examiner) sourceOf(ctx context.Context, c *check, rule config.Artifact) (id jenkins.BuildID, problem string, err error) {
	if id = buildOf(&c.Run); rule.Child == "" && rule.Configuration == "" {
		return id, "", nil
	}
	source, err := e.jenkins.Details(ctx, id)
	if call.Is(err, call.Missing) {
		return id, "", e.explainMissingBuild(ctx, &c.Run)
	} else if err != nil {
		return id, "", err
	}
	target := c.State.TargetOf(&c.Run)
	if rule.Child != "" {
		if source, problem, err = e.onlyChild(ctx, source, target.Job(rule.Child)); problem != "" || err != nil {
			return id, problem, err
		}
	}
	if rule.Configuration == "" {
		return source.ID, "", nil
	}
	wanted := config.AxisValues(target.Fill(rule.Configuration))
	for _, run := range source.Runs {
		if slices.Equal(config.AxisValues(run.ID.Configuration), wanted) {
			return run.ID, "", nil
		}
	}
	return id, "the build ran no such configuration", nil
}

// onlyChild finds the one build of a job that parent started and that did not fail.
func (e *Examiner) onlyChild(ctx context.Context, parent jenkins.Details, job string) (child jenkins.Details, problem string, err error) {
	children, err := e.jenkins.ChildrenIn(ctx, job, parent)
	if call.Is(err, call.Missing) {
		return child, "Jenkins has no such job, or ci-bot's user may not read it", nil
	} else if err != nil {
		return child, "", err
	}
	if slices.ContainsFunc(children, func(d jenkins.Details) bool { return d.Result == "" }) {
		return child, "", &call.Failure{Cause: call.NotDone, Reason: "The child build of " + job + " has not ended"}
	}
	children = slices.DeleteFunc(children, func(d jenkins.Details) bool { return d.Result != "SUCCESS" && d.Result != "UNSTABLE" })
	switch len(children) {
	case 0:
		return child, "the build started no build of that job that succeeded, among the job's latest 100", nil
	case 1:
		child, err = e.jenkins.Details(ctx, children[0].ID)
		return child, "", err
	}
	return child, fmt.Sprintf("the build started %d builds of that job, and a rule can check only one", len(children)), nil
}
