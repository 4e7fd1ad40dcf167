// Package app wires the service together.
package app

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"ci-bot/internal/controller"
	"ci-bot/internal/examine"
	"ci-bot/internal/github"
	"ci-bot/internal/jenkins"
	"ci-bot/internal/matrix"
	"ci-bot/internal/publish"
	"ci-bot/internal/store"
	"ci-bot/internal/watch"
	"ci-bot/internal/web"
	"ci-bot/internal/webhook"
)

// Defaults of the settings.
const (
	DefaultResync    = time.Minute
	DefaultRetention = 90 * 24 * time.Hour
)

// Settings is all that the service is given.
type Settings struct {
	Trust
	Projects      matrix.Projects
	Source        Source
	Web           net.Listener // for /metrics, if wanted
	DryRun        bool
	Database      string
	GitHubURL     string
	GitHubToken   string
	WebhookSecret string
	JenkinsURL    string
	JenkinsUser   string
	JenkinsToken  string
	Resync        time.Duration
	Retention     time.Duration
	Log           *slog.Logger
}

// service is the parts that the loops share.
type service struct {
	Settings
	store    *store.Store
	github   *github.Client
	jenkins  *jenkins.Client
	since    map[string]time.Time
	digests  map[string]string // of each project as served
	tried    reading           // the config as last checked
	metrics  *web.Metrics
	receiver atomic.Pointer[http.Handler]
}

// Serve runs ci-bot on the listener until ctx is done. It needs only its
// database to start: GitHub and Jenkins may be down.
func Serve(ctx context.Context, listener net.Listener, settings Settings) (err error) {
	defer listener.Close()
	s := &service{Settings: settings, tried: reading{files: settings.Source.Loaded}, metrics: web.NewMetrics()}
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
	if err := s.enrol(ctx); err != nil {
		return fmt.Errorf("prepare the database: %w", err)
	}

	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error {
		return s.listen(ctx, listener, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { (*s.receiver.Load()).ServeHTTP(w, r) }))
	})
	if s.Web != nil {
		s.Log.Info("serving /metrics", "webListen", s.Web.Addr().String())
		group.Go(func() error { return s.listen(ctx, s.Web, web.Handler(s.metrics)) })
	}
	s.Log.Info("ready", "listen", listener.Addr().String(), "projects", len(s.Projects))
	s.work(ctx)
	err = group.Wait()
	s.Log.Info("stopped")
	return err
}

// work runs the loops until ctx is done. A new config gets new loops, after the
// old ones have ended, so no piece of work ever sees two.
func (s *service) work(ctx context.Context) {
	for {
		running, stop := context.WithCancel(ctx)
		var loops sync.WaitGroup
		s.startLoops(running, &loops)
		next := s.nextConfig(ctx)
		stop()
		loops.Wait()
		if next == nil {
			return
		}
		s.Projects = next
		for err := s.enrol(ctx); err != nil; err = s.enrol(ctx) {
			s.Log.Warn("cannot record the new config yet", "error", err)
			select {
			case <-ctx.Done():
				return
			case <-time.After(time.Second):
			}
		}
		s.metrics.Reloaded(nil)
		s.Log.Info("config reloaded", "projects", len(next))
	}
}

// enrol records the projects, has deliveries taken for them, and makes sure
// that the standing work rows exist.
func (s *service) enrol(ctx context.Context) error {
	since, digests := map[string]time.Time{}, map[string]string{}
	for repository, project := range s.Projects {
		text, err := json.Marshal(project.Project)
		if err != nil {
			return err
		}
		digests[repository] = fmt.Sprintf("%x", sha256.Sum256(text))
		changedOver := s.digests != nil && s.digests[repository] != digests[repository]
		if since[repository], err = s.store.Serve(ctx, repository, digests[repository], changedOver, time.Now()); err != nil {
			return err
		}
	}
	s.since, s.digests = since, digests
	receiver := &webhook.Receiver{Projects: s.Projects, Secret: []byte(s.WebhookSecret), Store: s.store, Login: s.github.KnownLogin, Log: s.Log}
	s.receiver.Store(new(receiver.Handler()))
	return errors.Join(s.store.Wake(ctx, store.Watch, "jenkins"), s.store.Wake(ctx, store.Tally, "runs"), s.store.Wake(ctx, store.Prune, "closed"))
}

func (s *service) startLoops(ctx context.Context, loops *sync.WaitGroup) {
	now := func() time.Time { return time.Now().UTC() }
	toGitHub, toJenkins := forge(s.github), buildServer(s.jenkins)
	if s.DryRun {
		toGitHub, toJenkins = dryGitHub{toGitHub, s.Log}, dryJenkins{toJenkins, s.Log}
	}
	drive := &controller.Controller{Projects: s.Projects, Since: s.since, Resync: s.Resync, Retention: s.Retention,
		Store: s.store, GitHub: toGitHub, Jenkins: toJenkins, Log: s.Log, Now: now, NewCalls: controller.Concurrent}
	publisher := &publish.Publisher{Projects: s.Projects, Store: s.store, GitHub: toGitHub, Link: s.jenkins.Link, Log: s.Log, Now: now}
	builds := &watch.Builds{Projects: s.Projects, Store: s.store, Jenkins: toJenkins, Log: s.Log, Now: now}
	resync := &watch.Resync{Projects: s.Projects, Since: s.since, Every: s.Resync, Store: s.store, GitHub: s.github}

	examiner := examine.New(s.Projects, s.store, s.jenkins)

	work := func(kind store.Kind, workers int, handle store.Handler) {
		loops.Go(func() { s.store.Work(ctx, kind, workers, s.Log, handle) })
	}
	// A worker mostly waits for the network. There are enough that subjects
	// stuck on a job that hangs leave room for the rest.
	work(store.Drive, 256, drive.Drive)
	work(store.Statuses, 10, publisher.Statuses)
	work(store.Posts, 10, publisher.Posts)
	work(store.Logs, 2, examiner.Examine)
	work(store.Artifacts, 4, examiner.Examine)
	work(store.Resync, 4, resync.Round)
	work(store.Watch, 1, builds.Tick)
	work(store.Tally, 1, s.tally)
	work(store.Prune, 1, s.prune)
}

// tallyEvery is how far the dashboard's daily figures may be behind.
const tallyEvery = 2 * time.Second

func (s *service) tally(ctx context.Context, lease store.Lease) (again time.Time, err error) {
	more, err := s.store.TallyRuns(ctx, lease)
	if again = time.Now(); !more {
		again = again.Add(tallyEvery)
	}
	return again, err
}

func (s *service) prune(ctx context.Context, _ store.Lease) (again time.Time, err error) {
	pruned, err := s.store.Prune(ctx, time.Now().Add(-s.Retention))
	if pruned > 0 {
		s.Log.Info("pruned closed pull requests", "count", pruned)
	}
	return time.Now().Add(min(s.Retention, time.Hour)), err
}

// listen serves requests until ctx is done, and lets those under way end.
func (s *service) listen(ctx context.Context, listener net.Listener, handler http.Handler) error {
	server := &http.Server{
		Handler: handler, ErrorLog: slog.NewLogLogger(s.Log.Handler(), slog.LevelWarn),
		ReadHeaderTimeout: 10 * time.Second, ReadTimeout: 30 * time.Second, WriteTimeout: time.Minute, IdleTimeout: 2 * time.Minute,
	}
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}
	grace, cancel := context.WithTimeout(context.WithoutCancel(ctx), 3*time.Second)
	defer cancel()
	if server.Shutdown(grace) != nil {
		return server.Close()
	}
	return nil
}
