package controller

import (
	"context"
	"strings"

	"ci-bot/internal/call"
	"ci-bot/internal/ci"
	"ci-bot/internal/matrix"
	"ci-bot/internal/store"
)

var errNewWords = &call.Failure{Cause: call.NotDone, Reason: "ci-bot has yet to catch up with GitHub since the config got a new phrase or label"}

// knowsAllWords reports whether the catch-up has recorded since when each phrase and each command label counts. Until
// then, a comment from before its phrase had a meaning would be obeyed, and a new label's command would be missed.
func knowsAllWords(cursor store.Cursor, project *matrix.Project) bool {
	for _, phrase := range project.Vocabulary.Phrases {
		if _, known := cursor.PhrasesSince[phrase.Text]; !known {
			return false
		}
	}
	for _, label := range project.PullLabels.Commands.Keys() {
		if _, known := cursor.LabelsSince[strings.ToLower(label)]; !known {
			return false
		}
	}
	return true
}

// fetchCommands stores the commands on a pull request that neither a delivery nor the catch-up has brought.
func (c *Controller) fetchCommands(ctx context.Context, project *matrix.Project, subject ci.Subject) error {
	cursor, err := c.Store.Cursor(ctx, subject.Repository)
	if err != nil {
		return err
	}
	if !knowsAllWords(cursor, project) {
		return errNewWords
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
