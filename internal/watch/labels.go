package watch

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"ci-bot/internal/ci"
)

// eventLag is how soon the issue events are read again if a pull request shows a command label before they do.
const eventLag = 3 * time.Second

// noteCommandLabels records since when each label gives a command. Its earlier uses were meant for something
// else, such as the bot that ci-bot replaces.
func (n *round) noteCommandLabels() {
	known := n.cursor.LabelsSince
	n.cursor.LabelsSince = nil
	for _, label := range n.project.PullLabels.Commands.Keys() {
		label = strings.ToLower(label)
		if n.cursor.LabelsSince == nil {
			n.cursor.LabelsSince = map[string]time.Time{}
		}
		n.cursor.LabelsSince[label] = cmp.Or(known[label], n.newWordsSince())
	}
}

// listedLabels looks at the labels of a pull request that has changed.
func (n *round) listedLabels(ctx context.Context, subject ci.Subject, facts ci.Facts) error {
	labels := n.project.PullLabels
	if slices.ContainsFunc(labels.Commands.Keys(), facts.HasLabel) {
		n.unexplained[subject] = true
	}
	if facts.Closed || len(labels.State.All()) == 0 {
		return nil
	}
	return n.store.StateLabelsSeen(ctx, subject, labels.State.Among(facts.Labels), time.Now())
}

// labelCommands stores the commands that were given by applying a label, unless they are stored already.
func (n *round) labelCommands(ctx context.Context) error {
	listing, ok := n.cursor.LabelEvents()
	if !ok {
		return nil
	}
	events, err := n.github.IssueEvents(ctx, n.repository, listing.ETag, listing.From(n.since))
	if err != nil {
		return err
	}
	for _, event := range slices.Backward(events.Items) {
		id, err := n.confirm() // Another repository's times would move the cursor past this one's commands.
		if err != nil {
			return err
		}
		if command := n.commandOf(event.Labelling); command != nil {
			added, err := n.store.AddCommentFrom(ctx, id, event.Subject, command)
			if err != nil {
				return err
			} else if added {
				delete(n.unexplained, event.Subject)
			}
		}
		listing.Advance(event.At)
	}
	listing.ETag = events.ETag
	n.cursor.IssueEvents = listing
	return nil
}

// commandOf returns the command that a labelling gives, or nil.
func (n *round) commandOf(l *ci.Labelling) *ci.Comment {
	if l == nil || !n.cursor.Counts(*l, n.login) {
		return nil
	}
	return l.Comment(n.project.PullLabels)
}
