package jenkins

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"ci-bot/internal/build"
	"ci-bot/internal/call"
)

const (
	// surveyedBuilds is how many of a job's latest builds a survey reads.
	surveyedBuilds = 50
	// listedBuilds is the most that a job lists as its "builds". Asking for "allBuilds" would make Jenkins
	// load the job's whole history from disk, whatever the range.
	listedBuilds = 100
)

func describeJob(job string) string { return "Jenkins job " + job }

// Job reads what a job declares.
func (c *Client) Job(ctx context.Context, path string) (build.Job, error) {
	var j job
	if err := c.getAtMost(ctx, maxJob, jobPath(path), jobTree, describeJob(path), &j); err != nil {
		return build.Job{}, err
	}
	return j.convert()
}

// Defaults reads the default value of each of a job's parameters. For a plugin's
// parameter that can run a script or git, so it is asked only when it is needed.
func (c *Client) Defaults(ctx context.Context, path string) (map[string]string, error) {
	var j job
	if err := c.getAtMost(ctx, maxJob, jobPath(path), "property[parameterDefinitions[name,defaultParameterValue[value]]]", describeJob(path), &j); err != nil {
		return nil, err
	}
	defaults := map[string]string{}
	for _, d := range slices.Backward(j.definitions()) { // of two with one name, the first counts
		defaults[d.Name], _ = parameterText(d.Default.Value)
	}
	return defaults, nil
}

// Survey reads a job with its latest builds, oldest first, and then its queued items.
func (c *Client) Survey(ctx context.Context, path string) (build.Job, []build.Snapshot, error) {
	queued, err := c.queued(ctx, path)
	if err != nil {
		return build.Job{}, nil, err
	}
	var j job
	if err := c.get(ctx, jobPath(path), fmt.Sprintf("%s,builds[%s]{0,%d}", jobTree, buildTree, surveyedBuilds), describeJob(path), &j); err != nil {
		return build.Job{}, nil, err
	}
	converted, err := j.convert()
	return converted, c.gather(path, j.Builds, queued), err
}

// Search lists a job's builds from a number on, oldest first, and then its
// queued items. It reads the queue first: an item that starts meanwhile is then
// seen twice, rather than never.
func (c *Client) Search(ctx context.Context, path string, from int) ([]build.Snapshot, error) {
	queued, err := c.queued(ctx, path)
	if err != nil {
		return nil, err
	}
	var j job
	if err := c.get(ctx, jobPath(path), "builds["+buildTree+"]", describeJob(path), &j); err != nil {
		return nil, err
	}
	builds := slices.DeleteFunc(j.Builds, func(b buildJSON) bool { return b.Number < from })
	if len(builds) < listedBuilds {
		return c.gather(path, builds, queued), nil
	}
	var older []build.Snapshot
	for number := max(from, 1); number < builds[len(builds)-1].Number; number++ {
		if b, err := c.Build(ctx, path, number); err == nil {
			older = append(older, b)
		} else if !call.Is(err, call.Missing) {
			return nil, err
		}
	}
	return append(older, c.gather(path, builds, queued)...), nil
}

func (c *Client) gather(path string, newestFirst []buildJSON, queued []build.Snapshot) (all []build.Snapshot) {
	for _, b := range slices.Backward(newestFirst) {
		all = append(all, b.convert(path, c.auth.Username))
	}
	return append(all, queued...)
}

// Build reads one build.
func (c *Client) Build(ctx context.Context, path string, number int) (build.Snapshot, error) {
	var b buildJSON
	err := c.get(ctx, buildPath(path, number), buildTree, BuildID{Job: path, Number: number}.String(), &b)
	return b.convert(path, c.auth.Username), err
}

// Item reads a queue item of a job or, once it has started, its build. Jenkins
// forgets an item five minutes after it has left the queue.
func (c *Client) Item(ctx context.Context, path string, id int64) (build.Snapshot, error) {
	var i item
	if err := c.get(ctx, fmt.Sprintf("/queue/item/%d/", id), itemTree, "the queue item", &i); err != nil {
		return build.Snapshot{}, err
	}
	b := i.convert(c.auth.Username)
	switch {
	case !strings.EqualFold(b.Job, path):
		return build.Snapshot{}, &call.Failure{Cause: call.Missing, Reason: "The queue id now belongs to another job"}
	case i.Executable.Number != 0:
		return c.Build(ctx, path, i.Executable.Number)
	}
	b.Job = path
	return b, nil
}
