package jenkins

import (
	"context"
	"encoding/xml"
	"regexp"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"ci-bot/internal/call"
)

// element is any part of a config.xml, whose shape depends on the plugins.
type element struct {
	XMLName  xml.Name
	Class    string    `xml:"class,attr"`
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

// child finds a direct child. If there is none, it gives an element that does not exist.
func (e element) child(name string) element {
	if i := slices.IndexFunc(e.Children, func(c element) bool { return c.XMLName.Local == name }); i >= 0 {
		return e.Children[i]
	}
	return element{}
}

func (e element) exists() bool { return e.XMLName.Local != "" }

// Jenkins declares XML 1.1, which encoding/xml refuses, and may use that
// version's references to control characters.
var onlyInXML11 = regexp.MustCompile(`^\s*<\?xml[^>]*\?>|&#x1?[0-9a-fA-F];`)

// configXML reads an item's settings, which takes the permission
// Job/ExtendedRead. They may hold secrets, so their text must not leave this
// package. what names the file in errors.
func (c *Client) configXML(ctx context.Context, item, what string) (element, error) {
	var root element
	decode := func(body []byte) error {
		if xml.Unmarshal(onlyInXML11.ReplaceAll(body, nil), &root) != nil || root.XMLName.Local == "html" {
			return &call.Failure{Reason: "Jenkins's answer is not a config.xml"}
		}
		return nil
	}
	if err := c.read(ctx, request{folder: jobPath(item), leaf: "config.xml", decode: decode, limit: maxJob}, what); err != nil {
		return element{}, err
	}
	return root, nil
}

// branchSources lists the branch sources of a multibranch project.
func branchSources(project element) ([]element, error) {
	sources := project.all("jenkins.branch.BranchSource")
	if len(sources) == 0 {
		return nil, &call.Failure{Reason: "Its config.xml names no branch source"}
	}
	return sources, nil
}

// In a named exception, only * and ? are special.
var escapeGlob = strings.NewReplacer(`\`, `\\`, "[", `\[`, "{", `\{`)

// branchProperties picks the properties that a source's strategy gives to a
// name. With "Named branches get different properties", the first match wins.
func branchProperties(strategy element, name string) element {
	const namedExceptions = "jenkins.branch.NamedExceptionsBranchPropertyStrategy"
	if strategy.Class != namedExceptions {
		return strategy
	}
	for _, exception := range strategy.all(namedExceptions + "_-Named") {
		for pattern := range strings.SplitSeq(exception.child("name").Text, ",") {
			pattern, inverted := strings.CutPrefix(strings.TrimSpace(pattern), "!")
			if doublestar.MatchUnvalidated(escapeGlob.Replace(strings.ToLower(pattern)), strings.ToLower(name)) != inverted {
				return exception.child("props")
			}
		}
	}
	return strategy.child("defaultProperties")
}
