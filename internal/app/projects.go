package app

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"ci-bot/internal/store"
	"ci-bot/internal/watch"
	"ci-bot/internal/web"
	"ci-bot/internal/webhook"
)

// registerProjects records the projects in the database, hands them to the webhook and the dashboard, and makes sure
// that the permanent work rows exist.
func (s *service) registerProjects(ctx context.Context, newConfig bool) error {
	since, digests := map[string]time.Time{}, map[string]string{}
	for repository, project := range s.Projects {
		text, err := json.Marshal(project.Project)
		if err != nil {
			return err
		}
		digests[repository] = fmt.Sprintf("%x", sha256.Sum256(text))
		configChanged := s.digests != nil && s.digests[repository] != digests[repository]
		if since[repository], err = s.store.RegisterRepository(ctx, repository, digests[repository], configChanged, time.Now()); err != nil {
			return err
		}
	}
	s.since, s.digests = since, digests
	s.identities.SetServed(since)
	receiver := &webhook.Receiver{Projects: s.Projects, Secret: []byte(s.WebhookSecret), Store: s.store, Login: s.github.KnownLogin, AppID: s.github.AppID(),
		Spool: s.spool, Count: s.metrics.Delivered, Log: s.Log}
	dashboardConfig := web.Config{LoadedAt: time.Now().UTC()}
	if !newConfig {
		dashboardConfig = *s.dashboardConfig.Load()
	}
	dashboardConfig.Projects = s.Projects
	s.dashboardConfig.Store(&dashboardConfig)
	s.receiver.Store(new(receiver.Handler()))
	return errors.Join(s.store.Wake(ctx, store.Watch, watch.ListingRow), s.store.Wake(ctx, store.Watch, watch.SlotsRow),
		s.store.Wake(ctx, store.Tally, "runs"), s.store.Wake(ctx, store.Prune, "closed"), s.store.Wake(ctx, store.Verify, store.AllCommits))
}
