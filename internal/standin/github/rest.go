package github

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"
)

const maxRequestBytes = 4 << 20

// endpoint answers one route. It runs under the lock.
type endpoint func(*http.Request) answer

func (s *Server) routes() *http.ServeMux {
	mux := http.NewServeMux()
	mux.Handle("/", s.handler(func(*http.Request) answer { return notFound() }))
	mux.Handle(graphQLRoute, s.handler(s.graphQL))
	mux.Handle("GET /user", s.handler(s.getUser))
	mux.HandleFunc("GET /login/oauth/authorize", s.authorize)
	mux.HandleFunc("POST /login/oauth/authorize", s.authorize)
	mux.HandleFunc("POST /login/oauth/access_token", s.accessToken)
	mux.Handle("GET /orgs/{org}/teams/{slug}/memberships/{login}", s.handler(s.getMembership))
	for route, serve := range appEndpoints {
		mux.Handle(route, s.handler(func(r *http.Request) answer { return serve(s, r) }))
	}
	mux.Handle("GET /orgs/{org}/teams/{slug}/members", s.handler(s.listMembers))
	mux.Handle("GET /repos/{owner}/{repo}", s.handler(s.getRepository))
	for route, serve := range map[string]endpoint{
		"GET pulls":                            s.listPulls,
		"GET pulls/{number}":                   s.onPull(s.getPull),
		"PUT pulls/{number}/merge":             s.onPull(s.putMerge),
		"GET pulls/{number}/files":             s.onPull(s.listFiles),
		"GET pulls/{number}/reviews":           s.onPull(s.listReviews),
		"GET pulls/{number}/comments":          s.onPull(s.listPullDiffComments),
		"GET pulls/comments":                   s.listDiffComments,
		"GET issues/comments":                  s.listAllComments,
		"GET issues/{number}/comments":         s.listIssueComments,
		"POST issues/{number}/comments":        s.postComment,
		"PATCH issues/comments/{id}":           s.patchComment,
		"GET issues/events":                    s.listAllIssueEvents,
		"GET issues/{number}/events":           s.onIssue(s.listIssueEvents),
		"GET issues/{number}/labels":           s.onIssue(s.listLabels),
		"POST issues/{number}/labels":          s.onIssue(s.postLabels),
		"DELETE issues/{number}/labels/{name}": s.onIssue(s.deleteLabel),
		"POST statuses/{sha}":                  s.postStatus,
		"POST check-runs":                      s.onCheckRunChange(s.postCheckRun),
		"PATCH check-runs/{id}":                s.onCheckRunChange(s.patchCheckRun),
		"GET commits/{rest...}":                s.getCommitPart,
		"GET compare/{range...}":               s.compare,
		"GET branches":                         s.listBranches,
		"GET git/ref/heads/{branch...}":        s.getRef,
		"GET collaborators/{login}/permission": s.getPermission,
		"GET hooks":                            s.listHooks,
		"GET branches/{rest...}":               s.getBranchPart,
		"GET rules/branches/{branch...}":       s.listRules,
		// Without these two the mux would redirect to the wildcards above.
		"GET commits":       func(*http.Request) answer { return notFound() },
		"GET git/ref/heads": func(*http.Request) answer { return notFound() },
	} {
		method, path, _ := strings.Cut(route, " ")
		mux.Handle(method+" /repos/{owner}/{repo}/"+path, s.handler(func(r *http.Request) answer {
			if !strings.EqualFold(r.PathValue("owner")+"/"+r.PathValue("repo"), s.opts.Repository) {
				return notFound()
			}
			return serve(r)
		}))
	}
	return mux
}

// ServeHTTP serves the REST API.
func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	s.serverFor(r).mux.ServeHTTP(w, s.byName(r))
}

// handler keeps reading and writing outside the lock, so that a slow client
// holds up nobody else.
func (s *Server) handler(serve endpoint) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var in []byte
		if r.Body != nil {
			var err error
			if in, err = io.ReadAll(http.MaxBytesReader(w, r.Body, maxRequestBytes)); err != nil {
				serve := func(*http.Request) answer { return badJSON() }
				s.respond(w, r, serve)
				return
			}
		}
		r = r.WithContext(r.Context()) // a copy: the caller's request is not ours to change
		r.Body = io.NopCloser(bytes.NewReader(in))
		s.respond(w, r, serve)
	})
}

func (s *Server) respond(w http.ResponseWriter, r *http.Request, serve endpoint) {
	if s.host != nil {
		s.host.respond(w, r, s.asNeighbour(serve))
		return
	}
	status, body := s.exchange(w.Header(), r, serve)
	if body == nil {
		w.WriteHeader(status)
		return
	}
	w.Header().Set("Content-Type", "application/json; charset=utf-8")
	w.WriteHeader(status)
	_, _ = w.Write(body) // a client that hung up has still had its effect
}

// exchange does what all routes share: the token, the limits and the ETag.
func (s *Server) exchange(h http.Header, r *http.Request, serve endpoint) (status int, body []byte) {
	s.mu.Lock()
	defer s.unlock()
	now := s.opts.Now()
	h.Set("Date", now.UTC().Format(http.TimeFormat))
	s.usage.Requests++
	if appEndpoints[r.Pattern] != nil {
		a := failure(http.StatusUnauthorized, "A JSON web token could not be decoded")
		if s.signedByApp(r) {
			a = s.afterMove(h, r, serve)
		}
		return a.status, encode(a.body)
	}
	if s.personOf(r) != "" { // a person has limits of their own
		a := serve(r)
		return a.status, encode(a.body)
	}
	if !s.authorised(r) {
		setQuotaHeaders(h, anonymousQuota, anonymousQuota-1, now.Add(time.Hour))
		return http.StatusUnauthorized, encode(failure(http.StatusUnauthorized, "Bad credentials").body)
	}

	if r.Pattern == graphQLRoute {
		a := s.withinGraphQLLimits(h, func() answer { return s.afterMove(h, r, serve) })
		return a.status, encode(a.body)
	}

	s.quota.renew(now)
	defer func() { setQuotaHeaders(h, hourlyQuota, s.quota.remaining, s.quota.reset) }()
	if a, limited := s.quota.refuse(now, h); limited {
		s.usage.WhileLimited++
		return a.status, encode(a.body)
	}

	if s.settings.Scopes != nil {
		h.Set("X-OAuth-Scopes", strings.Join(s.settings.Scopes, ", "))
	}
	a := s.afterMove(h, r, serve)
	body = encode(a.body)
	if r.Method == http.MethodGet && a.status == http.StatusOK {
		// The tag covers this page's body alone: an unchanged page says nothing
		// about the pages after it.
		tag := fmt.Sprintf(`"%x"`, sha256.Sum256(body))
		h.Set("ETag", "W/"+tag)
		if strings.Contains(r.Header.Get("If-None-Match"), tag) {
			return http.StatusNotModified, nil
		}
	}
	if a.link != "" {
		h.Set("Link", a.link)
	}
	s.quota.remaining--
	s.usage.Charged++
	return a.status, body
}

func (s *Server) authorised(r *http.Request) bool {
	scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	return (fold(scheme) == "bearer" || fold(scheme) == "token") && token != "" && (token == s.opts.Token || s.opts.Now().Before(s.tokens[token]))
}
