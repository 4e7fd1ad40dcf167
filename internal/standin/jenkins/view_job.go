package jenkins

import "slices"

// recentBuilds is how many builds a job lists unless allBuilds is asked for.
const recentBuilds = 100

// A view turns the server's state into what api/json shows.
type view struct {
	s    *Server
	root string
}

type crumbJSON struct {
	Class string `api:"_class"`
	Crumb string `api:"crumb"`
	Field string `api:"crumbRequestField"`
}

type controllerJSON struct {
	Class        string         `api:"_class"`
	Mode         string         `api:"mode"`
	Jobs         list[nodeJSON] `api:"jobs"`
	QuietingDown bool           `api:"quietingDown"`
	URL          string         `api:"url"`
	UseCrumbs    bool           `api:"useCrumbs"`
	UseSecurity  bool           `api:"useSecurity"`
}

func (v view) controller() controllerJSON {
	return controllerJSON{
		Class:       "hudson.model.Hudson",
		Mode:        "NORMAL",
		Jobs:        listOf(v.s.root.sortedChildren(), v.node),
		URL:         v.root,
		UseCrumbs:   true,
		UseSecurity: true,
	}
}

// nodeJSON is a folderJSON or a jobJSON.
type nodeJSON interface{ isNode() }

type identityJSON struct {
	Class       string `api:"_class"`
	DisplayName string `api:"displayName"`
	FullName    string `api:"fullName"`
	Name        string `api:"name,999"`
	URL         string `api:"url,999"`
}

func (identityJSON) isNode() {}

type folderJSON struct {
	identityJSON
	Buildable *bool          `api:"buildable,optional"`
	Jobs      list[nodeJSON] `api:"jobs"`
}

type jobJSON struct {
	identityJSON
	AllBuilds          list[*buildJSON]  `api:"allBuilds,tree"`
	Buildable          bool              `api:"buildable"`
	Builds             list[*buildJSON]  `api:"builds"`
	Color              string            `api:"color,2"`
	FirstBuild         func() *buildJSON `api:"firstBuild"`
	InQueue            bool              `api:"inQueue"`
	LastBuild          func() *buildJSON `api:"lastBuild"`
	LastCompletedBuild func() *buildJSON `api:"lastCompletedBuild"`
	NextBuildNumber    int               `api:"nextBuildNumber"`
	Property           []jobPropertyJSON `api:"property"`
	QueueItem          func() *itemJSON  `api:"queueItem"`
}

type jobPropertyJSON struct {
	Class       string           `api:"_class"`
	Definitions []definitionJSON `api:"parameterDefinitions,2,optional"`
}

type definitionJSON struct {
	Class       string    `api:"_class"`
	Default     valueJSON `api:"defaultParameterValue,3"`
	Description *string   `api:"description,3"`
	Name        string    `api:"name,3"`
	Type        string    `api:"type,3"`
	Choices     []string  `api:"choices,3,optional"`
}

func (n *node) class() string {
	switch {
	case n.project != nil:
		return "org.jenkinsci.plugins.workflow.multibranch.WorkflowMultiBranchProject"
	case !n.isJob():
		return "com.cloudbees.hudson.plugins.folder.Folder"
	case n.settings.Freestyle:
		return "hudson.model.FreeStyleProject"
	default:
		return "org.jenkinsci.plugins.workflow.job.WorkflowJob"
	}
}

func (v view) identity(n *node) identityJSON {
	id := identityJSON{Class: n.class(), DisplayName: n.name, FullName: n.fullName(), Name: n.name, URL: v.root + n.url()}
	if n.isBranch() {
		id.DisplayName = refName(n.name)
	}
	return id
}

func (v view) node(n *node) nodeJSON {
	if n.isJob() {
		return v.job(n)
	}
	folder := folderJSON{identityJSON: v.identity(n), Jobs: listOf(n.sortedChildren(), v.node)}
	if n.project != nil {
		folder.Buildable = new(!n.project.settings.Disabled)
	}
	return folder
}

func (v view) job(n *node) jobJSON {
	count := len(n.builds)
	newest := func(i int) *buildJSON {
		if count == 0 {
			return nil
		}
		return v.build(n.builds[count-1-i])
	}
	queued := v.s.queuedFor(n)
	return jobJSON{
		identityJSON:       v.identity(n),
		AllBuilds:          list[*buildJSON]{count, newest},
		Buildable:          n.buildable(),
		Builds:             list[*buildJSON]{min(count, recentBuilds), newest},
		Color:              n.color(),
		FirstBuild:         func() *buildJSON { return newest(count - 1) },
		InQueue:            queued != nil,
		LastBuild:          func() *buildJSON { return newest(0) },
		LastCompletedBuild: func() *buildJSON { return v.build(n.lastCompleted()) },
		NextBuildNumber:    n.lastNumber + 1,
		Property:           jobProperties(n),
		QueueItem:          func() *itemJSON { return v.item(queued) },
	}
}

// jobProperties puts another property first where Jenkins has one, so that a
// client cannot rely on the position of the parameters.
func jobProperties(n *node) []jobPropertyJSON {
	var properties []jobPropertyJSON
	if n.isBranch() {
		properties = append(properties, jobPropertyJSON{Class: "org.jenkinsci.plugins.workflow.multibranch.BranchJobProperty"})
	}
	if len(n.settings.Parameters) == 0 {
		return properties
	}
	declared := jobPropertyJSON{Class: "hudson.model.ParametersDefinitionProperty"}
	for _, p := range n.settings.Parameters {
		declared.Definitions = append(declared.Definitions, definitionJSON{
			Class:   "hudson.model." + p.kind() + "ParameterDefinition",
			Default: valueView(p.defaultValue()),
			Name:    p.Name,
			Type:    p.kind() + "ParameterDefinition",
			Choices: p.Choices,
		})
	}
	return append(properties, declared)
}

func (n *node) lastCompleted() *run {
	for _, r := range slices.Backward(n.builds) {
		if r.finished {
			return r
		}
	}
	return nil
}

var colors = map[string]string{
	"SUCCESS": "blue", "UNSTABLE": "yellow", "FAILURE": "red", "NOT_BUILT": "notbuilt", aborted: "aborted",
}

func (n *node) color() string {
	color := "notbuilt"
	if !n.buildable() {
		color = "disabled"
	} else if r := n.lastCompleted(); r != nil {
		color = colors[r.result]
	}
	if len(n.builds) > 0 && !n.builds[len(n.builds)-1].finished {
		color += "_anime"
	}
	return color
}
