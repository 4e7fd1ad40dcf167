package jenkins

import (
	"slices"
	"strconv"
)

const placeholderClass = "org.jenkinsci.plugins.workflow.support.steps.ExecutorStepExecution$PlaceholderTask"

type queueJSON struct {
	Class        string          `api:"_class"`
	Discoverable []struct{}      `api:"discoverableItems,inline"`
	Items        list[*itemJSON] `api:"items,inline"`
}

type itemJSON struct {
	Class        string                `api:"_class"`
	Actions      []actionJSON          `api:"actions"`
	Blocked      bool                  `api:"blocked,999"`
	Buildable    bool                  `api:"buildable,999"`
	ID           int64                 `api:"id,999"`
	InQueueSince int64                 `api:"inQueueSince,999"`
	Stuck        bool                  `api:"stuck,999"`
	Task         taskJSON              `api:"task,999"`
	URL          string                `api:"url,999"`
	Why          *string               `api:"why,999"`
	Cancelled    *bool                 `api:"cancelled,999,optional"`
	Executable   func() executableJSON `api:"executable,999,optional"`
}

// taskJSON is a placeholderTaskJSON, or a function that returns a nodeJSON.
type taskJSON any

// placeholderTaskJSON differs from a job in two ways that trip clients up:
// only a tree or a depth reveals its properties, and its url is relative.
type placeholderTaskJSON struct {
	Class           string `api:"_class"`
	FullDisplayName string `api:"fullDisplayName"`
	Name            string `api:"name"`
	URL             string `api:"url"`
}

func (it *queueItem) url() string { return "queue/item/" + strconv.FormatInt(it.id, 10) + "/" }

// queue lists the item that will start next last, as Jenkins does.
func (v view) queue() queueJSON {
	items := slices.Clone(v.s.queue)
	slices.Reverse(items)
	return queueJSON{Class: "hudson.model.Queue", Items: listOf(items, v.item)}
}

func (v view) item(it *queueItem) *itemJSON {
	j := &itemJSON{
		Actions:      it.actions(it.task),
		ID:           it.id,
		InQueueSince: it.since.UnixMilli(),
		Task:         func() nodeJSON { return v.node(it.task) },
		URL:          it.url(),
	}
	if it.kind == placeholder && !it.task.isConfiguration() {
		name := "part of " + it.run.title()
		j.Task = placeholderTaskJSON{placeholderClass, name, name, it.run.url()}
	}
	switch {
	case it.gone:
		j.Class, j.Cancelled = "hudson.model.Queue$LeftItem", &it.cancelled
		j.Executable = func() executableJSON { return v.executable(it) }
	case v.s.now.Before(it.due):
		j.Class, j.Why = "hudson.model.Queue$WaitingItem", new("In the quiet period")
	case it.kind == scanRequest:
		j.Class, j.Why, j.Blocked = "hudson.model.Queue$BlockedItem", new("A scan is already under way"), true
	case it.noMachine != "":
		j.Class, j.Why = "hudson.model.Queue$BuildableItem", new("There are no nodes with the label ‘"+it.noMachine+"’")
		j.Buildable, j.Stuck = true, true
	default:
		j.Class, j.Why, j.Buildable = "hudson.model.Queue$BuildableItem", new("Waiting for next available executor"), true
	}
	return j
}

func (v view) executable(it *queueItem) executableJSON {
	switch {
	case it.cancelled:
		return nil
	case it.kind == scanRequest:
		return runningScan
	case it.kind == placeholder:
		return v.nodeStep(it.run)
	default:
		return v.build(it.run)
	}
}
