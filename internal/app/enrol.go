package app

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"ci-bot/internal/store"
	"ci-bot/internal/web"
	"ci-bot/internal/webhook"
)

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
	receiver := &webhook.Receiver{Projects: s.Projects, Secret: []byte(s.WebhookSecret), Store: s.store, Login: s.github.KnownLogin,
		Count: s.metrics.Delivered, Log: s.Log}
	s.shown.Store(&web.Config{Projects: s.Projects, LoadedAt: time.Now().UTC()})
	s.receiver.Store(new(receiver.Handler()))
	return errors.Join(s.store.Wake(ctx, store.Watch, "jenkins"), s.store.Wake(ctx, store.Tally, "runs"), s.store.Wake(ctx, store.Prune, "closed"))
}
