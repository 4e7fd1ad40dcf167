// Package web serves the dashboard, the same data as JSON, and the metrics.
//
// Pages read only the database. With sign-in, access.go also has GitHub confirm who may see
// them, and a button stores a command; nothing else here writes.
// Pages load nothing from elsewhere, and their links are relative, so a proxy may
// put them under any path. Whatever a user wrote stays text.
package web

import (
	"context"
	"embed"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"time"

	"ci-bot/internal/github"
	"ci-bot/internal/matrix"
	"ci-bot/internal/signin"
	"ci-bot/internal/store"
)

//go:embed pages static openapi.yaml
var files embed.FS

// Site is the dashboard of one replica.
type Site struct {
	Config func() *Config
	Store  *store.Store
	GitHub interface {
		KnownLogin() string
		Account(repository string) string
		Quota(repository string) github.Quota
	}
	Link    func(job string, number int) string
	Metrics http.Handler    // nil if they are not served here
	SignIn  *signin.Service // nil if everybody may see everything, and nobody has buttons
	Demo    string          // the URL of the demo's page; empty outside the demo
	Log     *slog.Logger

	pulls  pullCache
	slots  chan struct{}
	routes *router
}

// Config is the config in use, and what became of the last edit.
type Config struct {
	Projects matrix.Projects
	LoadedAt time.Time
	Faults   string // why the last edit of the config was rejected, if it was
	FaultyAt time.Time
}

// Only maxConcurrentRequests are served at a time, and the others wait for up to queueTimeout. However busy
// the dashboard is, commands then still find a core and a connection to the database.
const (
	maxConcurrentRequests = 2
	queueTimeout          = 5 * time.Second
)

const contentSecurityPolicy = "default-src 'none'; style-src 'self'; script-src 'self'; img-src 'self'; connect-src 'self'; " +
	"form-action 'self'; base-uri 'none'; frame-ancestors 'none'"

// Handler serves all the routes.
func (s *Site) Handler() http.Handler {
	s.slots = make(chan struct{}, maxConcurrentRequests)
	mux := http.NewServeMux()
	if s.Metrics != nil {
		mux.Handle("GET /metrics", s.Metrics)
	}
	mux.Handle("GET /static/{file}", http.FileServerFS(files))
	s.routes = &router{site: s, mux: mux}
	s.pageRoutes(s.routes)
	s.apiRoutes(s.routes)
	if s.SignIn != nil {
		s.accountRoutes(s.routes)
		s.buttonRoutes(s.routes)
	}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Security-Policy", contentSecurityPolicy)
		w.Header().Set("X-Content-Type-Options", "nosniff")
		w.Header().Set("Referrer-Policy", "no-referrer")
		w.Header().Set("Cache-Control", "no-cache")
		if !redirectTrailingSlash(w, r) {
			mux.ServeHTTP(w, r)
		}
	})
}

// refusal is an error whose message may be shown to the client.
type refusal struct {
	Status  int    `json:"-"`
	Message string `json:"error"`
}

func (r *refusal) Error() string { return r.Message }

func refuse(status int, format string, args ...any) error {
	return &refusal{status, fmt.Sprintf(format, args...)}
}

// serveLimited waits for a free slot, and then calls answer. It turns any error into a refusal.
func serveLimited[T any](s *Site, r *http.Request, answer func(*request) (T, error)) (T, *refusal) {
	var none T
	waiting, cancel := context.WithTimeout(r.Context(), queueTimeout)
	defer cancel()
	select {
	case s.slots <- struct{}{}:
		defer func() { <-s.slots }()
	case <-waiting.Done():
		return none, &refusal{http.StatusServiceUnavailable, "There are too many readers at once. Try again."}
	}
	q, err := s.newRequest(r)
	if err == nil {
		var value T
		if value, err = answer(q); err == nil {
			return value, nil
		}
	}
	return none, s.refusalFor(r, err)
}

// refusalFor returns what the client is told of an error.
func (s *Site) refusalFor(r *http.Request, err error) *refusal {
	if refused, ok := errors.AsType[*refusal](err); ok {
		return refused
	}
	if r.Context().Err() == nil {
		s.Log.Warn("cannot answer a reader of the dashboard", "error", err)
	}
	return &refusal{http.StatusServiceUnavailable, "The database does not answer."}
}
