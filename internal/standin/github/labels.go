package github

import (
	"net/http"
	"net/url"
	"slices"
	"time"
)

type labelJSON struct {
	identity
	URL         string `json:"url"`
	Name        string `json:"name"`
	Description string `json:"description"`
	Color       string `json:"color"`
	Default     bool   `json:"default"`
}

// issueEvent is an entry in the history of an issue or a pull request. Of the many kinds, the stand-in records
// labeled, unlabeled and closed.
type issueEvent struct {
	id       int64
	on       *issue
	kind, by string
	label    *labelJSON
	at       time.Time
}

// Label has someone apply a label to pull request or issue n. The label is created if need be. If n has it
// already, in any letter case, nothing happens.
func (s *Server) Label(n int, by, name string) {
	s.mu.Lock()
	defer s.unlock()
	s.applyLabel(s.issues[n-1], by, name)
}

// Unlabel has someone remove a label from pull request or issue n, if it is there.
func (s *Server) Unlabel(n int, by, name string) {
	s.mu.Lock()
	defer s.unlock()
	s.removeLabel(s.issues[n-1], by, name)
}

// Labels lists the labels of pull request or issue n, in the order in which they were applied.
func (s *Server) Labels(n int) (names []string) {
	s.mu.Lock()
	defer s.unlock()
	if p := s.findIssue(n); p != nil {
		for _, label := range p.labels {
			names = append(names, label.Name)
		}
	}
	return names
}

func indexOfLabel(labels []*labelJSON, name string) int {
	return slices.IndexFunc(labels, func(label *labelJSON) bool { return fold(label.Name) == fold(name) })
}

func (s *Server) applyLabel(p *issue, by, name string) {
	if indexOfLabel(p.labels, name) >= 0 {
		return
	}
	if indexOfLabel(s.labels, name) < 0 {
		s.labels = append(s.labels, &labelJSON{identity: identify(s.nextID()), URL: s.api("/labels/%s", url.PathEscape(name)), Name: name, Color: "ededed"})
	}
	label := s.labels[indexOfLabel(s.labels, name)]
	p.labels = append(p.labels, label)
	s.labelChanged(p, "labeled", by, label)
}

func (s *Server) removeLabel(p *issue, by, name string) (removed bool) {
	i := indexOfLabel(p.labels, name)
	if i < 0 {
		return false
	}
	label := p.labels[i]
	p.labels = slices.Delete(p.labels, i, i+1)
	s.labelChanged(p, "unlabeled", by, label)
	return true
}

// labelChanged records the event and sends the delivery, which does not name the event's id.
func (s *Server) labelChanged(p *issue, action, by string, label *labelJSON) {
	p.UpdatedAt = s.now()
	s.recordEvent(p, action, by, label)
	if p.isPull {
		e := s.pullEvent(action, p, by)
		e.Label = label
		s.emit("pull_request", e)
	}
}

func (s *Server) recordEvent(p *issue, kind, by string, label *labelJSON) {
	s.issueEvents = append(s.issueEvents, &issueEvent{id: s.nextID(), on: p, kind: kind, by: by, label: label, at: s.now()})
}

// onIssue makes an endpoint for the issue or pull request whose number is in the path.
func (s *Server) onIssue(serve func(*http.Request, *issue) answer) endpoint {
	return func(r *http.Request) answer {
		if p := s.findIssue(number(r)); p != nil {
			return serve(r, p)
		}
		return notFound()
	}
}

func (s *Server) listLabels(r *http.Request, p *issue) answer {
	return list(r, p.labels, func(label *labelJSON) *labelJSON { return label })
}

func (s *Server) postLabels(r *http.Request, p *issue) answer {
	var in struct {
		Labels []string `json:"labels"`
	}
	if !decode(r, &in) {
		return badJSON()
	}
	if len(in.Labels) == 0 || slices.Contains(in.Labels, "") {
		return invalid("Label", "name", "name is missing")
	}
	for _, name := range in.Labels {
		s.applyLabel(p, s.opts.Login, name)
	}
	return ok(p.labels)
}

func (s *Server) deleteLabel(r *http.Request, p *issue) answer {
	if !s.removeLabel(p, s.opts.Login, r.PathValue("name")) {
		return failure(http.StatusNotFound, "Label does not exist")
	}
	return ok(append([]*labelJSON{}, p.labels...))
}

type eventLabelJSON struct {
	Name  string `json:"name"`
	Color string `json:"color"`
}

type issueEventJSON struct {
	identity
	URL       string          `json:"url"`
	Actor     *userJSON       `json:"actor"`
	Event     string          `json:"event"`
	CommitID  null            `json:"commit_id"`
	CommitURL null            `json:"commit_url"`
	CreatedAt time.Time       `json:"created_at"`
	App       null            `json:"performed_via_github_app"`
	Label     *eventLabelJSON `json:"label,omitempty"`
	Issue     *issueJSON      `json:"issue,omitempty"`
}

func (s *Server) issueEventJSON(e *issueEvent) issueEventJSON {
	j := issueEventJSON{identity: identify(e.id), URL: s.api("/issues/events/%d", e.id), Actor: s.account(e.by), Event: e.kind, CreatedAt: e.at}
	if e.label != nil {
		j.Label = &eventLabelJSON{e.label.Name, e.label.Color}
	}
	return j
}

// visibleEvents returns a copy of the events that a read shows, oldest first.
func (s *Server) visibleEvents() []*issueEvent {
	if s.replica != nil {
		return slices.Clone(s.issueEvents[:s.replica.issueEvents])
	}
	return slices.Clone(s.issueEvents)
}

// listAllIssueEvents gives the newest first, each with its issue as that is now. It takes no since.
func (s *Server) listAllIssueEvents(r *http.Request) answer {
	events := s.visibleEvents()
	slices.Reverse(events)
	return list(r, events, func(e *issueEvent) issueEventJSON {
		j := s.issueEventJSON(e)
		j.Issue = new(s.issueJSON(e.on))
		return j
	})
}

// listIssueEvents gives the oldest first.
func (s *Server) listIssueEvents(r *http.Request, p *issue) answer {
	return list(r, slices.DeleteFunc(s.visibleEvents(), func(e *issueEvent) bool { return e.on != p }), s.issueEventJSON)
}
