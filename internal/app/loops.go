package app

import (
	"cmp"
	"context"
	"sync"
	"time"

	"ci-bot/internal/call"
	"ci-bot/internal/controller"
	"ci-bot/internal/examine"
	"ci-bot/internal/matrix"
	"ci-bot/internal/publish"
	"ci-bot/internal/store"
	"ci-bot/internal/watch"
)

// runLoops runs the loops until ctx is done. When the config changes, or a repository's records move to another name,
// it stops all loops and then starts new ones. So no piece of work ever sees two configs.
func (s *service) runLoops(ctx context.Context) {
	for {
		running, stop := context.WithCancel(ctx)
		var loops sync.WaitGroup
		s.startLoops(running, &loops)
		next := s.nextConfig(ctx, s.identities.Moved())
		stop()
		loops.Wait()
		if ctx.Err() != nil {
			return
		}
		newConfig := next != nil
		if !newConfig {
			// The dashboard's cache is keyed by *matrix.Project, and a name may now hold another repository's
			// records. New pointers invalidate that cache.
			next = matrix.Projects{}
			for repository, project := range s.Projects {
				next[repository] = matrix.Expand(project.Project)
			}
		}
		s.Projects = next
		for err := s.registerProjects(ctx, newConfig); err != nil; err = s.registerProjects(ctx, newConfig) {
			s.Log.Warn("cannot record the new config yet", "error", err)
			select {
			case <-ctx.Done():
				return
			case <-time.After(time.Second):
			}
		}
		if newConfig {
			s.metrics.Reloaded(nil)
			s.Log.Info("config reloaded", "projects", len(next))
		}
	}
}

func (s *service) startLoops(ctx context.Context, loops *sync.WaitGroup) {
	now := func() time.Time { return time.Now().UTC() }
	toGitHub, toJenkins := gitHubAPI(s.github), jenkinsAPI(s.jenkins)
	if s.DryRun {
		toGitHub, toJenkins = dryGitHub{toGitHub, s.Log}, dryJenkins{toJenkins, s.Log}
	}
	drive := &controller.Controller{Projects: s.Projects, Since: s.since, Resync: s.Resync, Retention: s.Retention, ResendAfter: cmp.Or(s.JenkinsResendAfter, DefaultResendAfter),
		Store: s.store, GitHub: toGitHub, Jenkins: toJenkins, Log: s.Log, Now: now, NewCalls: controller.Concurrent, Saved: s.metrics.Saved}
	publisher := &publish.Publisher{Projects: s.Projects, Store: s.store, GitHub: toGitHub, Link: s.jenkins.Link, Dashboard: s.PublicURL, Log: s.Log, Now: now,
		Since: s.since, Started: s.started, Unmetered: s.Demo != ""}
	builds := &watch.Builds{Projects: s.Projects, Store: s.store, Jenkins: toJenkins, Log: s.Log, Now: now}
	resync := watch.NewResync(s.Projects, s.since, s.Resync, s.store, s.github, s.identities)

	examiner := examine.New(s.Projects, s.store, s.jenkins)

	work := func(kind store.Kind, workers int, handle store.Handler) {
		loops.Go(func() { s.store.Work(ctx, kind, workers, s.Log, handle) })
	}
	// A worker mostly waits for the network. There are enough that subjects
	// stuck on a job that hangs leave room for the rest.
	work(store.Drive, 256, drive.Drive)
	work(store.Statuses, 10, publisher.Statuses)
	work(store.Verify, 4, (&publish.Verifier{Publisher: publisher, Records: s.store, Reader: toGitHub}).Verify)
	work(store.Posts, 10, publisher.Posts)
	work(store.Logs, examine.LogWorkers, examiner.Examine)
	work(store.Artifacts, examine.ArtifactWorkers, examiner.Examine)
	work(store.Resync, 4, resync.Round)
	work(store.Watch, 2, builds.Tick)
	work(store.Fanout, 1, s.store.FanOut)
	work(store.Tally, 1, s.tally)
	work(store.Prune, 1, s.prune)
	loops.Go(func() { s.checkTeams(ctx) })
}

// tallyInterval is how far the dashboard's daily figures may be behind.
const tallyInterval = 2 * time.Second

func (s *service) tally(ctx context.Context, lease store.Lease) (again time.Time, err error) {
	more, err := s.store.TallyRuns(ctx, lease)
	if again = time.Now(); !more {
		again = again.Add(tallyInterval)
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

// checkTeams warns of each team in the config that GitHub does not show. Without this check the mistake would go
// unnoticed, since GitHub simply answers that nobody is a member.
func (s *service) checkTeams(ctx context.Context) {
	checked := map[string]bool{}
	for repository, project := range s.Projects {
		for _, team := range project.Access.Teams() {
			if checked[team] || ctx.Err() != nil {
				continue
			}
			checked[team] = true
			if _, err := s.github.TeamHasMembers(ctx, repository, team); call.Is(err, call.Missing) {
				s.Log.Warn("a team is misspelt or hidden from ci-bot, so it gives nobody a role", "repository", repository, "team", team)
			}
		}
	}
}
