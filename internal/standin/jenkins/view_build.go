package jenkins

import (
	"slices"
	"strconv"
	"strings"
)

type buildJSON struct {
	Class             string                `api:"_class"`
	Actions           func() []actionJSON   `api:"actions"`
	Artifacts         func() []artifactJSON `api:"artifacts"`
	Building          bool                  `api:"building"`
	BuiltOn           *string               `api:"builtOn,optional"`
	DisplayName       string                `api:"displayName"`
	Duration          int64                 `api:"duration"`
	EstimatedDuration int64                 `api:"estimatedDuration"`
	FullDisplayName   string                `api:"fullDisplayName"`
	ID                string                `api:"id"`
	InProgress        bool                  `api:"inProgress"`
	Number            int                   `api:"number,2"`
	QueueID           int64                 `api:"queueId"`
	Result            *string               `api:"result"`
	Runs              func() []*buildJSON   `api:"runs,optional"`
	Timestamp         int64                 `api:"timestamp"`
	URL               string                `api:"url,2"`
}

// The zero actionJSON is the {} that Jenkins writes for an action it cannot
// export.
type actionJSON struct {
	Class      string        `api:"_class,optional"`
	Parameters []valueJSON   `api:"parameters,2,optional"`
	Causes     []causeJSON   `api:"causes,2,optional"`
	Revision   *revisionJSON `api:"revision,tree,optional"`
}

type valueJSON struct {
	Class string `api:"_class"`
	Name  string `api:"name,3"`
	Value any    `api:"value,3,optional"` // a string or a bool; nil for a password
}

type causeJSON struct {
	Class       string `api:"_class"`
	Description string `api:"shortDescription,3"`
	UserID      string `api:"userId,3,optional"`
	UserName    string `api:"userName,3,optional"`

	UpstreamBuild   int    `api:"upstreamBuild,3,optional"`
	UpstreamProject string `api:"upstreamProject,3,optional"`
}

type revisionJSON struct {
	Class    string `api:"_class"`
	Hash     string `api:"hash,optional"`
	PullHash string `api:"pullHash,optional"`
}

// build maps nil to nil.
func (v view) build(r *run) *buildJSON {
	if r == nil {
		return nil
	}
	b := &buildJSON{
		Class:             "org.jenkinsci.plugins.workflow.job.WorkflowRun",
		Actions:           func() []actionJSON { return slices.Concat(r.actions(r.job), r.interruptions(), make([]actionJSON, 2)) },
		Artifacts:         r.artifacts,
		Building:          r.building(),
		DisplayName:       r.displayName(),
		EstimatedDuration: -1,
		FullDisplayName:   r.fullDisplayName(),
		ID:                strconv.Itoa(r.number),
		InProgress:        r.inProgress(),
		Number:            r.number,
		QueueID:           r.queueID,
		Timestamp:         r.started.UnixMilli(),
		URL:               v.root + r.url(),
	}
	if r.freestyle {
		b.Class, b.BuiltOn = "hudson.model.FreeStyleBuild", &r.output.Agent
	}
	if r.job.isConfiguration() {
		b.Class = "hudson.matrix.MatrixRun"
	}
	if r.job.settings.Matrix {
		b.Class = "hudson.matrix.MatrixBuild"
		b.Runs = func() (runs []*buildJSON) {
			for _, child := range r.runs() {
				runs = append(runs, v.build(child))
			}
			return runs
		}
	}
	if r.result != "" {
		b.Result = &r.result
	}
	if r.finished {
		b.Duration = max(r.ended.Sub(r.started).Milliseconds(), 1) // no real build is quicker
	}
	return b
}

func (o order) actions(job *node) []actionJSON {
	var actions []actionJSON
	if len(o.values) > 0 {
		a := actionJSON{Class: "hudson.model.ParametersAction"}
		for _, v := range o.values {
			a.Parameters = append(a.Parameters, valueView(v))
		}
		actions = append(actions, a)
	}
	if len(o.causes) > 0 {
		a := actionJSON{Class: "hudson.model.CauseAction"}
		for _, c := range o.causes {
			a.Causes = append(a.Causes, causeView(c))
		}
		actions = append(actions, a)
	}
	if o.revision != "" {
		revision := &revisionJSON{Class: "jenkins.plugins.git.AbstractGitSCMSource$SCMRevisionImpl", Hash: o.revision}
		if strings.HasPrefix(job.name, "PR-") {
			revision = &revisionJSON{Class: "org.jenkinsci.plugins.github_branch_source.PullRequestSCMRevision", PullHash: o.revision}
		}
		actions = append(actions, actionJSON{}, actionJSON{Class: "jenkins.scm.api.SCMRevisionAction", Revision: revision})
	}
	return actions
}

// interruptions has "causes" too, which are no causes of the build.
func (r *run) interruptions() []actionJSON {
	if r.interruption == "" {
		return nil
	}
	cause := causeJSON{Class: "jenkins.model.CauseOfInterruption$UserInterruption", Description: r.interruption}
	if r.interruption == CancelledByParent {
		cause.Class = "org.jenkinsci.plugins.workflow.support.steps.build.BuildTriggerCancelledCause"
	}
	return []actionJSON{{Class: "jenkins.model.InterruptedBuildAction", Causes: []causeJSON{cause}}}
}

func valueView(v value) valueJSON {
	switch v.kind {
	case booleanType:
		return valueJSON{"hudson.model.BooleanParameterValue", v.name, v.text == "true"}
	case passwordType:
		return valueJSON{"hudson.model.PasswordParameterValue", v.name, nil}
	default:
		return valueJSON{"hudson.model.StringParameterValue", v.name, v.text}
	}
}

func (v value) summary() string {
	if v.kind == passwordType {
		return v.name + "=****"
	}
	return v.name + "=" + v.text
}

func causeView(c cause) causeJSON {
	switch {
	case c.replayOf != 0:
		return causeJSON{
			Class:       "org.jenkinsci.plugins.workflow.cps.replay.ReplayCause",
			Description: "Replayed #" + strconv.Itoa(c.replayOf),
		}
	case c.upstream != nil:
		class, project := "org.jenkinsci.plugins.workflow.support.steps.build.BuildUpstreamCause", c.upstream.job.fullName()
		if c.rebuild {
			class = "com.sonyericsson.rebuild.RebuildCause"
		} else if c.upstream.freestyle {
			class = "hudson.model.Cause$UpstreamCause"
		}
		return causeJSON{Class: class, UpstreamProject: project, UpstreamBuild: c.upstream.number,
			Description: `Started by upstream project "` + project + `" build number ` + strconv.Itoa(c.upstream.number)}
	case c.user == "":
		return causeJSON{Class: "jenkins.branch.BranchIndexingCause", Description: "Branch indexing"}
	default:
		return causeJSON{Class: "hudson.model.Cause$UserIdCause", Description: "Started by user " + c.user, UserID: c.user, UserName: c.user}
	}
}
