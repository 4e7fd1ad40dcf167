package jenkins

import (
	"cmp"
	"fmt"
	"html"
	"net/http"
	"path"
	"strconv"
	"strings"
)

// configXML gives the parts of an item's settings that say what starts, aborts
// and deletes its builds. Like Jenkins, it declares XML 1.1, which many parsers refuse.
func (s *Server) configXML(n *node) reply {
	var body string
	switch {
	case !n.extendedRead():
		return s.denied("ExtendedRead")
	case n.organization != nil:
		body = tag(n.class(), n.organization.xml())
	case n.project != nil:
		body = tag(n.class(), n.project.settings.xml())
	default:
		body = n.jobXML()
	}
	return reply{status: http.StatusOK, body: []byte("<?xml version='1.1' encoding='UTF-8'?>\n" + body)}.with("Content-Type", "application/xml")
}

func (n *node) extendedRead() bool {
	switch {
	case n.organization != nil:
		return n.organization.ExtendedRead
	case n.project != nil:
		return n.project.settings.ExtendedRead
	}
	return n.settings.ExtendedRead || n.isBranch() && n.parent.extendedRead()
}

// tag writes an element. Attributes may follow the name in opening.
func tag(opening string, content ...string) string {
	name, _, _ := strings.Cut(opening, " ")
	return "<" + opening + ">" + strings.Join(content, "") + "</" + name + ">"
}

// arrayList writes a field that holds a Java array wrapped in a list.
func arrayList(field, class, content string) string {
	return tag(field+` class="java.util.Arrays$ArrayList"`, tag(`a class="`+class+`-array"`, content))
}

// logRotator writes a field that holds "Discard old builds". Jenkins spells no limit as -1.
func logRotator(field string, days, builds, artifacts int) string {
	return tag(field+` class="hudson.tasks.LogRotator"`, fmt.Sprintf(
		"<daysToKeep>%d</daysToKeep><numToKeep>%d</numToKeep><artifactDaysToKeep>-1</artifactDaysToKeep><artifactNumToKeep>%d</artifactNumToKeep>",
		cmp.Or(days, -1), cmp.Or(builds, -1), cmp.Or(artifacts, -1)))
}

// orphanedItems is in every project and organisation folder. Its numToKeep
// counts the jobs of deleted branches, not builds.
const orphanedItems = `<orphanedItemStrategy class="com.cloudbees.hudson.plugins.folder.computed.DefaultOrphanedItemStrategy">` +
	"<pruneDeadBranches>true</pruneDeadBranches><daysToKeep>-1</daysToKeep><numToKeep>1</numToKeep></orphanedItemStrategy>"

func (s *Suppression) xml(class, regexField string) string {
	if s == nil {
		return ""
	}
	fields := tag(regexField, html.EscapeString(s.Regex))
	if s.Strategy != "" {
		fields += tag("strategy", s.Strategy)
	}
	return tag(class, fields)
}

func (o *Organization) xml() string {
	return tag("properties", o.Suppression.xml("jenkins.branch.NoTriggerOrganizationFolderProperty", "branches")) + orphanedItems
}

func (m Multibranch) xml() string {
	suppression := m.Suppression
	if m.SuppressTriggers {
		suppression = &Suppression{Regex: "^$", Strategy: "NONE"}
	}
	properties := suppression.xml("jenkins.branch.NoTriggerBranchProperty", "triggeredBranchesRegex")
	if m.discards() {
		properties += tag("jenkins.branch.BuildRetentionBranchProperty", logRotator("buildDiscarder", 0, m.NumToKeep, m.ArtifactNumToKeep))
	}
	const branchProperty, named = "jenkins.branch.BranchProperty", "jenkins.branch.NamedExceptionsBranchPropertyStrategy"
	strategy := tag(`strategy class="jenkins.branch.DefaultBranchPropertyStrategy"`, arrayList("properties", branchProperty, properties))
	if m.PropertiesFor != "" {
		exception := tag(named+"_-Named", arrayList("props", branchProperty, properties), tag("name", html.EscapeString(m.PropertiesFor)))
		strategy = tag(`strategy class="`+named+`"`, `<defaultProperties class="empty-list"/>`, arrayList("namedExceptions", named+"$Named", exception))
	}
	if len(m.BuildStrategies) > 0 {
		strategy += tag("buildStrategies", "<"+strings.Join(m.BuildStrategies, "/><")+"/>")
	}
	return orphanedItems + tag(`sources class="jenkins.branch.MultiBranchProject$BranchSourceList"`, tag("data", tag("jenkins.branch.BranchSource", strategy)))
}

func (m Multibranch) discards() bool { return m.NumToKeep != 0 || m.ArtifactNumToKeep != 0 }

// A storedProperty is a job's property. The API shows its class alone.
type storedProperty struct{ class, xml string }

// storedProperties lists a job's properties, but for its parameters and triggers.
func (n *node) storedProperties() (properties []storedProperty) {
	j := n.settings
	if n.isBranch() {
		properties = append(properties, storedProperty{class: "org.jenkinsci.plugins.workflow.multibranch.BranchJobProperty"})
	}
	if j.NumToKeep != 0 || j.ArtifactNumToKeep != 0 || j.DaysToKeep != 0 {
		properties = append(properties, storedProperty{"jenkins.model.BuildDiscarderProperty", logRotator("strategy", j.DaysToKeep, j.NumToKeep, j.ArtifactNumToKeep)})
	}
	if !j.Freestyle && (j.NoConcurrentBuilds || j.AbortPrevious) {
		properties = append(properties, storedProperty{
			"org.jenkinsci.plugins.workflow.job.properties.DisableConcurrentBuildsJobProperty", tag("abortPrevious", strconv.FormatBool(j.AbortPrevious)),
		})
	}
	if j.OverrideIndexTriggers {
		properties = append(properties, storedProperty{"jenkins.branch.OverrideIndexTriggersJobProperty", tag("enableTriggers", "true")})
	}
	return properties
}

func (n *node) jobXML() string {
	var triggers, declared, properties string
	for _, class := range n.settings.Triggers {
		triggers += tag(class, tag("spec"))
		declared += tag("string", class)
	}
	for _, p := range n.storedProperties() {
		properties += tag(p.class, p.xml)
	}
	if n.settings.Freestyle {
		return tag("project", tag("properties", properties), tag("triggers", triggers), tag("concurrentBuild", strconv.FormatBool(!n.settings.NoConcurrentBuilds)))
	}
	properties += tag("org.jenkinsci.plugins.workflow.job.properties.PipelineTriggersJobProperty", tag("triggers", triggers))
	// A declarative pipeline notes which triggers its Jenkinsfile declared, in an element of the same name.
	tracker := tag("org.jenkinsci.plugins.pipeline.modeldefinition.actions.DeclarativeJobPropertyTrackerAction", tag("triggers", declared))
	return tag("flow-definition", tag("actions", tracker), n.inheritedDiscarder(), tag("properties", properties), "<triggers/>")
}

// inheritedDiscarder is the project's "Discard old builds", which Jenkins puts
// in an old field of each job. A Jenkinsfile's own discarder does not remove it.
func (n *node) inheritedDiscarder() string {
	if !n.isBranch() {
		return ""
	}
	m := n.parent.project.settings
	if applies, _ := path.Match(cmp.Or(m.PropertiesFor, "*"), n.name); !applies || !m.discards() {
		return ""
	}
	return logRotator("logRotator", 0, m.NumToKeep, m.ArtifactNumToKeep)
}
