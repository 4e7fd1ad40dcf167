package ci

import (
	"fmt"
	"time"

	"ci-bot/internal/commands"
	"ci-bot/internal/config"
)

// Labelling is GitHub's record that somebody applied a label to a pull request.
type Labelling struct {
	ID        int64 // of the issue event
	Label, By string
	At        time.Time
}

// Comment returns the labelling as a comment by whoever applied the label, or nil if the label is no command.
// The comment's id is the event's, so it is obeyed once however often the event is read.
func (l Labelling) Comment(labels config.PullLabels) *Comment {
	label, command, ok := labels.Command(l.Label)
	if !ok {
		return nil
	}
	return &Comment{ID: fmt.Sprint("label/", l.ID), Author: l.By, CreatedAt: l.At, Label: label, Commands: []commands.Command{command}}
}

// noteLabelUsed has the label that gave a command removed, so that it can be applied again. That holds for a
// refused command too.
func (d commander) noteLabelUsed(c *Comment) {
	if c.Label != "" {
		d.s.UsedLabels = withEntry(d.s.UsedLabels, c.Label, c.ID)
	}
}
