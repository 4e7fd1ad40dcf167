package app

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"ci-bot/internal/ci"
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
