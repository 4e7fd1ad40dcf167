package ci

import (
	"cmp"
	"iter"
	"slices"
	"strings"
	"time"

	"ci-bot/internal/authz"
	"ci-bot/internal/call"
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
	// History marks a comment that a listing showed with the very second of ci-bot's first start. It is
	// assumed to be from before the start, and is ignored unless a delivery brings it too.
	History
)

// Comment is a comment or review that holds commands.
type Comment struct {
	// ID is unique in its repository: "comment/1", "review/1", "diff/1" or "label/1".
	ID        string             `json:"id"`
	Author    string             `json:"author"`
	CreatedAt time.Time          `json:"createdAt"`
	Commands  []commands.Command `json:"commands"`
	// Label is set if its author gave the command by applying this label, and wrote no comment.
	Label string `json:"label,omitempty"`
	// Rerequest is set if its author gave the command by pressing Re-run on GitHub.
	Rerequest *Rerequest `json:"rerequest,omitempty"`
	// Pressed is set if its author gave the command with a button on the dashboard.
	Pressed *Pressed `json:"pressed,omitempty"`
	// Delivered says that a webhook brought it, rather than a listing.
	Delivered bool `json:"delivered,omitempty"`
	// Opener is the pull request's author, if the delivery named them.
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
	Retry    call.Retry `json:"retry,omitzero"`
	Role     authz.Role `json:"role,omitempty"`
	SeenAt   time.Time  `json:"seenAt,omitzero"` // when the rules first saw it
	ObeyedAt time.Time  `json:"obeyedAt,omitzero"`
	Answers  []Answer   `json:"answers,omitempty"`
	// Notice is set only in a comment that ci-bot makes unasked, which has no author, commands or answers.
	Notice *Notice `json:"notice,omitempty"`
	// Errand is set only in a comment that ci-bot stores for a command on another subject, or for a schedule.
	Errand *Errand `json:"errand,omitempty"`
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
	NoCommit  Refusal = "commit" // the command must name the head by its full id
	NotHead   Refusal = "head"
	Unclear   Refusal = "unclear"
	TooLate   Refusal = "late"     // a later command came first
	Needless  Refusal = "needless" // there is nothing for it to do
	EmptyList Refusal = "empty"
	NoMatch   Refusal = "unknown"  // only from WhyNot
	NotTested Refusal = "untested" // of a merge, if the run command before it was not obeyed in full

	NoSuchVerb   Refusal = "verb"
	NoSuchPhrase Refusal = "phrase"      // Answer.Instead is the nearest
	Ambiguous    Refusal = "ambiguous"   // nothing shows where an override's list ends and its reason starts
	BadException Refusal = "exception"   // what follows "except" is not all names
	NothingLeft  Refusal = "excepted"    // the exceptions take out the whole list
	Misplaced    Refusal = "misplaced"   // an exception or an option stands among the names below the command
	Unsupported  Refusal = "unsupported" // it has a clause that its verb does not take
)

// Answer is what came of one command.
type Answer struct {
	Verb    commands.Verb    `json:"verb"`
	Refusal Refusal          `json:"refusal,omitempty"`
	Detail  string           `json:"detail,omitempty"`
	Commit  string           `json:"commit,omitempty"` // the head at the time
	Unknown []matrix.Unknown `json:"unknown,omitempty"`
	Items   []Item           `json:"items,omitempty"`

	// Companions holds the pull requests and repositories that a run command names, as the config spells them. Pinned
	// and Unpinned say what came of them.
	Companions commands.Clauses `json:"companions,omitzero"`
	Pinned     []Companion      `json:"pinned,omitempty"`
	Unpinned   []string         `json:"unpinned,omitempty"`
	// Job is the job that does not take an option.
	Job string `json:"job,omitempty"`
	// Clauses holds those that were refused as Unsupported.
	Clauses commands.Clauses `json:"clauses,omitzero"`
	// Instead is a command that can be obeyed, to offer in the place of a refused one.
	Instead string `json:"instead,omitempty"`

	// On is set for a run command that names a branch which can be built.
	On OnBranch `json:"on,omitzero"`
	// StillPaused lists the variants that a resume leaves paused, and Recovered what a recover starts again.
	StillPaused []string    `json:"stillPaused,omitempty"`
	Recovered   []Recovered `json:"recovered,omitempty"`

	// Lifted lists the holds that an unhold lifted. If that, or a cancel that ends a requirement, lets a requested
	// merge go ahead, MergeBy is who requested it, and MergesNow says that the gate is open.
	Lifted    []Act  `json:"lifted,omitempty"`
	MergeBy   string `json:"mergeBy,omitempty"`
	MergesNow bool   `json:"mergesNow,omitempty"`
}

// WhyNot returns the answer's refusal, if any. A list that matches nothing counts as the refusal NoMatch.
func (a Answer) WhyNot() Refusal {
	if len(a.Unknown) > 0 && len(a.Items)+len(a.Recovered) == 0 && !a.On.Failed {
		return cmp.Or(a.Refusal, NoMatch)
	}
	return a.Refusal
}

// Effect is what a command did to one variant.
type Effect string

// The effects. An item that waits to hear from Jenkins has none.
const (
	Triggered  Effect = "triggered"
	KeptPlace  Effect = "kept"
	StillWaits Effect = "waits"
	NotStarted Effect = "unstarted"
	Stopped    Effect = "stopped"
	Stopping   Effect = "stopping"
	NotStopped Effect = "unstopped"
	Overridden Effect = "overridden"
	TakenBack  Effect = "taken back" // of an override
	NotAllowed Effect = "forbidden"  // Reason names the role that it takes
	Overtaken  Effect = "overtaken"  // by a later command or push
	Unaffected Effect = "unaffected" // it had not failed, so there is nothing to say

	Paused   Effect = "paused"
	Resumed  Effect = "resumed"
	PassedOn Effect = "passed on" // to the head of a branch

	NoLongerRequired Effect = "withdrawn" // a committer cancelled it by name
	StillRequired    Effect = "required"  // it was cancelled by name, but by a comment that cannot end the request for it
)

// Item is the part of an answer that is about one variant.
type Item struct {
	Variant string `json:"variant"`
	Run     string `json:"run"`
	Trial   bool   `json:"trial,omitempty"`
	Effect  Effect `json:"fate,omitempty"`
	// Presumed is its effect, unless Jenkins shows otherwise. A new run has none.
	Presumed  Effect  `json:"else,omitempty"`
	Reason    string  `json:"reason,omitempty"`
	BlockedBy Blocker `json:"hold,omitzero"`
}

// For returns the comment's commands that are addressed to ci-bot. It returns none if ci-bot wrote the
// comment.
func (c *Comment) For(mentions []string, login string) []commands.Command {
	if strings.EqualFold(c.Author, login) {
		return nil
	}
	return commands.For(c.Commands, append(slices.Clip(mentions), login)...)
}

// MayStopMerge reports whether a merge must wait until the comment has been obeyed. If calls to GitHub about
// the comment are failing, the merge waits only if one of its commands would stop it.
func (c *Comment) MayStopMerge() bool {
	return c.Stage == Received && (c.Retry.Failures == 0 || c.ObjectsToMerge())
}

// ObjectsToMerge reports whether one of the comment's commands stops a merge, or may be meant to. A change of
// companions closes the gate.
func (c *Comment) ObjectsToMerge() bool {
	return slices.ContainsFunc(c.Commands, func(c commands.Command) bool {
		return c.StopsMerge() || c.MayMeanStop() || c.Verb == commands.Run && len(c.Pulls)+len(c.Without) > 0
	})
}

// Ignored reports whether the comment turned out to hold no command for ci-bot.
func (c *Comment) Ignored() bool { return c.Stage == Done && c.Answers == nil && c.Notice == nil }

// unsettledItems yields the items that have no effect yet.
func (c *Comment) unsettledItems() iter.Seq[*Item] {
	return func(yield func(*Item) bool) {
		for _, answer := range c.Answers {
			for i := range answer.Items {
				if answer.Items[i].Effect == "" && !yield(&answer.Items[i]) {
					return
				}
			}
		}
	}
}

func (c *Comment) clone() *Comment {
	cloned := *c
	cloned.Answers = slices.Clone(c.Answers)
	for i := range cloned.Answers {
		cloned.Answers[i].Items = slices.Clone(cloned.Answers[i].Items)
	}
	return &cloned
}
