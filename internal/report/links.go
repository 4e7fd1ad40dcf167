package report

import (
	"net/url"
	"strconv"

	"ci-bot/internal/ci"
)

// ProjectPath is where a repository's page is, below the dashboard's root or the API's.
func ProjectPath(repository string) string { return "projects/" + repository }

// SubjectPath is the same for a subject.
func SubjectPath(s ci.Subject) string {
	if s.Branch != "" {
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

func (w Writer) link(r *ci.Run) string {
	if r == nil || r.Job == "" {
		return ""
	}
	return w.Link(r.Job, r.Number)
}
