package github

import (
	"fmt"
	"maps"
	"net/http"
	"strings"
)

// Rename gives the repository another name, or another owner. Its former names
// redirect to its id. A test that has another repository take one of them must
// send the requests for that name to another Server, which ends the redirect.
func (s *Server) Rename(repository string) {
	s.mu.Lock()
	defer s.unlock()
	s.rename(repository)
}

// Transfer is Rename to an owner that has another installation of the App. The
// former installation's tokens keep only the rights that any outsider has.
func (s *Server) Transfer(repository string, installation int64) {
	s.mu.Lock()
	defer s.unlock()
	s.opts.App.Installation, s.outsiders = installation, maps.Clone(s.tokens)
	s.rename(repository)
}

func (s *Server) rename(repository string) {
	action, formerOwner := "renamed", s.owner
	s.formerNames[fold(s.opts.Repository)] = true
	delete(s.formerNames, fold(repository))
	s.opts.Repository = repository
	if s.owner, s.name, _ = strings.Cut(repository, "/"); s.owner != formerOwner {
		action, s.account(s.owner).Type = "transferred", "Organization"
	}
	delete(s.repos, fold(formerOwner))
	delete(s.repos, fold(s.owner))
	s.emit("repository", s.envelope(action, s.owner))
}

// answersTo reports whether a name is the repository's, or a former one that no repository from AddRepository has taken.
func (s *Server) answersTo(name string) bool {
	_, taken := s.neighbours.Load(fold(name))
	return fold(name) == fold(s.opts.Repository) || s.formerNames[fold(name)] && !taken
}

func (s *Server) pathByID() string { return fmt.Sprint("/repositories/", s.opts.ID) }

// byName turns a request that names the repository by its id into one that has its present name.
func (s *Server) byName(r *http.Request) *http.Request {
	rest, byID := strings.CutPrefix(r.URL.Path, s.pathByID())
	if !byID || rest != "" && rest[0] != '/' {
		return r
	}
	s.mu.Lock()
	defer s.unlock()
	r = r.Clone(r.Context())
	r.URL.Path, r.URL.RawPath = "/repos/"+s.opts.Repository+rest, ""
	return r
}

// afterMove answers a request that a rename or a transfer keeps from being served, and passes on any other.
func (s *Server) afterMove(h http.Header, r *http.Request, serve endpoint) answer {
	_, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	_, outsider := s.outsiders[token]
	switch named := r.PathValue("owner") + "/" + r.PathValue("repo"); {
	case outsider && s.opts.Private:
		return notFound()
	case s.formerNames[fold(named)]:
		target := strings.Replace(location(r), "/repos/"+named, s.pathByID(), 1)
		if r.URL.RawQuery != "" {
			target += "?" + r.URL.RawQuery
		}
		if h.Set("Location", target); r.Method == http.MethodGet {
			return failure(http.StatusMovedPermanently, "Moved Permanently")
		}
		return failure(http.StatusTemporaryRedirect, "Moved Permanently")
	case outsider && r.Method != http.MethodGet:
		return failure(http.StatusForbidden, "Resource not accessible by integration")
	}
	return serve(r)
}
