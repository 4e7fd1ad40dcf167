package ci

import (
	"cmp"
	"iter"
	"slices"
	"strings"
	"time"

	"ci-bot/internal/authz"
	"ci-bot/internal/commands"
	"ci-bot/internal/matrix"
)

// Stage says how far a comment has come.
type Stage int

// The stages, in order.
const (
	Received Stage = iota
	Obeyed         // its reply waits to hear what Jenkins accepts
	Answered       // its reply is ready to be posted
	Done           // replied to, or in need of no reply
	// History is a comment that a listing showed from the very second of the first
	// start. It is taken to be older, unless a delivery brings it too.
	History
)

// Comment is a comment or review that holds commands.
type Comment struct {
	// ID is unique in its repository: "comment/1", "review/1" or "diff/1".
	ID        string             `json:"id"`
	Author    string             `json:"author"`
	CreatedAt time.Time          `json:"createdAt"`
	Commands  []commands.Command `json:"commands"`
	// Delivered says that a webhook brought it, rather than a listing.
	Delivered bool `json:"delivered,omitempty"`
	// Opener is the pull request's author, where the delivery told.
	Opener  string `json:"opener,omitempty"`
	OnIssue bool   `json:"onIssue,omitempty"`
	// Edited says that it was first seen after an edit, which anyone with write
	// access can have made.
	Edited bool `json:"edited,omitempty"`
	// Unverified says that it was first seen in a listing that does not tell of edits.
	Unverified bool `json:"unverified,omitempty"`

	// Earlier is how many commands its author gave in the repository in the hour before it.
	Earlier  int        `json:"-"`
	Stage    Stage      `json:"-"`
	Retry    Retry      `json:"retry,omitzero"`
	Role     authz.Role `json:"role,omitempty"`
	ObeyedAt time.Time  `json:"obeyedAt,omitzero"`
	Answers  []Answer   `json:"answers,omitempty"`
	// Notice takes the place of all the rest in a comment that ci-bot makes unasked.
	Notice *Notice `json:"notice,omitempty"`
}

// Refusal is why a command was not obeyed.
type Refusal string

// The refusals.
const (
	Forbidden Refusal = "forbidden"
	NotAPR    Refusal = "issue"
	PRClosed  Refusal = "closed"
	WasEdited Refusal = "edited"
	OverLimit Refusal = "limit"
	TooMany   Refusal = "rate"
	NoReason  Refusal = "reason"
	NoCommit  Refusal = "commit" // it must name the head, by its full id
	NotHead   Refusal = "head"
	Unclear   Refusal = "unclear"
	TooLate   Refusal = "late"     // a later command came first
	Needless  Refusal = "needless" // there is nothing for it to do
	EmptyList Refusal = "empty"
	NoMatch   Refusal = "unknown" // only from WhyNot
)

// Answer is what came of one command.
type Answer struct {
	Verb    commands.Verb    `json:"verb"`
	Refusal Refusal          `json:"refusal,omitempty"`
	Detail  string           `json:"detail,omitempty"`
	Commit  string           `json:"commit,omitempty"` // the head at the time
	Unknown []matrix.Unknown `json:"unknown,omitempty"`
	Items   []Item           `json:"items,omitempty"`
}

// WhyNot is the refusal, if any. A list that matches nothing counts as one.
func (a Answer) WhyNot() Refusal {
	if len(a.Unknown) > 0 && len(a.Items) == 0 {
		return cmp.Or(a.Refusal, NoMatch)
	}
	return a.Refusal
}

// Fate is what a command did to one variant.
type Fate string

// The fates. An item that waits to hear from Jenkins has none.
const (
	Triggered  Fate = "triggered"
	KeptPlace  Fate = "kept"
	StillWaits Fate = "waits"
	NotStarted Fate = "unstarted"
	Stopped    Fate = "stopped"
	Stopping   Fate = "stopping"
	NotStopped Fate = "unstopped"
	Overridden Fate = "overridden"
	NotAllowed Fate = "forbidden"  // Reason names the role that it takes
	Overtaken  Fate = "overtaken"  // by a later command or push
	Unaffected Fate = "unaffected" // it had not failed, so there is nothing to say
)

// Item is one variant of an answer.
type Item struct {
	Variant string `json:"variant"`
	Run     string `json:"run"`
	Fate    Fate   `json:"fate,omitempty"`
	// Else is its fate, unless Jenkins shows otherwise. A new run has none.
	Else   Fate   `json:"else,omitempty"`
	Reason string `json:"reason,omitempty"`
	Hold   Hold   `json:"hold,omitzero"`
}

// For returns the commands that are meant for ci-bot. It gives itself none.
func (c *Comment) For(mentions []string, login string) []commands.Command {
	if strings.EqualFold(c.Author, login) {
		return nil
	}
	return commands.For(c.Commands, append(slices.Clip(mentions), login)...)
}

// Ignored reports whether the comment turned out to hold no command for ci-bot.
func (c *Comment) Ignored() bool { return c.Stage == Done && c.Answers == nil && c.Notice == nil }

// open yields the items that have no fate yet.
func (c *Comment) open() iter.Seq[*Item] {
	return func(yield func(*Item) bool) {
		for _, answer := range c.Answers {
			for i := range answer.Items {
				if answer.Items[i].Fate == "" && !yield(&answer.Items[i]) {
					return
				}
			}
		}
	}
}

func (c *Comment) clone() *Comment {
	twin := *c
	twin.Answers = slices.Clone(c.Answers)
	for i := range twin.Answers {
		twin.Answers[i].Items = slices.Clone(twin.Answers[i].Items)
	}
	return &twin
}
