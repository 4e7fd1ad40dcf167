package view

import (
	"time"

	"ci-bot/internal/ci"
	"ci-bot/internal/commands"
)

// Comment is a comment's commands and what came of them, or a notice of ci-bot's own.
type Comment struct {
	ID       string    `json:"id"`
	Author   string    `json:"author,omitempty"` // none for a notice
	At       time.Time `json:"at"`
	Commands []Command `json:"commands,omitempty"`
	Reply    string    `json:"reply,omitempty"` // Markdown
}

// Command is one command, as ci-bot read it.
type Command struct {
	Verb    commands.Verb `json:"verb"`
	Text    string        `json:"text"`
	Outcome string        `json:"outcome"` // waiting, obeyed or refused
	Refusal ci.Refusal    `json:"refusal,omitempty"`
}

// Comment shows a stored comment.
func (v Viewer) Comment(s ci.State, c *ci.Comment) Comment {
	shown := Comment{ID: c.ID, Author: c.Author, At: c.CreatedAt}
	if c.Stage != ci.Received {
		shown.Reply = v.Reply(c, s)
	}
	given := c.Commands
	if len(given) != len(c.Answers) { // the comment has no answers yet, or was stored before ci-bot knew its own login
		given = c.For(v.Project.Names(), v.Login)
	}
	for i, command := range given {
		one := Command{Verb: command.Verb, Text: command.String(), Outcome: "waiting"}
		if i < len(c.Answers) {
			if one.Outcome, one.Refusal = "obeyed", c.Answers[i].WhyNot(); one.Refusal != "" {
				one.Outcome = "refused"
			}
		}
		shown.Commands = append(shown.Commands, one)
	}
	return shown
}

// Exception is an override, or a merge around the gate.
type Exception struct {
	At     time.Time `json:"at"`
	Kind   string    `json:"kind"`
	Pull   int       `json:"pull"`
	Who    string    `json:"who"`
	Commit string    `json:"commit"`
	About  []string  `json:"about,omitempty"`
	Reason string    `json:"reason,omitempty"`
}

// ExceptionOf converts an entry of the audit record to an Exception.
func ExceptionOf(subject ci.Subject, e ci.Entry) Exception {
	return Exception{At: e.At, Kind: e.Kind, Pull: subject.Number, Who: e.Who, Commit: e.Commit, About: e.About, Reason: e.Reason}
}
