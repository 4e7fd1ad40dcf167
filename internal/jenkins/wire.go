package jenkins

import (
	"cmp"
	"slices"
	"strings"
	"time"

	json "github.com/go-json-experiment/json/v1"

	"ci-bot/internal/ci"
)

// The trees that ask for the types below. The library's own types lack
// inProgress and the revision, and cannot hold a boolean parameter.
const (
	actionsTree = "actions[parameters[name,value],causes[userId],revision[hash,pullHash]]"
	buildTree   = "number,queueId,building,inProgress,result,timestamp,duration," + actionsTree
	itemTree    = "id,cancelled,task[url],executable[number]," + actionsTree
	jobTree     = "buildable,nextBuildNumber,property[parameterDefinitions[name,type,choices,defaultParameterValue[value]]]"
)

type action struct {
	Parameters []struct {
		Name  string          `json:"name"`
		Value json.RawMessage `json:"value"`
	} `json:"parameters"`
	Causes []struct {
		Class  string `json:"_class"`
		UserID string `json:"userId"`
	} `json:"causes"`
	Revision struct {
		Hash     string `json:"hash"`
		PullHash string `json:"pullHash"`
	} `json:"revision"`
}

type build struct {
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
	ID        int64 `json:"id"`
	Cancelled bool  `json:"cancelled"`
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
		Definitions []struct {
			Name    string          `json:"name"`
			Type    string          `json:"type"`
			Choices json.RawMessage `json:"choices"` // plugins give it other shapes
			Default struct {
				Value json.RawMessage `json:"value"`
			} `json:"defaultParameterValue"`
		} `json:"parameterDefinitions"`
	} `json:"property"`
	Builds    []build `json:"builds"`
	AllBuilds []build `json:"allBuilds"`
}

func (j job) disabled() bool { return j.Buildable != nil && !*j.Buildable }

func (j job) convert() (ci.Job, error) {
	converted := ci.Job{Buildable: j.Buildable != nil && *j.Buildable, NextBuild: j.NextBuild}
	for _, property := range j.Property {
		for _, d := range property.Definitions {
			p := ci.Parameter{Name: d.Name, Boolean: d.Type == "BooleanParameterDefinition"}
			p.Default, _ = text(d.Default.Value)
			if d.Type == "ChoiceParameterDefinition" && d.Choices != nil {
				if err := json.Unmarshal(d.Choices, &p.Choices); err != nil {
					return ci.Job{}, &ci.Failure{Reason: "Jenkins lists the choices of " + d.Name + " in an unknown form", Err: err}
				}
			}
			converted.Parameters = append(converted.Parameters, p)
		}
	}
	return converted, nil
}

func (b build) convert(job, user string) ci.Build {
	converted := describe(b.Actions, user)
	converted.Job, converted.Number, converted.QueueID = job, b.Number, b.QueueID
	converted.StartedAt = time.UnixMilli(b.Timestamp).UTC()
	// A result can be set early and then worsen, and each flag alone turns false too soon.
	if converted.Finished = !b.Building && !b.InProgress && b.Result != ""; converted.Finished {
		converted.Result, converted.Duration = b.Result, time.Duration(b.Duration)*time.Millisecond
	}
	return converted
}

// convert gives no job for a running pipeline's wait for a machine, whose task is the build.
func (i item) convert(user string) ci.Build {
	converted := describe(i.Actions, user)
	converted.QueueID, converted.Cancelled = i.ID, i.Cancelled
	if job, number := locate(i.Task.URL); number == 0 {
		converted.Job = job
	}
	return converted
}

var (
	// repeats are the causes of builds that copy another's parameters.
	repeats = []string{"ReplayCause", "RestartDeclarativePipelineCause", "RebuildCause"}
	// foreign are the causes that name no user, and yet are somebody else's doing.
	foreign = []string{"UpstreamCause", "TimerTriggerCause", "RemoteCause", "SCMTriggerCause"}
)

func describe(actions []action, user string) ci.Build {
	if len(actions) == 0 { // as for thousands of builds on each tick
		return ci.Build{}
	}
	b := ci.Build{Parameters: map[string]string{}, Hidden: map[string]bool{}}
	for _, a := range actions {
		for _, p := range a.Parameters {
			if value, shown := text(p.Value); shown {
				b.Parameters[p.Name] = value
			} else {
				b.Hidden[p.Name] = true
			}
		}
		for _, cause := range a.Causes {
			ours := strings.EqualFold(cause.UserID, user)
			b.Ours = b.Ours || ours
			is := func(class string) bool { return strings.HasSuffix(cause.Class, class) }
			b.Others = b.Others || !ours && cause.UserID != "" || slices.ContainsFunc(foreign, is)
			b.Replay = b.Replay || slices.ContainsFunc(repeats, is)
		}
		// The first revision is the job's own; a shared library may add another.
		b.Revision = cmp.Or(b.Revision, a.Revision.PullHash, a.Revision.Hash)
	}
	return b
}

// text spells a parameter's value. A password's is not shown, and a plugin's own
// type cannot be compared.
func text(value json.RawMessage) (s string, shown bool) {
	switch {
	case value == nil || string(value) == "null" || value[0] == '[' || value[0] == '{':
		return "", false
	case json.Unmarshal(value, &s) == nil:
		return s, true
	}
	return string(value), true
}
