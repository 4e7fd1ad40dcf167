package report

import (
	"net/url"
	"strconv"
	"strings"

	"ci-bot/internal/ci"
)

// ProjectPath is where a repository's page is, below the dashboard's root or the API's.
func ProjectPath(repository string) string { return "projects/" + repository }

// SubjectPath is where a subject's page is, below the dashboard's root or the API's.
func SubjectPath(s ci.Subject) string {
	if s.IsBranch() {
		return ProjectPath(s.Repository) + "/heads/" + s.SHA + "/" + (&url.URL{Path: s.Branch}).EscapedPath()
	}
	return ProjectPath(s.Repository) + "/pulls/" + strconv.Itoa(s.Number)
}

func (w Writer) page(s ci.Subject) string {
	if w.Dashboard == "" {
		return ""
	}
	return w.Dashboard + "/" + SubjectPath(s)
}

// ChildLink gives the page of a child build, or of a matrix project's run, which Jenkins also shows below its build.
func (w Writer) ChildLink(child ci.ChildBuild) string {
	link := w.Link(child.Job, child.Number)
	if child.Configuration == "" {
		return link
	}
	return strings.TrimSuffix(link, "/") + "/" + url.PathEscape(child.Configuration) + "/"
}

// artifactName shows the name of one of a report's artifacts, as a link if its rule asked for one.
func (w Writer) artifactName(report *ci.Report, name string) string {
	file, linked := report.Links[name]
	if !linked {
		return code(name)
	}
	address := strings.TrimSuffix(w.ChildLink(ci.ChildBuild{Job: file.Job, Number: file.Number, Configuration: file.Configuration}), "/") + "/artifact"
	for part := range strings.SplitSeq(file.Path, "/") {
		address += "/" + url.PathEscape(part)
	}
	return "[" + code(name) + "](<" + address + ">)"
}

func (w Writer) link(r *ci.Run) string {
	if r == nil || r.Job == "" {
		return ""
	}
	if r.Reused != nil {
		return w.Link(r.Reused.Job, r.Reused.Number)
	}
	return w.Link(r.Job, r.Number)
}
