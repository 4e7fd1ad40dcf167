package jenkins

import "net/http"

// configXML gives the part of an item's settings that says what starts its
// builds. Like Jenkins, it declares XML 1.1, which many parsers refuse.
func (s *Server) configXML(n *node) reply {
	var triggers, body string
	for _, class := range n.settings.Triggers {
		triggers += "<" + class + "><spec></spec></" + class + ">"
	}
	switch {
	case n.project != nil && n.project.settings.ExtendedRead:
		var properties string
		if n.project.settings.SuppressTriggers {
			properties = "<jenkins.branch.NoTriggerBranchProperty><triggeredBranchesRegex>^$</triggeredBranchesRegex>" +
				"<strategy>NONE</strategy></jenkins.branch.NoTriggerBranchProperty>"
		}
		body = "<" + n.class() + `><sources class="jenkins.branch.MultiBranchProject$BranchSourceList"><data><jenkins.branch.BranchSource>` +
			`<strategy class="jenkins.branch.DefaultBranchPropertyStrategy"><properties class="java.util.Arrays$ArrayList">` +
			`<a class="jenkins.branch.BranchProperty-array">` + properties + "</a></properties></strategy>" +
			"</jenkins.branch.BranchSource></data></sources></" + n.class() + ">"
	case !n.settings.ExtendedRead:
		return s.denied("ExtendedRead")
	case n.settings.Freestyle:
		body = "<project><triggers>" + triggers + "</triggers></project>"
	default:
		const property = "org.jenkinsci.plugins.workflow.job.properties.PipelineTriggersJobProperty"
		body = "<flow-definition><properties><" + property + "><triggers>" + triggers + "</triggers></" + property +
			"></properties><triggers/></flow-definition>"
	}
	return reply{status: http.StatusOK, body: []byte("<?xml version='1.1' encoding='UTF-8'?>\n" + body)}.with("Content-Type", "application/xml")
}
