package app

import (
	"context"
	"sync"
	"time"

	"ci-bot/internal/ci"
	"ci-bot/internal/controller"
	"ci-bot/internal/examine"
	"ci-bot/internal/publish"
	"ci-bot/internal/store"
	"ci-bot/internal/watch"
)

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

func (s *service) startLoops(ctx context.Context, loops *sync.WaitGroup) {
	now := func() time.Time { return time.Now().UTC() }
	toGitHub, toJenkins := forge(s.github), buildServer(s.jenkins)
	if s.DryRun {
		toGitHub, toJenkins = dryGitHub{toGitHub, s.Log}, dryJenkins{toJenkins, s.Log}
	}
	drive := &controller.Controller{Projects: s.Projects, Since: s.since, Resync: s.Resync, Retention: s.Retention,
		Store: s.store, GitHub: toGitHub, Jenkins: toJenkins, Log: s.Log, Now: now, NewCalls: controller.Concurrent, Saved: s.metrics.Saved}
	publisher := &publish.Publisher{Projects: s.Projects, Store: s.store, GitHub: toGitHub, Link: s.jenkins.Link, Dashboard: s.PublicURL, Log: s.Log, Now: now}
	builds := &watch.Builds{Projects: s.Projects, Store: s.store, Jenkins: toJenkins, Log: s.Log, Now: now}
	resync := watch.NewResync(s.Projects, s.since, s.Resync, s.store, s.github)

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
	loops.Go(func() { s.checkTeams(ctx) })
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

// checkTeams warns of each team that GitHub does not show. Asked about one of its
// members, GitHub would only say no.
func (s *service) checkTeams(ctx context.Context) {
	checked := map[string]bool{}
	for repository, project := range s.Projects {
		for _, team := range project.Access.Teams() {
			if checked[team] || ctx.Err() != nil {
				continue
			}
			checked[team] = true
			if _, err := s.github.TeamHasMembers(ctx, repository, team); ci.Is(err, ci.Missing) {
				s.Log.Warn("a team is misspelt or hidden from ci-bot, so it gives nobody a role", "repository", repository, "team", team)
			}
		}
	}
}
