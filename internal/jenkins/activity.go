package jenkins

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strconv"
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

	// These are by the URL of a build below the root.
	waits, onMachine := map[string]build.QueueWait{}, map[string]bool{}
	for _, i := range queue.items {
		if b := i.convert(c.auth.Username); b.Job != "" {
			all = append(all, b)
		} else if longest, known := waits[i.waitingBuild()]; !known || b.Wait.Since.Before(longest.Since) {
			waits[i.waitingBuild()] = b.Wait
		}
	}
	queued, addresses := len(all), []string(nil)
	for _, e := range executors {
		if e.Current == nil {
			continue
		}
		address := belowRoot(e.Current.URL)
		if !e.Current.Building && !e.Current.InProgress {
			// A pipeline's node step has the URL of its build. It can outlive the build, so it does not prove that
			// the build is running.
			onMachine[address] = true
		} else if job, number := locate(e.Current.URL); number != 0 {
			b := e.Current.convert(job, c.auth.Username)
			b.Number = number
			all, addresses = append(all, b), append(addresses, address)
		} else { // a matrix build's run, at PROJECT/CONFIGURATION/NUMBER/
			onMachine[path.Join(address, "../..", path.Base(address))+"/"] = true
		}
	}
	for i, address := range addresses {
		all[queued+i].Wait, all[queued+i].OnMachine = waits[address], onMachine[address]
	}
	return all, took, nil
}

// waitingBuild gives the URL, below the root, of the running build for which the item awaits a machine. A pipeline's
// node step has that URL. A matrix build's run has its configuration's, and the build as its cause.
func (i item) waitingBuild() string {
	address := belowRoot(i.Task.URL)
	if causes := causesOf(i.Actions); len(causes) > 0 && configurationOf(path.Base(address)) != "" {
		return path.Join(address, "..", strconv.Itoa(causes[0].UpstreamBuild)) + "/"
	}
	return address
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
