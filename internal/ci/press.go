package ci

import (
	"fmt"
	"time"

	"ci-bot/internal/commands"
)

// PressPrefix starts the id of each comment that stands for a press. The press's number on its subject follows.
const PressPrefix = "press/"

// OldPage refuses a press on a page that showed another head, or another base, than the pull request now has.
const OldPage Refusal = "page"

// doubleClick is the time within which two equal presses are one, even if the page was renewed between them.
const doubleClick = time.Second

// Press is a command that somebody gave with a button on the dashboard.
type Press struct {
	By      string
	At      time.Time
	Command commands.Command
	Head    PageHead
	// Seen is how many presses the subject had had when the page was made.
	Seen int
}

// PageHead is the head that a button's page showed. It is empty for a command on the whole repository.
type PageHead struct {
	Commit string `json:"commit,omitempty"`
	Base   string `json:"base,omitempty"`
}

// Pressed is what a comment keeps of the press that it stands for.
type Pressed struct {
	PageHead
	Number int       `json:"number"`
	At     time.Time `json:"at"`
}

// Comment returns the press as a comment by whoever pressed. Its time is in whole seconds, as GitHub's are. Otherwise
// a comment that follows within the second would seem the earlier of the two, and be overtaken.
func (p Press) Comment(number int) *Comment {
	return &Comment{ID: fmt.Sprint(PressPrefix, number), Author: p.By, CreatedAt: p.At.Truncate(time.Second), Commands: []commands.Command{p.Command},
		Pressed: &Pressed{PageHead: p.Head, Number: number, At: p.At}}
}

// Repeats reports whether the press is a double click, or a form that was sent again. It is if it asks for the same
// as that person's latest press, which they cannot have seen the outcome of.
func (p Press) Repeats(latest *Comment) bool {
	return latest != nil && latest.Pressed.PageHead == p.Head && latest.Commands[0].String() == p.Command.String() &&
		(latest.Pressed.Number > p.Seen || p.At.Sub(latest.Pressed.At) < doubleClick)
}

// isFromOldPage reports whether a comment is a press that was meant for another head than the present one.
func (d commander) isFromOldPage(c *Comment) bool {
	return c.Pressed != nil && c.Pressed.PageHead != PageHead{Commit: d.s.Facts.SHA, Base: d.s.Facts.Base}
}

// isRefusedPress reports whether a comment is a press that did nothing. The dashboard tells that person why, so it
// gets no reply on GitHub.
func (c *Comment) isRefusedPress() bool { return c.Pressed != nil && c.Answers[0].Refusal != "" }
