package ci

import (
	"slices"
	"strings"
	"time"

	"ci-bot/internal/authz"
	"ci-bot/internal/commands"
)

// maxMergeRefusals is how often a passing refusal is tried again: for about five minutes.
const maxMergeRefusals = 24

// MergeRequest is a committer's word to merge the head once the gate is open.
// A new head or base withdraws it.
type MergeRequest struct {
	Act
	Rule string `json:"rule,omitempty"` // what makes them a committer
	// Next is the time after which all that a merge rests on must be read again.
	// It is zero while the gate is closed.
	Next     Retry `json:"next,omitzero"`
	Refusals int   `json:"refusals,omitempty"`
}

// Wanted reports whether there is a request.
func (m MergeRequest) Wanted() bool { return m.By != "" }

const mergeTopic = "the merge"

func (d *decider) requestMerge(c *Comment, command commands.Command, answer *Answer) Refusal {
	if answer.Detail = command.Text; command.Text != "" {
		return Unclear
	}
	if refusal := d.means(c, command); refusal != "" {
		return refusal
	}
	if !d.lastWord(c, mergeTopic) {
		return TooLate
	}
	d.s.Merge = MergeRequest{Act: d.act(c, "")}
	return ""
}

func (d *decider) cancelMerge(c *Comment) Refusal {
	switch {
	case !d.lastWord(c, mergeTopic):
		return TooLate
	case !d.s.Merge.Wanted():
		return Needless
	}
	d.s.Merge = MergeRequest{}
	return ""
}

// withdraw ends the request, if there is one, and says why, once.
func (d *decider) withdraw(why string) {
	if m := d.s.Merge; m.Wanted() {
		d.s.Merge = MergeRequest{}
		d.notify(Notice{Kind: NotMerged, By: m.By, Commit: m.Commit, Reason: why})
		d.audit(Entry{Kind: string(NotMerged), Who: m.By, Commit: m.Commit, Rule: why})
	}
}

// driveMerge merges once the gate is open, and all that it rests on has been read since.
func (d *decider) driveMerge() {
	m := &d.s.Merge
	call := Action{Kind: MergePR, SHA: d.s.Facts.SHA}
	if result, ok := d.observed.results[call.Key()]; ok {
		d.mergeAnswered(result)
	}
	if !m.Wanted() || d.busy[call.Key()] {
		return
	}
	// A comment that is yet to be obeyed may be a hold.
	unread := slices.ContainsFunc(d.s.Comments, func(c *Comment) bool { return c.Stage == Received })
	if unread || !d.s.Gate(d.project, d.now).Open() {
		m.Next = Retry{}
		return
	}
	if m.Next.At.IsZero() {
		m.Next.At = d.now
		d.lookAgain() // a rebuild may have failed unseen
	}
	if looking := d.s.Lookout; looking.Sighted != nil && looking.Next.Failures == 0 || !d.peersAgree() || !d.stillStands() {
		return
	}
	d.do(call)
}

// peersAgree waits for the subjects that share the head, and for GitHub to show
// the gate open: branch protection would refuse the merge before that.
func (d *decider) peersAgree() bool {
	m := &d.s.Merge
	result, ok := d.insist(Action{Kind: ReadPeers, SHA: d.s.Facts.SHA}, &m.Next)
	if !ok {
		return false
	}
	closed := func(s State) bool { return !s.Gate(d.project, d.now).Open() }
	if result.Green && !slices.ContainsFunc(Gatekeepers(append(slices.Clip(result.Peers), *d.s)), closed) {
		return true
	}
	m.Next.At = d.now.Add(d.ebb(d.lastResult(), poll/5, 10*poll))
	d.due(m.Next.At)
	return false
}

// lastResult is about when the subject's own gate opened.
func (d *decider) lastResult() time.Time {
	last := d.s.Merge.At
	for _, r := range d.s.Runs {
		if r.EndedAt.After(last) {
			last = r.EndedAt
		}
	}
	return last
}

// stillStands reads the head, the base, the checks and the committer's rights again.
func (d *decider) stillStands() bool {
	m := &d.s.Merge
	read := d.facts(&m.Next)
	checked := len(d.project.Gate.Require) == 0 || d.readChecks(&m.Next)
	standing, judged := d.standing(m.By, "", []authz.Role{authz.Committer}, &m.Next)
	switch {
	case !read || !checked || !judged:
	case standing.Role < authz.Committer:
		d.withdraw(m.By + " is no longer a committer")
	case d.s.Facts.Conflict:
		d.withdraw("It conflicts with the base branch")
	default:
		m.Rule = standing.Rule
		return !d.s.Stale && d.s.Gate(d.project, d.now).Open()
	}
	return false
}

// mergeAnswered takes in GitHub's answer. Whatever it was, the next reading of
// the pull request tells whether it is merged.
func (d *decider) mergeAnswered(result Result) {
	m := &d.s.Merge
	switch {
	case result.Err == nil:
		d.s.Stale, d.s.Retry.At = true, d.now.Add(time.Millisecond)
		d.due(d.s.Retry.At)
		m.Next = Retry{At: d.now.Add(CallTimeout)}
	case !m.Wanted():
	case Is(result.Err, Refused), Is(result.Err, Outdated) && m.Refusals >= maxMergeRefusals:
		d.withdraw(Explain(result.Err).Reason)
	default:
		if Is(result.Err, Outdated) {
			m.Refusals++
		}
		d.backOff(&m.Next, result.Err)
	}
}

// merged records a merge, and points it out if it went around the gate.
func (d *decider) merged() {
	f := d.s.Facts
	entry := Entry{Kind: "merged", Who: f.MergedBy, At: f.MergedAt, Rule: "the gate was open"}
	if d.s.Merge.Rule != "" && (d.observed.Login == "" || strings.EqualFold(f.MergedBy, d.observed.Login)) {
		entry.Who, entry.Rule = d.s.Merge.By, entry.Rule+"; "+d.s.Merge.Rule
		d.audit(entry)
		return
	}
	// What ended after the merge had not passed at the time.
	then := *d.s
	then.Runs = slices.DeleteFunc(slices.Clone(then.Runs), func(r *Run) bool { return r.EndedAt.After(f.MergedAt.Add(time.Second)) })
	if gate := then.Gate(d.project, f.MergedAt); !gate.Open() {
		notice := Notice{Kind: MergedAround, By: f.MergedBy, Commit: f.SHA, NotPassed: gate.Obstacles(), HeldBy: Holders(gate.Holds)}
		d.notify(notice)
		entry.Kind, entry.Rule, entry.About = string(MergedAround), "the gate was closed", notice.NotPassed
		for _, login := range notice.HeldBy {
			entry.About = append(slices.Clip(entry.About), holdOf(login))
		}
	}
	d.audit(entry)
}
