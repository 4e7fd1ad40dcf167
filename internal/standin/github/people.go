package github

import (
	"cmp"
	"net/http"
	"slices"
	"strings"
)

type membership struct{ team, login string }

// SetPermission gives login a role: none, read, triage, write, maintain or admin. The
// default is read on a public repository, and none on a private one. Roles are reported but not
// enforced: the token's account may always write.
func (s *Server) SetPermission(login, role string) {
	s.mu.Lock()
	defer s.unlock()
	s.account(login)
	s.roles[fold(login)] = role
	delete(s.customRoles, fold(login))
}

// SetCustomRole gives login one of the organisation's own roles, which extends a role that SetPermission takes.
func (s *Server) SetCustomRole(login, name, extends string) {
	s.mu.Lock()
	defer s.unlock()
	s.account(login)
	s.roles[fold(login)], s.customRoles[fold(login)] = extends, name
}

// SetMembership makes login an "active" or "pending" member of team, given as
// "org/slug". An empty state removes the membership.
func (s *Server) SetMembership(team, login, state string) {
	s.mu.Lock()
	defer s.unlock()
	s.memberships[membership{fold(team), fold(login)}] = state
}

// ReplaceAccount gives a login to a new account, as when its holder has changed theirs and somebody else has taken it.
// The login's roles and teams are then the new account's.
func (s *Server) ReplaceAccount(login string) {
	s.mu.Lock()
	defer s.unlock()
	delete(s.accounts, fold(login))
	s.accountIDs.Delete(fold(login))
	s.account(login)
}

// account creates a user on first mention and keeps that spelling. Its id is the same in every repository.
func (s *Server) account(login string) *userJSON {
	u := s.accounts[fold(login)]
	if u == nil {
		id, _ := cmp.Or(s.host, s).accountIDs.LoadOrStore(fold(login), s.nextID())
		u = newUserJSON(id.(int64), login)
		s.accounts[fold(login)] = u
	}
	return u
}

func (s *Server) getUser(r *http.Request) answer {
	person := s.personOf(r)
	if _, token, _ := strings.Cut(r.Header.Get("Authorization"), " "); token != s.opts.Token && person == "" {
		return failure(http.StatusForbidden, "Resource not accessible by integration")
	}
	return ok(struct {
		*userJSON
		stamps
		ViewType    string  `json:"user_view_type"`
		Name        *string `json:"name"`
		Bio         *string `json:"bio"`
		Blog        *string `json:"blog"`
		Company     *string `json:"company"`
		Email       *string `json:"email"`
		Location    *string `json:"location"`
		Hireable    *bool   `json:"hireable"`
		Followers   int     `json:"followers"`
		Following   int     `json:"following"`
		PublicGists int     `json:"public_gists"`
		PublicRepos int     `json:"public_repos"`
	}{userJSON: s.account(cmp.Or(person, s.opts.Login)), stamps: stampsAt(s.started), ViewType: "public"})
}

func (s *Server) getPermission(r *http.Request) answer {
	login := r.PathValue("login")
	role := cmp.Or(s.roles[fold(login)], "read")
	if s.opts.Private {
		role = cmp.Or(s.roles[fold(login)], "none")
	}
	permission := role
	switch role {
	case "maintain":
		permission = "write"
	case "triage":
		permission = "read"
	}
	type collaborator struct {
		*userJSON
		RoleName    string          `json:"role_name"`
		Permissions map[string]bool `json:"permissions"`
	}
	rank := slices.Index([]string{"read", "triage", "write", "maintain", "admin"}, role)
	may := map[string]bool{"pull": rank >= 0, "triage": rank >= 1, "push": rank >= 2, "maintain": rank >= 3, "admin": rank >= 4}
	role = cmp.Or(s.customRoles[fold(login)], role)
	return ok(struct {
		Permission string       `json:"permission"`
		RoleName   string       `json:"role_name"`
		User       collaborator `json:"user"`
	}{permission, role, collaborator{s.account(login), role, may}})
}

func (s *Server) getMembership(r *http.Request) answer {
	team := r.PathValue("org") + "/" + r.PathValue("slug")
	state := s.memberships[membership{fold(team), fold(r.PathValue("login"))}]
	if state == "" {
		return notFound()
	}
	return ok(struct {
		URL   string `json:"url"`
		Role  string `json:"role"`
		State string `json:"state"`
	}{apiRoot + r.URL.EscapedPath(), "member", state})
}

func accountType(login string) string {
	if strings.HasSuffix(login, "[bot]") {
		return "Bot"
	}
	return "User"
}
