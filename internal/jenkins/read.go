package jenkins

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"ci-bot/internal/ci"
)

// page is how many builds one request reads.
const page = 50

func named(job string) string { return "Jenkins job " + job }

// Job reads what a job declares.
func (c *Client) Job(ctx context.Context, path string) (ci.Job, error) {
	var j job
	if err := c.get(ctx, jobPath(path), jobTree, named(path), &j); err != nil {
		return ci.Job{}, err
	}
	return j.convert()
}

// Survey reads a job with its latest builds, oldest first, and then its queued items.
func (c *Client) Survey(ctx context.Context, path string) (ci.Job, []ci.Build, error) {
	queued, err := c.queued(ctx, path)
	if err != nil {
		return ci.Job{}, nil, err
	}
	var j job
	if err := c.get(ctx, jobPath(path), fmt.Sprintf("%s,builds[%s]{0,%d}", jobTree, buildTree, page), named(path), &j); err != nil {
		return ci.Job{}, nil, err
	}
	converted, err := j.convert()
	return converted, c.gather(path, j.Builds, queued), err
}

// Search lists a job's builds from a number on, oldest first, and then its
// queued items. It reads the queue first: an item that starts meanwhile is then
// seen twice, rather than never.
func (c *Client) Search(ctx context.Context, path string, from int) ([]ci.Build, error) {
	queued, err := c.queued(ctx, path)
	if err != nil {
		return nil, err
	}
	var builds []build
	for start := 0; ; start += page {
		var j job
		if err := c.get(ctx, jobPath(path), fmt.Sprintf("allBuilds[%s]{%d,%d}", buildTree, start, start+page), named(path), &j); err != nil {
			return nil, err
		}
		wanted := slices.DeleteFunc(j.AllBuilds, func(b build) bool { return b.Number < from })
		if builds = append(builds, wanted...); len(wanted) < page {
			return c.gather(path, builds, queued), nil
		}
	}
}

func (c *Client) gather(path string, newestFirst []build, queued []ci.Build) (all []ci.Build) {
	for _, b := range slices.Backward(newestFirst) {
		all = append(all, b.convert(path, c.auth.Username))
	}
	return append(all, queued...)
}

func (c *Client) queued(ctx context.Context, path string) ([]ci.Build, error) {
	items, err := c.queue(ctx)
	items = slices.DeleteFunc(items, func(b ci.Build) bool { return !strings.EqualFold(b.Job, path) })
	for i := range items {
		items[i].Job = path // Jenkins finds a job by its name in any letter case
	}
	return items, err
}

func (c *Client) queue(ctx context.Context) (items []ci.Build, err error) {
	var queue struct {
		Items []item `json:"items"`
	}
	if err := c.get(ctx, "/queue/", "items["+itemTree+"]", "Jenkins's queue", &queue); err != nil {
		return nil, err
	}
	for _, i := range queue.Items {
		items = append(items, i.convert(c.auth.Username))
	}
	return items, nil
}

// Build reads one build.
func (c *Client) Build(ctx context.Context, path string, number int) (ci.Build, error) {
	var b build
	err := c.get(ctx, buildPath(path, number), buildTree, fmt.Sprintf("build %d of %s", number, named(path)), &b)
	return b.convert(path, c.auth.Username), err
}

// Item reads a queue item of a job or, once it has started, its build. Jenkins
// forgets an item five minutes after it has left the queue.
func (c *Client) Item(ctx context.Context, path string, id int64) (ci.Build, error) {
	var i item
	if err := c.get(ctx, fmt.Sprintf("/queue/item/%d/", id), itemTree, "the queue item", &i); err != nil {
		return ci.Build{}, err
	}
	b := i.convert(c.auth.Username)
	switch {
	case !strings.EqualFold(b.Job, path):
		return ci.Build{}, &ci.Failure{Cause: ci.Missing, Reason: "The queue id now belongs to another job"}
	case i.Executable.Number != 0:
		return c.Build(ctx, path, i.Executable.Number)
	}
	b.Job = path
	return b, nil
}

// UnderWay lists, once each, all that is queued or on an executor, in two requests.
// A queued item comes with its parameters and causes; a build, only with detail.
// A build can be absent while it runs, so absence proves nothing.
func (c *Client) UnderWay(ctx context.Context, detail bool) ([]ci.Build, error) {
	buildFields := "url"
	if detail {
		buildFields = "url,queueId," + actionsTree
	}
	all, err := c.queue(ctx)
	if err != nil {
		return nil, err
	}
	type executor struct {
		Current *build `json:"currentExecutable"`
	}
	var nodes struct {
		Computer []struct {
			Executors []executor `json:"executors"`
			OneOff    []executor `json:"oneOffExecutors"`
		} `json:"computer"`
	}
	tree := fmt.Sprintf("computer[executors[currentExecutable[%s]],oneOffExecutors[currentExecutable[%[1]s]]]", buildFields)
	if err := c.get(ctx, "/computer/", tree, "Jenkins's executors", &nodes); err != nil {
		return nil, err
	}
	// A pipeline is on a one-off executor. Each of its steps that holds a machine
	// has its address too, but neither parameters nor causes.
	var oneOff, ordinary []executor
	for _, node := range nodes.Computer {
		oneOff, ordinary = append(oneOff, node.OneOff...), append(ordinary, node.Executors...)
	}
	listed := make(map[string]bool, len(oneOff))
	all = slices.Grow(all, len(oneOff))
	for _, e := range slices.Concat(oneOff, ordinary) {
		if e.Current == nil {
			continue
		}
		// A step's address can lack the root.
		_, below, _ := strings.Cut("/"+e.Current.URL, "/job/")
		if listed[below] {
			continue
		}
		listed[below] = true
		if path, number := locate(e.Current.URL); number != 0 {
			e.Current.Number = number
			all = append(all, e.Current.convert(path, c.auth.Username))
		}
	}
	return all, nil
}
