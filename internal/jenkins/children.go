package jenkins

import (
	"context"
	"net/url"
	"slices"
	"strings"
	"time"

	"ci-bot/internal/call"
)

// Details is where a build ran, and how it is related to other builds.
type Details struct {
	ID        BuildID
	StartedAt time.Time
	Result    string // empty until it has finished
	Pipeline  bool
	// Agent is empty for a pipeline, which can use many, and for the built-in node.
	Agent string
	// Runs holds a matrix build's own runs, each with only its ID and Result.
	Runs []Details
	// StoppedByParent says that the build step which started the build aborted it, as failFast does.
	StoppedByParent bool

	causes []cause
}

// Failed reports whether the build has ended badly for a reason of its own.
func (d Details) Failed() bool {
	return d.Result != "" && d.Result != "SUCCESS" && d.Result != "NOT_BUILT" && !d.StoppedByParent
}

// StartedBy reports whether Jenkins records parent as a cause of the build. The times are compared too, since a job
// that is created again uses its numbers again. A rebuild does not count: it keeps the causes of the build that it
// repeats, but may have other parameters.
func (d Details) StartedBy(parent Details) bool {
	namesParent := func(c cause) bool {
		return c.UpstreamBuild == parent.ID.Number && strings.EqualFold(c.UpstreamProject, parent.ID.fullName())
	}
	repeats := func(c cause) bool { return c.is(replayCauses...) }
	return !d.StartedAt.Before(parent.StartedAt) && slices.ContainsFunc(d.causes, namesParent) && !slices.ContainsFunc(d.causes, repeats)
}

const detailsTree = "number,url,building,inProgress,result,timestamp,builtOn,actions[causes[upstreamProject,upstreamBuild]]"

type detailsJSON struct {
	buildJSON
	Class   string        `json:"_class"`
	BuiltOn string        `json:"builtOn"`
	Runs    []detailsJSON `json:"runs"`
}

func (b detailsJSON) convert(job, configuration string) Details {
	d := Details{ID: BuildID{job, b.Number, configuration}, StartedAt: time.UnixMilli(b.Timestamp).UTC(),
		Pipeline: strings.HasSuffix(b.Class, ".WorkflowRun"), Agent: b.BuiltOn, causes: causesOf(b.Actions)}
	if b.finished() {
		d.Result = b.Result
	}
	d.StoppedByParent = slices.ContainsFunc(b.Actions, func(a action) bool {
		return slices.ContainsFunc(a.Causes, func(c cause) bool { return c.is("BuildTriggerCancelledCause") })
	})
	for _, run := range b.Runs {
		// For a configuration that this build did not run, Jenkins lists an earlier build's run.
		if name := configurationOf(run.URL); run.Number == b.Number && name != "" {
			d.Runs = append(d.Runs, run.convert(job, name))
		}
	}
	return d
}

// Details reads one build, or one run of a matrix build.
func (c *Client) Details(ctx context.Context, id BuildID) (Details, error) {
	var b detailsJSON
	err := c.get(ctx, id.path(), detailsTree+",runs[number,url,building,inProgress,result]", id.String(), &b)
	return b.convert(id.Job, id.Configuration), err
}

// ChildrenIn lists the builds of a job that parent started, among the job's latest hundred. They are without their Runs.
// One that is still queued has no number and no result. The queue is read first, so that a child that starts meanwhile
// is seen twice, rather than never.
func (c *Client) ChildrenIn(ctx context.Context, job string, parent Details) ([]Details, error) {
	children, err := c.queuedChildrenIn(ctx, job, parent)
	if err != nil {
		return nil, err
	}
	var j struct {
		Builds []detailsJSON `json:"builds"`
	}
	err = c.get(ctx, jobPath(job), "builds["+detailsTree+"]", describeJob(job), &j)
	for _, b := range j.Builds {
		if d := b.convert(job, ""); d.StartedBy(parent) {
			children = append(children, d)
		}
	}
	return children, err
}

// queuedChildrenIn waits for a listing of the whole queue only if the job has something in it.
func (c *Client) queuedChildrenIn(ctx context.Context, job string, parent Details) (children []Details, err error) {
	var j struct {
		InQueue bool `json:"inQueue"`
	}
	if err := c.get(ctx, jobPath(job), "inQueue", describeJob(job), &j); err != nil || !j.InQueue {
		return nil, err
	}
	items, err := c.itemsOf(ctx, job)
	for _, i := range items {
		if d := (Details{ID: BuildID{Job: job}, StartedAt: time.UnixMilli(i.Since).UTC(), causes: causesOf(i.Actions)}); d.StartedBy(parent) {
			children = append(children, d)
		}
	}
	return children, err
}

// JobByDisplayName returns the path of the job that a log calls by this name: the display names of its folders and its
// own, joined by slashes. The error is call.Missing unless there is exactly one such job.
func (c *Client) JobByDisplayName(ctx context.Context, name string) (string, error) {
	var path []string
	for address, rest := "/", name+"/"; rest != ""; address = jobPath(strings.Join(path, "/")) {
		type entry struct {
			Name        string `json:"name"`
			DisplayName string `json:"displayName"`
		}
		var folder struct {
			Jobs []entry `json:"jobs"`
		}
		if err := c.get(ctx, address, "jobs[name,displayName]", "a folder", &folder); err != nil {
			return "", err
		}
		// A display name can itself hold a slash, as a branch's does.
		matches := slices.DeleteFunc(folder.Jobs, func(j entry) bool { return !strings.HasPrefix(rest, j.DisplayName+"/") })
		if len(matches) != 1 {
			return "", &call.Failure{Cause: call.Missing, Reason: "No job has the name that the log gives"}
		}
		path, rest = append(path, matches[0].Name), rest[len(matches[0].DisplayName)+1:]
	}
	return strings.Join(path, "/"), nil
}

// FailedStages names a pipeline's stages that did not pass, the likeliest cause first. Those that were skipped
// after a failure can be among them. The error is call.Missing if Jenkins lacks the Pipeline: REST API plugin.
func (c *Client) FailedStages(ctx context.Context, id BuildID) (names []string, err error) {
	var run struct {
		Stages []struct {
			Name   string `json:"name"`
			Status string `json:"status"`
		} `json:"stages"`
	}
	err = c.getJSON(ctx, request{folder: id.path(), leaf: "wfapi/describe", limit: maxJob}, "the stages", &run)
	// A stage that failed comes before one that is only unstable, or that was aborted because of the failure.
	for _, status := range []string{"FAILED", "UNSTABLE", "ABORTED"} {
		for _, stage := range run.Stages {
			if stage.Status == status {
				names = append(names, stage.Name)
			}
		}
	}
	return names, err
}

// configurationOf reads the configuration's name from the address of a matrix run, which ends in
// "/job/NAME/CONFIGURATION/NUMBER/" or in "/job/NAME/NUMBER/CONFIGURATION/".
func configurationOf(address string) string {
	parts := strings.Split(strings.TrimSuffix(address, "/"), "/")
	for _, part := range parts[max(len(parts)-2, 0):] {
		// A project without axes has the one configuration "default".
		if name, err := url.PathUnescape(part); err == nil && (strings.Contains(name, "=") || name == "default") {
			return name
		}
	}
	return ""
}
