package github

import (
	"maps"
	"net/http"
	"slices"
	"strings"
)

// Settings is what an admin has set up. It is reported, and never enforced.
type Settings struct {
	Scopes []string // of a classic token; nil for any other kind
	Hooks  []Hook
	// Protected and Rulesets give the checks that each branch requires.
	Protected, Rulesets map[string][]string
	// AdminsExempt and Reviews hold for every protected branch.
	AdminsExempt bool
	Reviews      int
}

// Hook is one of the repository's webhooks.
type Hook struct {
	URL                string
	Events             []string
	Inactive, NoSecret bool
	LastCode           int // 0 if nothing was delivered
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
	return ok(struct {
		*repoJSON
		HasDiscussions bool `json:"has_discussions"`
		Network        int  `json:"network_count"`
		Subscribers    int  `json:"subscribers_count"`
	}{repoJSON: s.repo(s.owner)})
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
			PingURL: url + "/pings", TestURL: url + "/test", Active: !h.Inactive, Events: append([]string{}, h.Events...)}
		j.Config.URL, j.Last.Status = h.URL, "unused"
		if !h.NoSecret {
			j.Config.Secret = "********"
		}
		if h.LastCode != 0 {
			j.Last.Code, j.Last.Status = &h.LastCode, "active"
		}
		all = append(all, j)
	}
	return list(r, all, func(j hookJSON) hookJSON { return j })
}
