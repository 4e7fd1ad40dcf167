package github

import (
	"encoding/json"
	"net/http"
	"strings"
)

// AddRepository makes another repository on the same GitHub, and returns its Server. This Server answers the API's
// requests for it, with the same token and quota. It sends no deliveries. The App is not installed on it, so the
// installation's tokens can read it only if it is public.
func (s *Server) AddRepository(repository string, private bool) *Server {
	s.mu.Lock()
	defer s.unlock()
	other := New(Options{Repository: repository, Private: private, Login: s.opts.Login, Now: s.opts.Now})
	other.host = s
	s.neighbours.Store(fold(repository), other)
	return other
}

// serverFor returns the Server whose repository a request is about.
func (s *Server) serverFor(r *http.Request) *Server {
	if parts := strings.SplitN(r.URL.Path, "/", 5); len(parts) > 3 && parts[1] == "repos" && !strings.HasSuffix(r.URL.Path, "/installation") {
		if other, ok := s.neighbours.Load(fold(parts[2] + "/" + parts[3])); ok {
			return other.(*Server)
		}
	}
	return s
}

// asNeighbour makes an endpoint of a repository from AddRepository fit to be served by its host, under the host's lock.
func (s *Server) asNeighbour(serve endpoint) endpoint {
	return func(r *http.Request) answer {
		s.mu.Lock()
		defer s.unlock()
		switch _, token, _ := strings.Cut(r.Header.Get("Authorization"), " "); {
		case token == s.host.opts.Token:
		case s.opts.Private:
			return notFound()
		case r.Method != http.MethodGet:
			return failure(http.StatusForbidden, "Resource not accessible by integration")
		}
		a := serve(r)
		a.body = json.RawMessage(encode(a.body)) // while the lock is held
		return a
	}
}
