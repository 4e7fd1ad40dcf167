package controller

import (
	"context"

	"ci-bot/internal/ci"
	"ci-bot/internal/matrix"
	"ci-bot/internal/store"
)

// fetchCommands stores the commands on a pull request that neither a delivery nor the catch-up has brought.
func (c *Controller) fetchCommands(ctx context.Context, project *matrix.Project, subject ci.Subject) error {
	cursor, err := c.Store.Cursor(ctx, subject.Repository)
	if err != nil {
		return err
	}
	vocabulary := project.Vocabulary
	vocabulary.PhrasesSince = cursor.PhrasesSince
	written, err := c.GitHub.Commands(ctx, subject, vocabulary, c.Since[subject.Repository])
	if err != nil {
		return err
	}
	labelled, err := c.labelCommands(ctx, project, subject, cursor)
	if err != nil {
		return err
	}
	for _, comment := range append(written, labelled...) {
		if _, err := c.Store.AddComment(ctx, subject, comment); err != nil {
			return err
		}
	}
	return nil
}

// labelCommands reads the commands that labels have given on a pull request, from where the catch-up left off.
func (c *Controller) labelCommands(ctx context.Context, project *matrix.Project, subject ci.Subject, cursor store.Cursor) (found []*ci.Comment, _ error) {
	listing, ok := cursor.LabelEvents()
	if !ok {
		return nil, nil
	}
	login, err := c.GitHub.Login(ctx)
	if err != nil {
		return nil, err
	}
	labellings, err := c.GitHub.Labellings(ctx, subject, listing.ETag, listing.From(c.Since[subject.Repository]))
	for _, l := range labellings {
		if comment := l.Comment(project.PullLabels); comment != nil && cursor.Counts(l, login) {
			found = append(found, comment)
		}
	}
	return found, err
}
