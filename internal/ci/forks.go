package ci

import (
	"ci-bot/internal/authz"
	"ci-bot/internal/build"
	"ci-bot/internal/call"
	"ci-bot/internal/commands"
	"ci-bot/internal/config"
	"ci-bot/internal/matrix"
)

// Judgement says whether a fork's author is an outsider.
type Judgement string

// The judgements.
const (
	Unjudged Judgement = ""
	Insider  Judgement = "insider"
	Outsider Judgement = "outsider"
)

// Trust is what lets a fork's code run on the project's machines.
type Trust struct {
	// Author is judged again for each head. An insider is also judged again for each run command.
	Author   Judgement  `json:"author,omitempty"`
	Retry    call.Retry `json:"retry,omitzero"`
	Approved Act        `json:"approved,omitzero"`
}

// needsTrust reports whether the head may build only if its author is no outsider.
func (s *State) needsTrust(p *matrix.Project) bool {
	return p.Access.Forks == config.ForksApprove && s.Facts.Fork && s.Trust.Approved.Commit != s.Facts.SHA
}

// Cleared reports whether the head may build.
func (s *State) Cleared(p *matrix.Project) bool { return !s.needsTrust(p) || s.Trust.Author == Insider }

// AwaitsApproval reports whether the head is an outsider's, and has no "ok".
func (s *State) AwaitsApproval(p *matrix.Project) bool {
	return s.needsTrust(p) && s.Trust.Author == Outsider
}

// judgeAuthor finds out whether the author of a fork's pull request is a committer, and so needs no approval.
func (d headTracker) judgeAuthor() {
	trust := &d.s.Trust
	if !d.s.needsTrust(d.project) || trust.Author != Unjudged || !d.s.Active || !d.s.Facts.Open() {
		return
	}
	if standing, judged := d.roleOf(d.s.Facts.Author, "", []authz.Role{authz.Committer}, &trust.Retry); judged {
		if trust.Author, trust.Retry = Outsider, (call.Retry{}); standing.Role >= authz.Committer {
			trust.Author = Insider
		}
	}
}

// approve obeys "ok". The command must give the head's full id, because a push can land between the review and
// the comment, and a short id can be forged.
func (d commander) approve(c *Comment, command commands.Command, answer *Answer) Refusal {
	if d.project.Access.Forks != config.ForksApprove || !d.s.Facts.Fork {
		return Needless
	}
	if refusal := d.checkCommit(command); refusal != "" {
		return refusal
	}
	d.s.Trust.Approved = d.act(c, "")
	for _, r := range d.s.Runs {
		if r.Outcome == "" && r.Phase == build.Waiting {
			answer.Items = append(answer.Items, Item{Variant: r.Variant, Run: r.ID, Trial: r.IsTrial()})
		}
	}
	return ""
}
