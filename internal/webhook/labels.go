package webhook

import (
	"context"
	"strings"
	"time"

	"ci-bot/internal/config"
	"ci-bot/internal/github"
	"ci-bot/internal/matrix"
	"ci-bot/internal/store"
)

// labelChanged passes the news of a label on to whatever the project uses that label for.
func (r *Receiver) labelChanged(ctx context.Context, project *matrix.Project, event github.Event) (stored bool, err error) {
	change, labels := event.Label, project.PullLabels
	switch {
	case config.HasLabel(project.GateLabels(), change.Name):
		return true, r.addHints(ctx, event)
	case strings.EqualFold(change.By, r.Login()):
	case change.Applied && config.HasLabel(labels.Commands.Keys(), change.Name):
		// The delivery lacks the id of the event, under which the command is stored. The catch-up reads that.
		return true, r.Store.Wake(ctx, store.Resync, event.Subject.Repository)
	case config.HasLabel(labels.State.All(), change.Name):
		return true, r.Store.StateLabelsSeen(ctx, event.Subject, labels.State.Among(change.Labels), time.Now())
	}
	return false, nil
}
