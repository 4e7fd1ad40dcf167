// Package app wires the service together.
//
// Serve takes deliveries as soon as its database is open, whatever GitHub and
// Jenkins do. A config with faults never replaces a good one, and no piece of
// work sees two configs.
package app

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"ci-bot/internal/github"
	"ci-bot/internal/jenkins"
	"ci-bot/internal/matrix"
	"ci-bot/internal/metrics"
	"ci-bot/internal/store"
	"ci-bot/internal/watch"
	"ci-bot/internal/web"
	"ci-bot/internal/webhook"
)

// Defaults of the settings.
const (
	DefaultResync      = time.Minute
	DefaultResendAfter = 5 * time.Minute
	DefaultRetention   = 90 * 24 * time.Hour
)

// Settings is all that the service is given.
type Settings struct {
	ClientOptions
	Projects      matrix.Projects
	Source        Source
	Web           net.Listener // for the dashboard and the API, if wanted
	Metrics       net.Listener // nil to serve the metrics on Web, unless people sign in there
	PublicURL     string       // at which people reach the dashboard, if they can
	Demo          string       // the address of the demo's page, in the demo
	DryRun        bool
	Database      string
	GitHubURL     string
	GitHubToken   string
	WebhookSecret string
	JenkinsURL    string
	JenkinsUser   string
	JenkinsToken  string
	// With these two, people sign in to the dashboard.
	GitHubClientID, GitHubClientSecret string
	// These four may be left zero, for their defaults.
	JenkinsPublicURL   string
	JenkinsTimeout     time.Duration
	JenkinsConcurrency int
	JenkinsResendAfter time.Duration

	Resync    time.Duration
	Retention time.Duration
	Log       *slog.Logger
}

// service is the parts that the loops share.
type service struct {
	Settings
	store           *store.Store
	github          *github.Client
	jenkins         *jenkins.Client
	identities      *watch.Identities
	started         time.Time
	since           map[string]time.Time
	digests         map[string]string // of each project as served
	lastChecked     configSnapshot    // the config as last checked
	metrics         *metrics.Metrics
	dashboardConfig atomic.Pointer[web.Config] // for the dashboard
	receiver        atomic.Pointer[http.Handler]
	spool           *webhook.Spool
}

// Serve runs ci-bot on the listener until ctx is done. It needs only its
// database to start: GitHub and Jenkins may be down.
func Serve(ctx context.Context, listener net.Listener, settings Settings) (err error) {
	defer listener.Close()
	s := &service{Settings: settings, lastChecked: configSnapshot{files: settings.Source.Loaded}, metrics: metrics.New(), started: time.Now(), spool: webhook.NewSpool()}
	s.counting = s.metrics.Counting
	if err := s.checkCredentials(s.Projects); err != nil {
		return err
	}
	if s.DryRun {
		// What a dry run records as done must not be taken for done later.
		folder, err := os.MkdirTemp("", "ci-bot-dry-run-")
		if err != nil {
			return err
		}
		defer func() { _ = os.RemoveAll(folder) }() // nothing depends on it
		s.Database = filepath.Join(folder, "ci-bot.db")
		s.Log.Warn("dry run: nothing is written to GitHub, Jenkins or --database")
	}
	if s.jenkins, err = s.JenkinsClient(); err != nil {
		return err
	}
	if s.store, err = store.Open(ctx, s.Database); err != nil {
		return fmt.Errorf("open the database: %w", err)
	}
	defer func() { err = errors.Join(err, s.store.Close()) }()
	if s.github, err = s.GitHubClient(s.store); err != nil {
		return err
	}
	s.identities = watch.NewIdentities(s.store, s.github, s.Log)
	if err := s.store.AssumePruned(ctx, time.Now().Add(-s.Retention)); err != nil {
		return fmt.Errorf("prepare the database: %w", err)
	}
	if err := s.registerProjects(ctx, true); err != nil {
		return fmt.Errorf("prepare the database: %w", err)
	}

	signIn, err := s.newSignIn()
	if err != nil {
		return err
	}

	group, ctx := errgroup.WithContext(ctx)
	public := s.server(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { (*s.receiver.Load()).ServeHTTP(w, r) }))
	limitConnections(public)
	group.Go(func() error { return listen(ctx, listener, public) })
	s.serveDashboard(ctx, group, signIn)
	s.Log.Info("ready", "listen", listener.Addr().String(), "projects", len(s.Projects))
	s.runLoops(ctx)
	err = group.Wait()
	s.Log.Info("stopped")
	return err
}

// quotas gives the quota of each account for which GitHub has reported one.
func (s *service) quotas() map[string]github.Quota {
	all := map[string]github.Quota{}
	for repository := range s.dashboardConfig.Load().Projects {
		if quota := s.github.Quota(repository); quota.Limit > 0 {
			all[github.AccountName(s.github.Account(repository))] = quota
		}
	}
	return all
}
