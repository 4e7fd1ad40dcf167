// Package web serves the dashboard, the same data as JSON, and the metrics.
//
// It only reads, and only the database: no page asks GitHub or Jenkins anything.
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
	Metrics http.Handler
	Demo    string // the address of the demo's own page, where all this is simulated
	Log     *slog.Logger

	pulls pullCache
	turns chan struct{}
}

// Config is the config in use, and what became of the last edit.
type Config struct {
	Projects matrix.Projects
	LoadedAt time.Time
	Faults   string // of an edit that is not in use
	FaultyAt time.Time
}

// Readers take turns, so that however many there are, commands still find a
// core and a connection to the database.
const (
	atOnce   = 2
	patience = 5 * time.Second
)

const policy = "default-src 'none'; style-src 'self'; script-src 'self'; img-src 'self'; connect-src 'self'; " +
	"form-action 'self'; base-uri 'none'; frame-ancestors 'none'"

// Handler serves all the routes.
func (s *Site) Handler() http.Handler {
	s.turns = make(chan struct{}, atOnce)
	mux := http.NewServeMux()
	mux.Handle("GET /metrics", s.Metrics)
	mux.Handle("GET /static/{file}", http.FileServerFS(files))
	s.pageRoutes(mux)
	s.apiRoutes(mux)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Security-Policy", policy)
		w.Header().Set("X-Content-Type-Options", "nosniff")
		w.Header().Set("Referrer-Policy", "no-referrer")
		w.Header().Set("Cache-Control", "no-cache")
		mux.ServeHTTP(w, r)
	})
}

// refusal is an error that the reader may see.
type refusal struct {
	Status  int    `json:"-"`
	Message string `json:"error"`
}

func (r *refusal) Error() string { return r.Message }

func refuse(status int, format string, args ...any) error {
	return &refusal{status, fmt.Sprintf(format, args...)}
}

// inTurn makes an answer when it is the request's turn. Any error comes back as a refusal.
func inTurn[T any](s *Site, r *http.Request, answer func(*request) (T, error)) (T, *refusal) {
	var none T
	waiting, cancel := context.WithTimeout(r.Context(), patience)
	defer cancel()
	select {
	case s.turns <- struct{}{}:
		defer func() { <-s.turns }()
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
	if refused, ok := errors.AsType[*refusal](err); ok {
		return none, refused
	}
	if r.Context().Err() == nil {
		s.Log.Warn("cannot answer a reader of the dashboard", "error", err)
	}
	return none, &refusal{http.StatusServiceUnavailable, "The database does not answer."}
}
