package jenkins

import (
	"cmp"
	"context"
	"path"
	"regexp"
	"slices"
	"strings"

	"ci-bot/internal/call"
)

// ByScan is the trigger that Triggers reports for a multibranch project that builds on its scans and events.
const ByScan = "its scans and GitHub's events"

// ByUpstream is the cause of a build that another job started.
const ByUpstream = "UpstreamCause"

// Triggers lists what, in the settings of a job or a multibranch project,
// starts builds unasked. It takes the permission Job/ExtendedRead.
func (c *Client) Triggers(ctx context.Context, e Entry) (triggers []string, err error) {
	root, err := c.configXML(ctx, e.Path, "its config.xml")
	if err != nil {
		return nil, err
	}
	if e.Kind == Multibranch { // a multibranch project's own triggers start scans, not builds
		if builds, err := c.buildsPullRequests(ctx, e.Path, root); err != nil || !builds {
			return nil, err
		}
		return []string{ByScan}, nil
	}
	// Other elements of this name start nothing, such as a declarative pipeline's note of what it declared.
	ofPipeline := root.child("properties").child("org.jenkinsci.plugins.workflow.job.properties.PipelineTriggersJobProperty")
	for _, list := range []element{root.child("triggers"), ofPipeline.child("triggers")} {
		for _, trigger := range list.Children {
			triggers = append(triggers, simpleName(trigger.XMLName.Local))
		}
	}
	return triggers, nil
}

// samplePullRequests are the names against which a setting's pattern is tried, to tell whether it matches pull
// requests.
var samplePullRequests = []string{"PR-1", "PR-23", "PR-456", "PR-7890", "PR-12345"}

// buildsPullRequests reports whether a multibranch project builds pull requests
// by itself. Jenkins asks the branch source and the organisation folder
// separately, and either can suppress a build.
func (c *Client) buildsPullRequests(ctx context.Context, project string, settings element) (bool, error) {
	sources, err := branchSources(settings)
	if err != nil {
		return false, err
	}
	onFolder, doubt := c.folderSuppression(ctx, path.Dir(project))
	builds := false
	for _, source := range sources {
		for _, name := range samplePullRequests {
			rules := slices.Clone(onFolder)
			for _, property := range branchProperties(source.child("strategy"), name).all("jenkins.branch.NoTriggerBranchProperty") {
				rules = append(rules, readSuppression(property, "triggeredBranchesRegex", "^$"))
			}
			suppressed, err := suppressesAll(rules, name)
			if !suppressed {
				builds, err = true, cmp.Or(err, doubtStrategies(source.child("buildStrategies")))
			}
			doubt = cmp.Or(doubt, err)
		}
	}
	if !builds {
		return false, nil // what could not be read could only suppress more
	}
	return doubt == nil, doubt
}

// doubtStrategies returns an error if a source's build strategies may leave pull requests out. With no strategy, Jenkins
// builds them all. Otherwise it builds what any one of them asks for.
func doubtStrategies(strategies element) error {
	if len(strategies.Children) == 0 || strategies.child("jenkins.branch.buildstrategies.basic.ChangeRequestBuildStrategyImpl").exists() {
		return nil
	}
	return &call.Failure{Reason: "Its build strategies decide that, and ci-bot cannot apply them"}
}

// folderSuppression reads the suppression of an organisation folder, which its
// projects' settings do not show. Any other folder has none.
func (c *Client) folderSuppression(ctx context.Context, folder string) (rules []suppression, err error) {
	if folder == "." {
		return nil, nil
	}
	var item struct {
		Class string `json:"_class"`
	}
	if err := c.get(ctx, jobPath(folder), "name", "the folder "+folder, &item); err != nil || item.Class != "jenkins.branch.OrganizationFolder" {
		return nil, err
	}
	root, err := c.configXML(ctx, folder, "the config.xml of the organisation folder "+folder)
	if err != nil {
		return nil, err
	}
	for _, property := range root.all("jenkins.branch.NoTriggerOrganizationFolderProperty") {
		rules = append(rules, readSuppression(property, "branches", ".*"))
	}
	return rules, nil
}

// suppression is one "Suppress automatic SCM triggering". Jenkins never builds
// a name that the pattern does not match. For the other names, the strategy
// suppresses the builds of scans ("INDEXING"), those of "EVENTS", or "NONE".
type suppression struct{ pattern, strategy string }

// readSuppression uses the given pattern for a property that was saved without one.
func readSuppression(property element, patternField, pattern string) suppression {
	if field := property.child(patternField); field.exists() {
		pattern = field.Text
	}
	return suppression{pattern, property.child("strategy").Text}
}

// suppressesAll reports whether the rules together keep both scans and events
// from building a name. The error is for a rule that it could not apply in full.
func suppressesAll(rules []suppression, name string) (_ bool, doubt error) {
	var scans, events bool
	for _, rule := range rules {
		if pattern, err := regexp.Compile("^(?:" + rule.pattern + ")$"); err != nil {
			doubt = &call.Failure{Reason: `The pattern of "Suppress automatic SCM triggering" uses syntax that ci-bot cannot read, such as a lookahead`}
		} else if !pattern.MatchString(name) {
			return true, nil
		}
		scans, events = scans || rule.strategy == "INDEXING", events || rule.strategy == "EVENTS"
	}
	return scans && events, doubt
}

// OverridesSuppression reports whether the Jenkinsfile of a multibranch
// project's job has set overrideIndexTriggers(true), which outranks every
// suppression. It takes the permission Job/ExtendedRead.
func (c *Client) OverridesSuppression(ctx context.Context, job string) (bool, error) {
	root, err := c.configXML(ctx, job, "the config.xml of "+job)
	return root.child("properties").child("jenkins.branch.OverrideIndexTriggersJobProperty").child("enableTriggers").Text == "true", err
}

// UnaskedCauses lists the causes of those of a job's last five builds that no user asked for.
func (c *Client) UnaskedCauses(ctx context.Context, path string) ([]string, error) {
	var j job
	if err := c.get(ctx, jobPath(path), "builds[actions[causes[userId]]]{0,5}", describeJob(path), &j); err != nil {
		return nil, err
	}
	var all []string
	for _, b := range j.Builds {
		var causes []string
		asked := false
		for _, cause := range causesOf(b.Actions) {
			name := simpleName(cause.Class)
			if cause.is(ByUpstream) { // a pipeline's build step has a subclass
				name = ByUpstream
			}
			causes, asked = append(causes, name), asked || name == "UserIdCause"
		}
		if !asked {
			all = append(all, causes...)
		}
	}
	slices.Sort(all)
	return slices.Compact(all), nil
}

func simpleName(class string) string { return class[strings.LastIndexAny(class, ".$")+1:] }
