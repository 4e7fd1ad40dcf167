package jenkins

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"ci-bot/internal/build"
	"ci-bot/internal/throttle"
)

type executor struct {
	Current *buildJSON `json:"currentExecutable"`
}

// UnderWay lists everything that is queued or building, once each, in two requests. Queued items always come
// with their parameters and causes, and builds only if detail is set. A running build can be missing from the
// list, so its absence proves nothing.
//
// took is how long Jenkins spent on it, also if it failed.
func (c *Client) UnderWay(ctx context.Context, detail bool) (all []build.Snapshot, took time.Duration, err error) {
	queue, err := c.queue(ctx)
	if queue != nil {
		took = queue.took
	}
	if err != nil {
		return nil, took, err
	}
	began := time.Now()
	executors, err := c.executors(throttle.Urgently(ctx), detail)
	if took += time.Since(began); err != nil {
		return nil, took, err
	}

	// A pipeline's node step has the URL of its build, both while it waits in the queue and while it holds a
	// machine. It can outlive the build, so it does not prove that the build is running.
	waits, onMachine := map[string]build.QueueWait{}, map[string]bool{}
	for _, i := range queue.items {
		if b := i.convert(c.auth.Username); b.Job != "" {
			all = append(all, b)
		} else if longest, known := waits[belowRoot(i.Task.URL)]; !known || b.Wait.Since.Before(longest.Since) {
			waits[belowRoot(i.Task.URL)] = b.Wait
		}
	}
	var building []*buildJSON
	for _, e := range executors {
		switch {
		case e.Current == nil:
		case e.Current.Building || e.Current.InProgress:
			building = append(building, e.Current)
		default:
			onMachine[belowRoot(e.Current.URL)] = true
		}
	}
	for _, running := range building {
		if path, number := locate(running.URL); number != 0 {
			b := running.convert(path, c.auth.Username)
			b.Number, b.Wait, b.OnMachine = number, waits[belowRoot(running.URL)], onMachine[belowRoot(running.URL)]
			all = append(all, b)
		}
	}
	return all, took, nil
}

func (c *Client) executors(ctx context.Context, detail bool) (all []executor, err error) {
	fields := "url,building,inProgress"
	if detail {
		fields += ",queueId," + actionsTree
	}
	var nodes struct {
		Computer []struct {
			Executors []executor `json:"executors"`
			OneOff    []executor `json:"oneOffExecutors"`
		} `json:"computer"`
	}
	tree := fmt.Sprintf("computer[executors[currentExecutable[%s]],oneOffExecutors[currentExecutable[%[1]s]]]", fields)
	err = c.get(ctx, "/computer/", tree, "Jenkins's executors", &nodes)
	for _, node := range nodes.Computer {
		all = append(all, slices.Concat(node.OneOff, node.Executors)...)
	}
	return all, err
}

// belowRoot strips Jenkins's root from a build's URL. This makes URLs comparable, since a node step's can lack
// the root.
func belowRoot(address string) string {
	_, below, _ := strings.Cut("/"+address, "/job/")
	return below
}
