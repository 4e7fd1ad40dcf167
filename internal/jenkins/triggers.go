package jenkins

import (
	"context"
	"encoding/xml"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"ci-bot/internal/ci"
)

// ByScan stands, among triggers, for a multibranch project's scans and events.
const ByScan = "its scans and GitHub's events"

// ByUpstream is the cause of a build that another job started.
const ByUpstream = "UpstreamCause"

// element is any part of a config.xml, whose shape depends on the plugins.
type element struct {
	XMLName  xml.Name
	Text     string    `xml:",chardata"`
	Children []element `xml:",any"`
}

// all finds the elements of a name, at any depth.
func (e element) all(name string) (found []element) {
	for _, child := range e.Children {
		if child.XMLName.Local == name {
			found = append(found, child)
		}
		found = append(found, child.all(name)...)
	}
	return found
}

// Jenkins declares XML 1.1, which encoding/xml refuses, and may use that
// version's references to control characters.
var onlyInXML11 = regexp.MustCompile(`^\s*<\?xml[^>]*\?>|&#x1?[0-9a-fA-F];`)

// Triggers lists what, in the settings of a job or a multibranch project,
// starts builds unasked. It takes the permission Job/ExtendedRead. Only names
// leave here: the settings may hold secrets.
func (c *Client) Triggers(ctx context.Context, e Entry) (triggers []string, err error) {
	a, err := c.send(ctx, request{method: http.MethodGet, folder: jobPath(e.Path), leaf: "config.xml"})
	if err != nil {
		return nil, err
	}
	if a.status != http.StatusOK {
		return nil, a.failure("its config.xml", "read")
	}
	var root element
	if xml.Unmarshal([]byte(onlyInXML11.ReplaceAllString(a.body, "")), &root) != nil || root.XMLName.Local == "html" {
		return nil, &ci.Failure{Reason: "Jenkins's answer is not a config.xml"}
	}
	if e.Kind == Multibranch { // whose own triggers start scans, not builds
		if sources := root.all("jenkins.branch.BranchSource"); len(sources) == 0 {
			return nil, &ci.Failure{Reason: "Its config.xml names no branch source"}
		} else if slices.ContainsFunc(sources, buildsByItself) {
			return []string{ByScan}, nil
		}
		return nil, nil
	}
	for _, list := range root.all("triggers") {
		for _, trigger := range list.Children {
			triggers = append(triggers, simpleName(trigger.XMLName.Local))
		}
	}
	return triggers, nil
}

// buildsByItself reports whether a branch source lacks a suppression that
// covers both scans and events, for pull requests.
func buildsByItself(source element) bool {
	partial := func(e element) bool { return e.Text != "NONE" }
	exempts := func(e element) bool {
		pattern, err := regexp.Compile("^(?:" + e.Text + ")$")
		return err != nil || pattern.MatchString("PR-1")
	}
	return !slices.ContainsFunc(source.all("jenkins.branch.NoTriggerBranchProperty"), func(property element) bool {
		return !slices.ContainsFunc(property.all("strategy"), partial) && !slices.ContainsFunc(property.all("triggeredBranchesRegex"), exempts)
	})
}

// UnaskedCauses lists the causes of those of a job's last five builds that no user asked for.
func (c *Client) UnaskedCauses(ctx context.Context, path string) ([]string, error) {
	var j job
	if err := c.get(ctx, jobPath(path), "builds[actions[causes[userId]]]{0,5}", named(path), &j); err != nil {
		return nil, err
	}
	var all []string
	for _, b := range j.Builds {
		var causes []string
		asked := false
		for _, a := range b.Actions {
			for _, cause := range a.Causes {
				name := simpleName(cause.Class)
				if strings.HasSuffix(name, ByUpstream) { // a pipeline's build step has a subclass
					name = ByUpstream
				}
				causes, asked = append(causes, name), asked || name == "UserIdCause"
			}
		}
		if !asked {
			all = append(all, causes...)
		}
	}
	slices.Sort(all)
	return slices.Compact(all), nil
}

func simpleName(class string) string { return class[strings.LastIndexAny(class, ".$")+1:] }
