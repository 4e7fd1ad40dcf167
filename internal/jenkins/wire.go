package jenkins

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"
	"time"

	"ci-bot/internal/build"
	"ci-bot/internal/call"
)

// These are the values of the API's tree parameter that select the fields of the types below. The library's
// own types lack inProgress and the revision, and cannot hold a boolean parameter.
const (
	actionsTree = "actions[parameters[name,value],causes[userId,upstreamProject,upstreamBuild],revision[hash,pullHash]]"
	buildTree   = "number,queueId,building,inProgress,result,timestamp,duration," +
		"actions[parameters[name,value],causes[userId,shortDescription],revision[hash,pullHash]]"
	itemTree = "id,cancelled,task[url],executable[number]," + actionsTree
	jobTree  = "buildable,nextBuildNumber,property[parameterDefinitions[name,type,choices]]"
)

type action struct {
	Class      string `json:"_class"`
	Parameters []struct {
		Name  string          `json:"name"`
		Value json.RawMessage `json:"value"`
	} `json:"parameters"`
	Causes   []cause `json:"causes"`
	Revision struct {
		Hash     string `json:"hash"`
		PullHash string `json:"pullHash"`
	} `json:"revision"`
}

// isInterruption reports whether the action's causes say why the build was aborted, rather than why it started.
func (a action) isInterruption() bool { return strings.HasSuffix(a.Class, "InterruptedBuildAction") }

type cause struct {
	Class           string `json:"_class"`
	UserID          string `json:"userId"`
	Description     string `json:"shortDescription"`
	UpstreamProject string `json:"upstreamProject"`
	UpstreamBuild   int    `json:"upstreamBuild"`
}

// is reports whether the cause's class ends in one of these names.
func (c cause) is(classes ...string) bool {
	return slices.ContainsFunc(classes, func(class string) bool { return strings.HasSuffix(c.Class, class) })
}

// causesOf lists why a build or a queue item was asked for.
func causesOf(actions []action) (causes []cause) {
	for _, a := range actions {
		if !a.isInterruption() {
			causes = append(causes, a.Causes...)
		}
	}
	return causes
}

type buildJSON struct {
	URL        string   `json:"url"`
	Number     int      `json:"number"`
	QueueID    int64    `json:"queueId"`
	Building   bool     `json:"building"`
	InProgress bool     `json:"inProgress"`
	Result     string   `json:"result"`
	Timestamp  int64    `json:"timestamp"`
	Duration   int64    `json:"duration"`
	Actions    []action `json:"actions"`
}

type item struct {
	ID        int64  `json:"id"`
	Cancelled bool   `json:"cancelled"`
	Why       string `json:"why"`
	Stuck     bool   `json:"stuck"`
	Since     int64  `json:"inQueueSince"`
	Task      struct {
		URL string `json:"url"`
	} `json:"task"`
	Executable struct {
		Number int `json:"number"`
	} `json:"executable"`
	Actions []action `json:"actions"`
}

type job struct {
	Buildable *bool `json:"buildable"` // not every kind of folder says
	NextBuild int   `json:"nextBuildNumber"`
	Property  []struct {
		Class       string       `json:"_class"`
		Definitions []definition `json:"parameterDefinitions"`
	} `json:"property"`
	Builds []buildJSON `json:"builds"`
}

type definition struct {
	Class   string          `json:"_class"`
	Name    string          `json:"name"`
	Type    string          `json:"type"`
	Choices json.RawMessage `json:"choices"` // plugins give it other shapes
	Default struct {
		Value json.RawMessage `json:"value"`
	} `json:"defaultParameterValue"`
}

func (j job) disabled() bool { return j.Buildable != nil && !*j.Buildable }

// definitions lists the job's parameters. If it has two such properties, Jenkins uses only the first.
func (j job) definitions() []definition {
	for _, property := range j.Property {
		if property.Definitions != nil {
			return property.Definitions
		}
	}
	return nil
}

func (j job) convert() (build.Job, error) {
	converted := build.Job{Buildable: j.Buildable != nil && *j.Buildable, NextBuild: j.NextBuild}
	for _, d := range j.definitions() {
		p := build.Parameter{Name: d.Name, Boolean: d.Type == "BooleanParameterDefinition", OfPlugin: !slices.Contains(ownTypes, d.Type)}
		if d.Type == "ChoiceParameterDefinition" && d.Choices != nil {
			if err := json.Unmarshal(d.Choices, &p.Choices); err != nil {
				return build.Job{}, &call.Failure{Reason: "Jenkins lists the choices of " + d.Name + " in an unknown form", Err: err}
			}
		}
		converted.Parameters = append(converted.Parameters, p)
	}
	return converted, nil
}

// finished needs all three signs: a result can be set early and then worsen, and each flag alone turns false too soon.
func (b buildJSON) finished() bool { return !b.Building && !b.InProgress && b.Result != "" }

func (b buildJSON) convert(job, user string) build.Snapshot {
	converted := describe(b.Actions, user)
	converted.Job, converted.Number, converted.QueueID = job, b.Number, b.QueueID
	converted.StartedAt = time.UnixMilli(b.Timestamp).UTC()
	if converted.Finished = b.finished(); converted.Finished {
		converted.Result, converted.Duration = b.Result, time.Duration(b.Duration)*time.Millisecond
	}
	return converted
}

// convert turns a queue item into a Snapshot. Job is empty if the item is a running build's wait for a
// machine, since its task is then a pipeline's build or a matrix project's configuration.
func (i item) convert(user string) build.Snapshot {
	converted := describe(i.Actions, user)
	converted.QueueID, converted.Cancelled = i.ID, i.Cancelled
	why, _, _ := strings.Cut(i.Why, " (ETA") // which would change with each listing
	converted.Wait = build.QueueWait{Why: build.Brief(why), Since: time.UnixMilli(i.Since).UTC(), Stuck: i.Stuck}
	if job, number := locate(i.Task.URL); number == 0 {
		converted.Job = job
	}
	return converted
}

var (
	// replayCauses are the causes of builds that copy another's parameters.
	replayCauses = []string{"ReplayCause", "RestartDeclarativePipelineCause", "RebuildCause"}
	// foreignCauses are the causes that name no user, and yet are somebody else's doing.
	foreignCauses = []string{"UpstreamCause", "TimerTriggerCause", "RemoteCause", "SCMTriggerCause"}
	// automatic are the causes of the builds that a multibranch project starts by itself.
	automatic = []string{"BranchIndexingCause", "BranchEventCause"}
)

func describe(actions []action, user string) build.Snapshot {
	if len(actions) == 0 { // the watcher lists thousands of builds with no actions, so avoid allocating for them
		return build.Snapshot{}
	}
	b := build.Snapshot{Parameters: map[string]string{}, Hidden: map[string]bool{}}
	causes, automaticCauses := 0, 0
	for _, a := range actions {
		if a.isInterruption() {
			if len(a.Causes) > 0 {
				b.Interruption = cmp.Or(b.Interruption, build.Brief(a.Causes[0].Description))
			}
			continue
		}
		for _, p := range a.Parameters {
			if value, shown := parameterText(p.Value); shown {
				b.Parameters[p.Name] = value
			} else {
				b.Hidden[p.Name] = true
			}
		}
		for _, cause := range a.Causes {
			ours := strings.EqualFold(cause.UserID, user)
			b.Ours = b.Ours || ours
			b.Others = b.Others || !ours && cause.UserID != "" || cause.is(foreignCauses...)
			b.Replay = b.Replay || cause.is(replayCauses...)
			if causes++; cause.is(automatic...) {
				automaticCauses++
			}
		}
		// The first revision is the job's own; a shared library may add another.
		b.Revision = cmp.Or(b.Revision, a.Revision.PullHash, a.Revision.Hash)
	}
	b.Automatic = causes > 0 && causes == automaticCauses
	return b
}

// parameterText returns a parameter's value as text. shown is false for a password, which Jenkins hides, and
// for a plugin's own type, which cannot be compared.
func parameterText(value json.RawMessage) (s string, shown bool) {
	switch {
	case value == nil || string(value) == "null" || value[0] == '[' || value[0] == '{':
		return "", false
	case json.Unmarshal(value, &s) == nil:
		return s, true
	}
	return string(value), true
}
