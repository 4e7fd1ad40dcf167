package ci

import (
	"cmp"
	"fmt"
	"time"

	"ci-bot/internal/authz"
	"ci-bot/internal/commands"
)

// Entry is one line of the audit record.
type Entry struct {
	At time.Time `json:"at"`
	// Kind is a command's verb, "merged", "merged around the gate" or "not merged".
	Kind    string  `json:"kind"`
	Who     string  `json:"who"`
	Commit  string  `json:"commit,omitempty"`
	Comment string  `json:"comment,omitempty"`
	Refusal Refusal `json:"refusal,omitempty"`
	// Rule is what gave the role that allowed a command, or what decided otherwise.
	Rule   string   `json:"rule"`
	About  []string `json:"about,omitempty"` // the variants and checks concerned
	Reason string   `json:"reason,omitempty"`
}

// Lasting reports whether the entry outlives its pull request's other data.
func (e Entry) Lasting() bool {
	return e.Refusal == "" && (e.Comment == "" || e.Kind == string(commands.Override) || e.Kind == string(commands.OK))
}

// Exception reports whether the entry tells of an override, or of a merge around the gate.
func (e Entry) Exception() bool {
	return e.Refusal == "" && (e.Kind == string(commands.Override) || e.Kind == string(MergedAround))
}

func (d *decider) audit(e Entry) {
	if e.At.IsZero() {
		e.At = d.now
	}
	e.Commit = cmp.Or(e.Commit, d.s.Facts.SHA)
	d.s.Audit = append(d.s.Audit, e)
}

var refusalRules = map[Refusal]string{
	NotAPR: "not a pull request", PRClosed: "the pull request is closed", WasEdited: "the comment may have been edited",
	OverLimit: "the comment is over a limit", EmptyList: "the list is empty", NoReason: "no reason was given",
	NoCommit: "the head's full id is needed", NotHead: "the commit is not the head", Unclear: "not understood",
	TooMany: "over the limit of commands in an hour",
	TooLate: "overtaken by a later command or change", Needless: "nothing to do",
}

func (d *decider) auditCommand(c *Comment, command commands.Command, answer Answer, grantedBy string) {
	e := Entry{At: c.CreatedAt, Kind: string(command.Verb), Who: c.Author, Comment: c.ID, Refusal: answer.Refusal,
		Rule: cmp.Or(refusalRules[answer.Refusal], grantedBy), Reason: command.Text}
	if answer.Refusal == Forbidden {
		e.Rule = fmt.Sprintf("needs the role %s, and has %s", authz.Needed(command.Verb), c.Role)
	}
	if command.Verb == commands.Override && answer.Refusal == "" {
		e.Reason = answer.Detail
	}
	for _, item := range answer.Items {
		if item.Else != Unaffected && item.Fate != Overtaken && item.Fate != NotAllowed && item.Fate != NotStarted {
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
)

// Notice is something that ci-bot points out on a pull request unasked.
type Notice struct {
	Kind      NoticeKind `json:"kind"`
	By        string     `json:"by"`
	Commit    string     `json:"commit"`
	Reason    string     `json:"reason,omitempty"`
	NotPassed []string   `json:"notPassed,omitempty"`
	HeldBy    []string   `json:"heldBy,omitempty"`
}

// notify has a notice posted as a reply is: once.
func (d *decider) notify(n Notice) {
	d.s.Notices++
	d.s.Comments = append(d.s.Comments, &Comment{
		ID: fmt.Sprint("notice/", d.s.Notices), CreatedAt: d.now, ObeyedAt: d.now, Stage: Answered, Notice: &n,
	})
}
