package github

import (
	"fmt"
	"time"

	"ci-bot/internal/ci"
	"ci-bot/internal/commands"
)

// The kinds of comment. Each has ids of its own.
const (
	issueComment = "comment"
	diffComment  = "diff"
	review       = "review"
)

// Comment is a comment or a review, from a delivery or from a listing.
type Comment struct {
	ci.Comment // its Commands are empty: see Record
	Subject    ci.Subject
	Body       string
	UpdatedAt  time.Time
}

func newComment(kind string, id int64, subject ci.Subject, author, body string, created, updated time.Time) Comment {
	return Comment{
		Comment: ci.Comment{ID: fmt.Sprintf("%s/%d", kind, id), Author: author, CreatedAt: created.UTC(), Edited: updated.After(created)},
		Subject: subject, Body: body, UpdatedAt: updated,
	}
}

// Record returns the comment as it is to be stored, or nil if it cannot hold a
// command for ci-bot. Until login is known, a command to any name may be one.
func (c Comment) Record(vocabulary commands.Vocabulary, login string) *ci.Comment {
	record := c.Comment
	if record.Commands = vocabulary.At(c.CreatedAt).AlsoNamed(login).Parse(c.Body); login != "" {
		record.Commands = record.For(vocabulary.Names, login)
	}
	if len(record.Commands) == 0 {
		return nil
	}
	return &record
}
