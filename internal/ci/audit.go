package ci

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"ci-bot/internal/commands"
)

// Entry is one line of the audit record.
type Entry struct {
	At time.Time `json:"at"`
	// Kind is a command's verb, "merged", "merged around the gate", "not merged", "search" or "victim rerun".
	Kind    string  `json:"kind"`
	Who     string  `json:"who"`
	Commit  string  `json:"commit,omitempty"`
	Comment string  `json:"comment,omitempty"`
	Refusal Refusal `json:"refusal,omitempty"`
	// Rule is the reason for the decision: what gave the commenter the role that allowed a command, or why it
	// was refused.
	Rule   string   `json:"rule"`
	About  []string `json:"about,omitempty"` // the variants, checks and holds concerned
	Reason string   `json:"reason,omitempty"`
}

// Lasting reports whether the entry outlives its pull request's other data.
func (e Entry) Lasting() bool {
	return e.Refusal == "" && (e.Comment == "" || slices.Contains([]commands.Verb{commands.Override, commands.OverrideCancel, commands.OK, commands.Pause, commands.Resume}, commands.Verb(e.Kind)))
}

// Exception reports whether the entry tells of an override, or of a merge around the gate.
func (e Entry) Exception() bool {
	return e.Refusal == "" && (e.Kind == string(commands.Override) || e.Kind == string(MergedAround))
}

func (d *decision) audit(e Entry) {
	if e.At.IsZero() {
		e.At = d.Now
	}
	e.Commit = cmp.Or(e.Commit, d.s.Facts.SHA)
	d.s.Audit = append(d.s.Audit, e)
}

var refusalRules = map[Refusal]string{
	NotAPR: "not a pull request", PRClosed: "the pull request is closed", WasEdited: "the comment may have been edited",
	OverLimit: "the comment is over a limit", EmptyList: "the list is empty", NoReason: "no reason was given",
	NoCommit: "the head's full id is needed", NotHead: "the commit is not the head", Unclear: "not understood",
	OldCheckRun: "the check run is not on the head", AlreadyRerun: "the variant is already running again",
	TooMany: "over the limit of commands in an hour",
	TooLate: "overtaken by a later command or change", Needless: "nothing to do",
	NoSuchPhrase: "no such phrase",
	NoSuchVerb:   "no such command", Ambiguous: "the list may run into the reason", BadException: "the exception is not understood",
	Misplaced: "a clause stands below the command", NotTested: "the run command before it was not obeyed in full",
	NoBranch:  "there is no such branch",
	InStack:   "the pull request is part of a stack",
	OldPage:   "the button's page showed another head",
	NoOptions: "no option was given", OptionNotAllowed: "an option is not allowed", BadOptionValue: "an option's value is not allowed",
	RepeatedOption: "an option is given twice", TooManyOptions: "over the limit of options",
	UnlistedCompanion: "the companion's repository is not in the config", RepeatedCompanion: "a repository is named twice",
	ClosedCompanion: "the companion is closed", HiddenCompanion: "the companion cannot be read, or is private",
	UnapprovedCompanion: "a companion takes a committer and its head's full id", NotCompanionsHead: "the commit is not the companion's head",
	NothingLeft: "the exceptions leave nothing", Unsupported: "it takes no options, other pull requests or branch",
}

func (d commander) auditCommand(c *Comment, command commands.Command, answer Answer, grantedBy string) {
	e := Entry{At: c.CreatedAt, Kind: string(command.Verb), Who: c.Author, Comment: c.ID, Refusal: answer.Refusal,
		Rule: cmp.Or(refusalRules[answer.Refusal], grantedBy), Reason: command.Text}
	if answer.Refusal == Forbidden {
		e.Rule = fmt.Sprintf("needs the role %s, and has %s", d.neededFor(command), c.Role)
	}
	if command.Verb == commands.Override && answer.Refusal == "" {
		e.Reason = answer.Detail
	}
	if command.Verb == commands.Try && answer.Refusal == "" {
		e.Reason = commands.Clauses{Options: command.Options}.Spell()
	}
	if answer.Refusal == "" && answer.Companions.Any() {
		e.Reason = answer.Companions.Spell()
	}
	if answer.On.Name != "" {
		e.Reason, e.Commit = "on "+answer.On.Name, answer.On.Commit
	}
	if answer.Refusal == Unclear {
		e.Reason = answer.Detail
	}
	for _, pull := range answer.Recovered {
		e.About = append(e.About, fmt.Sprint("#", pull.Number))
	}
	for _, hold := range answer.Lifted {
		e.About = append(e.About, holdOf(hold.By))
	}
	for _, item := range answer.Items {
		if item.Presumed != Unaffected && item.Effect != Overtaken && item.Effect != NotAllowed && item.Effect != NotStarted &&
			item.Effect != StillRequired && !slices.Contains(e.About, item.Variant) {
			e.About = append(e.About, item.Variant)
		}
	}
	d.audit(e)
}

// NoticeKind says what a notice is about.
type NoticeKind string

// The kinds of notice.
const (
	NotMerged    NoticeKind = "not merged"
	MergedAround NoticeKind = "merged around the gate"
	MergeBlocked NoticeKind = "merge blocked" // the request stands
	HeadFailed   NoticeKind = "failed"
	HeadPassed   NoticeKind = "passed"
	BlameFound   NoticeKind = "blame"
)

// Notice is something that ci-bot points out on a pull request unasked.
type Notice struct {
	Kind           NoticeKind `json:"kind"`
	By             string     `json:"by"`
	Commit         string     `json:"commit"`
	Reason         string     `json:"reason,omitempty"`
	NotPassed      []string   `json:"notPassed,omitempty"`
	HeldBy         []string   `json:"heldBy,omitempty"`
	BlockingLabels []string   `json:"blockingLabels,omitempty"`
	TooYoung       bool       `json:"tooYoung,omitempty"` // by gate.minAge

	Others     []string      `json:"others,omitempty"` // who asked for the merge before By did
	Causes     []NoticeCause `json:"causes,omitempty"`
	Expired    []string      `json:"expired,omitempty"`
	Overridden int           `json:"overridden,omitempty"`

	LostCompanions []string  `json:"lostCompanions,omitempty"` // closed without merging, or hidden from ci-bot
	Blame          *Blame    `json:"blame,omitempty"`
	Breakage       *Breakage `json:"breakage,omitempty"`
}

// OfResult reports whether the notice tells an author of a head's result.
func (n Notice) OfResult() bool { return n.Kind == HeadFailed || n.Kind == HeadPassed }

// notify queues a notice for posting. It is stored as an answered comment, so it is posted exactly once, like
// a reply.
func (d *decision) notify(n Notice) {
	d.s.Notices++
	d.s.Comments = append(d.s.Comments, &Comment{
		ID: fmt.Sprint("notice/", d.s.Notices), CreatedAt: d.Now, ObeyedAt: d.Now, Stage: Answered, Notice: &n,
	})
}
