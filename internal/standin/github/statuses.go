package github

import (
	"cmp"
	"net/http"
	"slices"
	"strings"
	"unicode/utf8"
)

const (
	maxDescriptionLength  = 140
	maxStatusesPerContext = 1000
)

// Status is one commit status.
type Status struct{ Context, State, Description, URL, Creator string }

type status struct {
	Status
	stamps
	id int64
}

// Statuses returns the latest status of each context on sha. Contexts that
// differ only in case are one context, under its latest spelling.
func (s *Server) Statuses(sha string) map[string]Status {
	s.mu.Lock()
	defer s.unlock()
	byContext := map[string]Status{}
	if c := s.commits[sha]; c != nil {
		for _, st := range c.latestStatuses() {
			byContext[st.Context] = st.Status
		}
	}
	return byContext
}

// StatusHistory returns every status set on sha, oldest first.
func (s *Server) StatusHistory(sha string) []Status {
	s.mu.Lock()
	defer s.unlock()
	c := s.commits[sha]
	if c == nil {
		return nil
	}
	return convert(c.statuses, func(st *status) Status { return st.Status })
}

// SetStatus has st.Creator ("other-ci" if empty) set a status on sha.
func (s *Server) SetStatus(sha string, st Status) {
	s.mu.Lock()
	defer s.unlock()
	st.Context, st.Creator = cmp.Or(st.Context, "default"), cmp.Or(st.Creator, "other-ci")
	s.addStatus(s.ensureCommit(sha), st)
}

// ExpireStatuses deletes the statuses on sha, as GitHub does at the end of the
// repository's retention period. No event tells of it.
func (s *Server) ExpireStatuses(sha string) {
	s.mu.Lock()
	defer s.unlock()
	s.ensureCommit(sha).statuses = nil
}

func (s *Server) addStatus(c *commit, in Status) *status {
	st := &status{Status: in, stamps: stampsAt(s.now()), id: s.nextID()}
	c.statuses = append(c.statuses, st)
	c.posted[fold(st.Context)]++
	s.emit("status", s.statusEvent(c, st))
	return st
}

func (c *commit) latestStatuses() []*status {
	var latest []*status
	seen := map[string]bool{}
	for _, st := range slices.Backward(c.statuses) {
		if key := fold(st.Context); !seen[key] {
			seen[key] = true
			latest = append(latest, st)
		}
	}
	slices.Reverse(latest)
	return latest
}

func (s *Server) postStatus(r *http.Request) answer {
	var in struct {
		State       string `json:"state"`
		Context     string `json:"context"`
		Description string `json:"description"`
		URL         string `json:"target_url"`
	}
	if !decode(r, &in) {
		return badJSON()
	}
	if !s.quota.admitStatus(s.opts.Now()) {
		s.usage.WhileLimited++
		return secondaryRefusal(http.StatusForbidden)
	}
	c, context := s.commits[r.PathValue("sha")], cmp.Or(in.Context, "default")
	switch {
	case c == nil, s.isHidden(c):
		return noCommit(r.PathValue("sha"))
	case !slices.Contains([]string{"error", "failure", "pending", "success"}, in.State):
		return invalid("Status", "state", "state is not included in the list")
	case utf8.RuneCountInString(in.Description) > maxDescriptionLength:
		return invalid("Status", "description", "description is too long (maximum is 140 characters)")
	case strings.ContainsFunc(in.Description, func(r rune) bool { return utf8.RuneLen(r) == 4 }):
		return invalid("Status", "description", "description doesn't accept 4-byte Unicode")
	case c.posted[fold(context)] >= maxStatusesPerContext:
		return invalid("Status", "", "This SHA and context has reached the maximum number of statuses.")
	}
	s.usage.Statuses++
	st := s.addStatus(c, Status{context, in.State, in.Description, in.URL, s.opts.Login})
	return created(struct {
		statusJSON
		Creator *userJSON `json:"creator"`
	}{s.statusJSON(c, st), s.account(st.Creator)})
}

// getCommitPart tells commits/REF/status from commits/REF/check-runs, which
// the mux cannot do because REF may hold slashes.
func (s *Server) getCommitPart(r *http.Request) answer {
	if ref, found := strings.CutSuffix(r.PathValue("rest"), "/status"); found {
		return s.getCombinedStatus(r, ref)
	}
	if ref, found := strings.CutSuffix(r.PathValue("rest"), "/statuses"); found {
		return s.listStatuses(r, ref)
	}
	if ref, found := strings.CutSuffix(r.PathValue("rest"), "/check-runs"); found {
		return s.listCheckRuns(r, ref)
	}
	if ref, found := strings.CutSuffix(r.PathValue("rest"), "/pulls"); found {
		return s.listCommitPulls(r, ref)
	}
	return notFound()
}

func (s *Server) getCombinedStatus(r *http.Request, ref string) answer {
	c := s.resolve(ref)
	if c == nil {
		return notFound()
	}
	latest := c.latestStatuses()
	shown, link := page(r, latest)
	return answer{status: http.StatusOK, link: link, body: struct {
		State      string       `json:"state"`
		SHA        string       `json:"sha"`
		Total      int          `json:"total_count"`
		Statuses   []statusJSON `json:"statuses"`
		Repository *repoJSON    `json:"repository"`
		CommitURL  string       `json:"commit_url"`
		URL        string       `json:"url"`
	}{
		combinedState(latest), c.sha, len(latest),
		convert(shown, func(st *status) statusJSON { return s.statusJSON(c, st) }),
		s.repo(s.owner), s.api("/commits/%s", c.sha), s.api("/commits/%s/status", c.sha),
	}}
}

// listStatuses gives every status, newest first, with who set it.
func (s *Server) listStatuses(r *http.Request, ref string) answer {
	c := s.resolve(ref)
	if c == nil {
		return notFound()
	}
	type signed struct {
		statusJSON
		Creator *userJSON `json:"creator"`
	}
	all := slices.Clone(c.statuses)
	slices.Reverse(all)
	return list(r, all, func(st *status) signed { return signed{s.statusJSON(c, st), s.account(st.Creator)} })
}

func combinedState(latest []*status) string {
	has := func(state string) bool {
		return slices.ContainsFunc(latest, func(st *status) bool { return st.State == state })
	}
	switch {
	case has("error") || has("failure"):
		return "failure"
	case has("pending") || len(latest) == 0:
		return "pending"
	}
	return "success"
}

// statusJSON has no creator: the combined status does not say who set what.
type statusJSON struct {
	identity
	stamps
	URL         string  `json:"url"`
	AvatarURL   string  `json:"avatar_url"`
	State       string  `json:"state"`
	Context     string  `json:"context"`
	Description *string `json:"description"`
	TargetURL   *string `json:"target_url"`
}

func (s *Server) statusJSON(c *commit, st *status) statusJSON {
	return statusJSON{
		identity: identify(st.id), stamps: st.stamps,
		URL: s.api("/statuses/%s", c.sha), AvatarURL: s.account(st.Creator).Avatar,
		State: st.State, Context: st.Context,
		Description: orNull(st.Description), TargetURL: orNull(st.URL),
	}
}
