package ci

import (
	"ci-bot/internal/authz"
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
	// Author is judged anew for each head; an insider, for each run command too.
	Author   Judgement `json:"author,omitempty"`
	Retry    Retry     `json:"retry,omitzero"`
	Approved Act       `json:"approved,omitzero"`
}

// guarded reports whether the head may build only if its author is no outsider.
func (s *State) guarded(p *matrix.Project) bool {
	return p.Access.Forks == config.ForksApprove && s.Facts.Fork && s.Trust.Approved.Commit != s.Facts.SHA
}

// Cleared reports whether the head may build.
func (s *State) Cleared(p *matrix.Project) bool { return !s.guarded(p) || s.Trust.Author == Insider }

// AwaitsApproval reports whether the head is an outsider's, and has no "ok".
func (s *State) AwaitsApproval(p *matrix.Project) bool {
	return s.guarded(p) && s.Trust.Author == Outsider
}

func (d *decider) judgeAuthor() {
	trust := &d.s.Trust
	if !d.s.guarded(d.project) || trust.Author != Unjudged || !d.s.Active || !d.s.Facts.Open() {
		return
	}
	if standing, judged := d.standing(d.s.Facts.Author, "", []authz.Role{authz.Committer}, &trust.Retry); judged {
		if trust.Author, trust.Retry = Outsider, (Retry{}); standing.Role >= authz.Committer {
			trust.Author = Insider
		}
	}
}

// expel stops a build that Jenkins started by itself, on a scan or an event, for
// a commit that awaits approval. The watcher keeps telling of it until it is gone.
func (d *decider) expel(r *Run) {
	survey, ok := d.read(Action{Kind: SurveyJob, Job: r.Job}, r.Next.At)
	if r.Intruded = !ok; !ok {
		return
	}
	if b, found := d.unclaimed(r, survey.Builds); found {
		stop := Action{Kind: Stop, Run: &Run{ID: r.ID, Job: r.Job, QueueID: b.QueueID, Number: b.Number}}
		if b.Number != 0 {
			stop.Signal = signals[r.Expelled%len(signals)]
			r.Expelled++
		}
		d.do(stop)
	}
}

// approve takes the head's full id and nothing less: a push can land between
// the reading and the comment, and a short id can be forged.
func (d *decider) approve(c *Comment, command commands.Command, answer *Answer) Refusal {
	if d.project.Access.Forks != config.ForksApprove || !d.s.Facts.Fork {
		return Needless
	}
	if refusal := d.names(command); refusal != "" {
		return refusal
	}
	d.s.Trust.Approved = d.act(c, "")
	for _, r := range d.s.Runs {
		if r.Outcome == "" && r.Phase == Waiting {
			answer.Items = append(answer.Items, Item{Variant: r.Variant, Run: r.ID})
		}
	}
	return ""
}
