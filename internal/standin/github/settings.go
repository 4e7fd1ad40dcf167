package github

import (
	"maps"
	"net/http"
	"slices"
	"strings"
)

// Settings is what an admin has set up. It is reported and, but for Rules.MergeQueue, never enforced.
type Settings struct {
	Scopes []string // of a classic token; nil for any other kind
	Hooks  []Hook
	// Protected and Rulesets give the checks that each branch requires.
	Protected, Rulesets map[string][]string
	// AdminsExempt, LinearHistory and Reviews hold for every protected branch.
	AdminsExempt, LinearHistory bool
	Reviews                     int
	// Pinned gives the App that alone may report a required check, by the check's name.
	Pinned map[string]int64
	// Rules gives each branch's other rules.
	Rules map[string]Rules
	// ForbiddenMethods are the ways to merge that the repository has switched off.
	// Only credentials that may write its contents are told.
	ForbiddenMethods []string
	// Properties are the repository's custom properties of the type multi-select.
	Properties map[string][]string
}

// Rules is what rulesets require of a branch beside checks.
type Rules struct {
	MergeQueue, LinearHistory bool
	MergeMethods              []string // those that its pull requests may use; nil for no such rule
}

// Hook is one of the repository's webhooks.
type Hook struct {
	URL      string
	Events   []string
	LastCode int // 0 if nothing was delivered
}

// Configure replaces the settings. Webhooks and the details of a protection
// show only while the token's account has the role admin.
func (s *Server) Configure(settings Settings) {
	s.mu.Lock()
	defer s.unlock()
	s.settings = settings
}

func (s *Server) isAdmin() bool { return s.roles[fold(s.opts.Login)] == "admin" }

func (s *Server) getRepository(r *http.Request) answer {
	if !strings.EqualFold(r.PathValue("owner")+"/"+r.PathValue("repo"), s.opts.Repository) {
		return notFound()
	}
	allows := func(method string) *bool {
		if !s.mayWriteContents() {
			return nil
		}
		return new(!slices.Contains(s.settings.ForbiddenMethods, method))
	}
	return ok(struct {
		*repoJSON
		HasDiscussions bool                `json:"has_discussions"`
		Network        int                 `json:"network_count"`
		Subscribers    int                 `json:"subscribers_count"`
		Merge          *bool               `json:"allow_merge_commit,omitempty"`
		Squash         *bool               `json:"allow_squash_merge,omitempty"`
		Rebase         *bool               `json:"allow_rebase_merge,omitempty"`
		Properties     map[string][]string `json:"custom_properties,omitempty"`
	}{repoJSON: s.repo(s.owner), Merge: allows("merge"), Squash: allows("squash"), Rebase: allows("rebase"), Properties: s.settings.Properties})
}

func (s *Server) mayWriteContents() bool {
	if s.opts.App.Key != nil {
		return s.opts.App.grants().Permissions["contents"] == "write"
	}
	return slices.Contains([]string{"write", "maintain", "admin"}, s.roles[fold(s.opts.Login)])
}

// listMembers knows a team once SetMembership has named it.
func (s *Server) listMembers(r *http.Request) answer {
	team, known := fold(r.PathValue("org")+"/"+r.PathValue("slug")), false
	active := map[string]bool{}
	for m, state := range s.memberships {
		known = known || m.team == team
		if m.team == team && state == "active" {
			active[m.login] = true
		}
	}
	if !known {
		return notFound()
	}
	return list(r, slices.Sorted(maps.Keys(active)), s.account)
}

type hookJSON struct {
	stamps
	ID      int      `json:"id"`
	Type    string   `json:"type"`
	Name    string   `json:"name"`
	URL     string   `json:"url"`
	PingURL string   `json:"ping_url"`
	TestURL string   `json:"test_url"`
	Active  bool     `json:"active"`
	Events  []string `json:"events"`
	Config  struct {
		URL    string `json:"url"`
		Secret string `json:"secret,omitempty"`
	} `json:"config"`
	Last struct {
		Code    *int    `json:"code"`
		Status  string  `json:"status"`
		Message *string `json:"message"`
	} `json:"last_response"`
}

func (s *Server) listHooks(r *http.Request) answer {
	if !s.isAdmin() {
		return notFound()
	}
	var all []hookJSON
	for i, h := range s.settings.Hooks {
		url := s.api("/hooks/%d", i+1)
		j := hookJSON{stamps: stampsAt(s.started), ID: i + 1, Type: "Repository", Name: "web", URL: url,
			PingURL: url + "/pings", TestURL: url + "/test", Active: true, Events: append([]string{}, h.Events...)}
		j.Config.URL, j.Config.Secret, j.Last.Status = h.URL, "********", "unused"
		if h.LastCode != 0 {
			j.Last.Code, j.Last.Status = &h.LastCode, "active"
		}
		all = append(all, j)
	}
	return list(r, all, func(j hookJSON) hookJSON { return j })
}
