package examine

import (
	"context"
	"io"
	"slices"
	"strings"

	"ci-bot/internal/call"
	"ci-bot/internal/ci"
	"ci-bot/internal/config"
	"ci-bot/internal/diagnose"
	"ci-bot/internal/jenkins"
	"ci-bot/internal/matrix"
	"ci-bot/internal/store"
)

// This file holds the two things that a retry for flakes needs: whether a build's failures are all known flakes, and
// whether those tests then ran and passed.

// areKnownFlakes looks a failed build's failures up in the history, if the project would retry it for flakes.
func (e *Examiner) areKnownFlakes(ctx context.Context, project *matrix.Project, c *store.RunToExamine, report *ci.Report) (bool, error) {
	if c.Run.Examining != ci.OfLog || !project.Failures.RetriesOn(config.RetryFlaky) {
		return false, nil
	}
	r := c.Run
	r.Report = report
	evidence, err := e.store.Evidence(ctx, c.State.Subject, &r)
	return err == nil && c.State.AllFlaky(&r, evidence), err
}

// retested returns those of the tests that a retry must pass which its build, or the child that had them, did pass.
func (e *Examiner) retested(ctx context.Context, r *ci.Run) (passed []ci.PlacedTest, err error) {
	// places holds the tests' names by their job and configuration, which are empty for the run's own build.
	places := map[jenkins.BuildID][]string{}
	for _, test := range r.MustRetest() {
		place := jenkins.BuildID{Job: strings.ToLower(test.Job), Configuration: test.Configuration}
		places[place] = append(places[place], test.Name)
	}
	builds := map[jenkins.BuildID][]jenkins.BuildID{{}: {buildOf(r)}}
	if slices.ContainsFunc(r.MustRetest(), func(test ci.PlacedTest) bool { return test.Job != "" }) {
		if err := e.findDescendants(ctx, buildOf(r), builds); err != nil {
			return nil, err
		}
	}
	results := map[jenkins.BuildID]map[string]bool{}
	for place, names := range places {
		results[place] = map[string]bool{}
		for _, id := range builds[place] {
			if err := e.addResults(ctx, id, names, results[place]); err != nil {
				return nil, err
			}
		}
	}
	return slices.DeleteFunc(slices.Clone(r.MustRetest()), func(test ci.PlacedTest) bool {
		return !results[jenkins.BuildID{Job: strings.ToLower(test.Job), Configuration: test.Configuration}][test.Name]
	}), nil
}

// findDescendants adds the builds that one has started, by their job and configuration. It keeps to the limits within
// which a failure is followed.
func (e *Examiner) findDescendants(ctx context.Context, root jenkins.BuildID, builds map[jenkins.BuildID][]jenkins.BuildID) error {
	first, err := e.jenkins.Details(ctx, root)
	if err != nil {
		return err
	}
	x, parents := &explainer{jenkins: e.jenkins}, []jenkins.Details{first}
	for range maxChildDepth {
		var children []jenkins.Details
		for _, parent := range parents {
			started, err := x.startedBy(ctx, parent)
			if err != nil {
				return err
			}
			children = append(children, started...)
		}
		for _, child := range children {
			place := jenkins.BuildID{Job: strings.ToLower(child.ID.Job), Configuration: child.ID.Configuration}
			builds[place] = append(builds[place], child.ID)
		}
		parents = children
	}
	return nil
}

// startedBy lists a matrix build's runs, and the children that a build's log names, however they ended.
func (x *explainer) startedBy(ctx context.Context, parent jenkins.Details) (children []jenkins.Details, err error) {
	if x.lookups == maxLookups {
		return nil, nil
	}
	var candidates []jenkins.BuildID
	for _, run := range parent.Runs {
		candidates = append(candidates, run.ID)
	}
	finding, err := x.readLog(ctx, parent.ID)
	if err != nil && !call.Is(err, call.Missing) {
		return nil, err
	}
	for _, child := range finding.Children {
		candidates = append(candidates, jenkins.BuildID{Job: child.Job, Number: child.Number})
	}
	for _, id := range candidates[:min(len(candidates), maxLookups-x.lookups)] {
		x.lookups++
		child, err := x.lookUp(ctx, id, parent)
		if err != nil && !call.Is(err, call.Missing) {
			return nil, err
		} else if err == nil && child.StartedBy(parent) && inFolderOf(parent.ID.Job, child.ID.Job) {
			children = append(children, child)
		}
	}
	return children, nil
}

// addResults notes whether each of the named tests passed in a build. It goes by the JUnit report, and by the log for
// those that the report does not have. A test that failed or was skipped even once has not passed.
func (e *Examiner) addResults(ctx context.Context, id jenkins.BuildID, names []string, passed map[string]bool) error {
	unreported := slices.Clone(names)
	note := func(name string, ok bool) {
		before, seen := passed[name]
		passed[name] = ok && (before || !seen)
	}
	err := e.jenkins.TestResults(ctx, id, func(test jenkins.TestCase) {
		if name := diagnose.TestName(test.Name); slices.Contains(names, name) {
			note(name, test.Status == jenkins.TestPassed)
			unreported = slices.DeleteFunc(unreported, func(other string) bool { return other == name })
		}
	})
	if err != nil && !call.Is(err, call.Missing) {
		return err
	} else if len(unreported) == 0 {
		return nil
	}
	log, err := e.jenkins.Log(ctx, id)
	if err != nil {
		return err
	}
	inLog, err := diagnose.PassedTests(io.LimitReader(log, maxLog), unreported)
	_ = log.Close() // it was only read
	for _, name := range inLog {
		note(name, true)
	}
	return err
}
