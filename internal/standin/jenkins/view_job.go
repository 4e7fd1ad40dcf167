package jenkins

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
	AllBuilds       list[*buildJSON]  `api:"allBuilds,tree"`
	Buildable       bool              `api:"buildable"`
	Builds          list[*buildJSON]  `api:"builds"`
	ConcurrentBuild bool              `api:"concurrentBuild"`
	InQueue         bool              `api:"inQueue"`
	LastBuild       func() *buildJSON `api:"lastBuild"`
	NextBuildNumber int               `api:"nextBuildNumber"`
	Property        []jobPropertyJSON `api:"property"`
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
	case n.organization != nil:
		return "jenkins.branch.OrganizationFolder"
	case !n.isJob():
		return "com.cloudbees.hudson.plugins.folder.Folder"
	case n.settings.Matrix:
		return "hudson.matrix.MatrixProject"
	case n.settings.Freestyle:
		return "hudson.model.FreeStyleProject"
	default:
		return "org.jenkinsci.plugins.workflow.job.WorkflowJob"
	}
}

func (v view) identity(n *node) identityJSON {
	return identityJSON{Class: n.class(), DisplayName: n.displayName(), FullName: n.fullName(), Name: n.name, URL: v.root + n.url()}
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
	return jobJSON{
		identityJSON:    v.identity(n),
		AllBuilds:       list[*buildJSON]{count, newest},
		Buildable:       n.buildable(),
		Builds:          list[*buildJSON]{min(count, recentBuilds), newest},
		ConcurrentBuild: !n.settings.NoConcurrentBuilds || n.settings.AbortPrevious, // the new build starts before the old one ends
		InQueue:         v.s.queuedFor(n) != nil,
		LastBuild:       func() *buildJSON { return newest(0) },
		NextBuildNumber: n.lastNumber + 1,
		Property:        jobProperties(n),
	}
}

// jobProperties puts another property first where Jenkins has one, so that a
// client cannot rely on the position of the parameters.
func jobProperties(n *node) []jobPropertyJSON {
	var properties []jobPropertyJSON
	for _, p := range n.storedProperties() {
		properties = append(properties, jobPropertyJSON{Class: p.class})
	}
	if len(n.settings.Parameters) == 0 {
		return properties
	}
	declared := jobPropertyJSON{Class: "hudson.model.ParametersDefinitionProperty"}
	for _, p := range n.settings.Parameters {
		class, kind := p.definitionType()
		declared.Definitions = append(declared.Definitions, definitionJSON{
			Class:   class,
			Default: valueView(p.defaultValue()),
			Name:    p.Name,
			Type:    kind,
			Choices: p.Choices,
		})
	}
	return append(properties, declared)
}

// definitionType gives the _class and the type that the API shows. The type is
// the class's simple name, except that Extended Choice shows its kind of control.
func (p Parameter) definitionType() (class, kind string) {
	const extendedChoice = "com.cwctravel.hudson.plugins.extended_choice_parameter.ExtendedChoiceParameterDefinition"
	switch p.Type {
	case "ExtendedChoice":
		return extendedChoice, "PT_SINGLE_SELECT"
	case "ExtendedChoiceTextBox":
		return extendedChoice, "PT_TEXTBOX"
	case "Git":
		return "net.uaznia.lukanus.hudson.plugins.gitparameter.GitParameterDefinition", "GitParameterDefinition"
	case "ActiveChoice":
		return "org.biouno.unochoice.ChoiceParameter", "ChoiceParameter"
	}
	kind = p.kind() + "ParameterDefinition"
	return "hudson.model." + kind, kind
}
