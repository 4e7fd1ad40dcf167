package app

import (
	"context"
	"net/http"
	"time"

	"golang.org/x/sync/errgroup"

	"ci-bot/internal/metrics"
	"ci-bot/internal/signin"
	"ci-bot/internal/web"
)

// maxRightsLife is the longest that the dashboard goes by an answer about rights or visibility. A short --resync
// shortens it, to three catch-ups.
const maxRightsLife = 3 * time.Minute

// newSignIn returns nil if people are not to sign in.
func (s *service) newSignIn() (*signin.Service, error) {
	if s.GitHubClientID == "" {
		return nil, nil
	}
	return signin.New(signin.Options{ClientID: s.GitHubClientID, ClientSecret: s.GitHubClientSecret, PublicURL: s.PublicURL, GitHubURL: s.GitHubURL,
		Transport: s.transport("github", s.GitHubRoots), GitHub: s.github, Store: s.store, RightsLife: min(maxRightsLife, 3*s.Resync), Log: s.Log})
}

// serveDashboard serves the dashboard and the metrics, on those of their listeners that are wanted.
func (s *service) serveDashboard(ctx context.Context, group *errgroup.Group, signIn *signin.Service) {
	s.metrics.Watch(metrics.Sources{Backlog: s.store.Backlog, LongestPause: s.longestPause, Quotas: s.quotas})
	s.metrics.WatchWrites(s.store.Writable)
	site := &web.Site{Config: s.dashboardConfig.Load, Store: s.store, GitHub: s.github, Link: s.jenkins.Link, SignIn: signIn, Demo: s.Demo, Log: s.Log}
	switch {
	case s.Metrics != nil:
		mux := http.NewServeMux()
		mux.Handle("GET /metrics", s.metrics.Handler())
		s.Log.Info("serving the metrics", "metricsListen", s.Metrics.Addr().String())
		group.Go(func() error { return listen(ctx, s.Metrics, s.server(mux)) })
	case signIn == nil: // they count private repositories' builds too
		site.Metrics = s.metrics.Handler()
	}
	if s.Web != nil {
		s.Log.Info("serving the dashboard", "webListen", s.Web.Addr().String())
		group.Go(func() error { return listen(ctx, s.Web, s.server(site.Handler())) })
	}
}
