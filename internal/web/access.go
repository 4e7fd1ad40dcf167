package web

import (
	"context"
	"net/http"
	"strings"
	"time"

	"ci-bot/internal/authz"
	"ci-bot/internal/signin"
)

// This file alone decides what a request may see. Every route passes through admit, which gives it a config without the
// projects that the visitor may not read. To a handler, those do not exist.

// readerRoutes lists the routes of a project that are open to whoever may read its repository. With sign-in, any other
// route that names a project needs a committer.
var readerRoutes = map[string]bool{
	"GET " + projectRoute: true,
	"GET " + pullRoute:    true,
	"GET " + headRoute:    true,

	"GET " + apiRoot + projectRoute:                true,
	"GET " + apiRoot + projectRoute + "/pulls":     true,
	"GET " + apiRoot + projectRoute + "/branches":  true,
	"GET " + apiRoot + projectRoute + "/breakages": true,
	"GET " + apiRoot + pullRoute:                   true,
	"GET " + apiRoot + pullRoute + "/commits":      true,
	"GET " + apiRoot + pullRoute + "/comments":     true,
	"GET " + apiRoot + headRoute:                   true,

	// The rules judge a press as they do a comment, which any reader can write.
	"POST " + projectRoute + pressPath: true,
	"POST " + pullRoute + pressPath:    true,
}

// rightsTimeout is how long a request waits for GitHub to confirm rights.
const rightsTimeout = 8 * time.Second

// visit is who a request comes from, and what they may see.
type visit struct {
	signin.Person
	role   authz.Role // in the project that the path names
	config *Config
}

type visitKey struct{}

// visitOf returns what admit found. With sign-in, a request that it has not admitted sees no project.
func (s *Site) visitOf(r *http.Request) visit {
	if s.SignIn == nil {
		return visit{config: s.Config()}
	}
	if v, admitted := r.Context().Value(visitKey{}).(visit); admitted {
		return v
	}
	return visit{config: &Config{}}
}

// router is a ServeMux on which each route passes through admit.
type router struct {
	site     *Site
	mux      *http.ServeMux
	patterns []string
}

func (m *router) Handle(pattern string, handler http.Handler) {
	m.patterns = append(m.patterns, pattern)
	m.mux.Handle(pattern, m.site.admit(handler))
}

func (m *router) HandleFunc(pattern string, handler http.HandlerFunc) { m.Handle(pattern, handler) }

// admit calls next only if the visitor may use the route.
func (s *Site) admit(next http.Handler) http.Handler {
	if s.SignIn == nil {
		return next
	}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Cache-Control", "private, no-store")
		// Under no-referrer a browser sends a form without its origin, which IsFromOwnPage needs over plain HTTP.
		w.Header().Set("Referrer-Policy", "same-origin")
		v, err := s.judge(r)
		if v.config != nil {
			r = r.WithContext(context.WithValue(r.Context(), visitKey{}, v))
		}
		if err != nil {
			s.serveError(w, r, err)
			return
		}
		next.ServeHTTP(w, r)
	})
}

// judge finds out what a request may see, and refuses it if that is not enough for its route.
func (s *Site) judge(r *http.Request) (v visit, err error) {
	ctx, cancel := context.WithTimeout(r.Context(), rightsTimeout)
	defer cancel()
	if v.Person, err = s.SignIn.Person(r.WithContext(ctx)); err != nil {
		return v, err
	}
	whole := s.Config()
	v.config = &Config{Projects: s.SignIn.Readable(ctx, v.Person, whole.Projects), LoadedAt: whole.LoadedAt, FaultyAt: whole.FaultyAt}
	if whole.Faults != "" { // they can quote any project, even one that has never been loaded
		v.config.Faults = "The last edit of the config was rejected. ci-bot's log lists the faults, and so does ci-bot validate."
	}

	repository := repositoryOf(r)
	if repository == "" {
		return v, nil
	}
	project := v.config.Projects[repository]
	if project == nil { // the answer must not tell a private project from one that does not exist
		return v, refuse(http.StatusNotFound, "There is no such project, or it is private and you are not signed in as somebody who may read it. "+
			"A project is also hidden while GitHub does not answer.")
	}
	var confirmed, certain bool
	if v.Person, confirmed = s.SignIn.Confirm(ctx, v.Person, repository); confirmed {
		v.role, certain = s.SignIn.Role(ctx, v.Person, repository, project)
	}
	isPress := r.Method == http.MethodPost // it is stored under the login, which must therefore still be theirs
	switch {
	case readerRoutes[r.Pattern] && (confirmed || !isPress), v.role >= authz.Committer:
		return v, nil
	case !v.SignedIn():
		return v, refuse(http.StatusUnauthorized, "This is for the project's committers. Sign in to see it.")
	case !certain:
		return v, refuse(http.StatusServiceUnavailable, "GitHub does not confirm your rights just now. Try again.")
	}
	return v, refuse(http.StatusForbidden, "This is for the project's committers, and %s is not one.", v.Login)
}

// repositoryOf returns the repository that a request's path names, or "".
func repositoryOf(r *http.Request) string {
	if owner := r.PathValue("owner"); owner != "" {
		return strings.ToLower(owner + "/" + r.PathValue("name"))
	}
	return ""
}

// serveError answers with an error, as JSON below /api and as a page elsewhere.
func (s *Site) serveError(w http.ResponseWriter, r *http.Request, err error) {
	if refused := s.refusalFor(r, err); strings.HasPrefix(r.URL.Path, "/api/") {
		writeJSON(w, refused.Status, refused)
	} else {
		s.writeRefusal(w, r, refused)
	}
}
