package ci

import (
	"slices"
	"time"

	"ci-bot/internal/authz"
	"ci-bot/internal/call"
	"ci-bot/internal/commands"
	"ci-bot/internal/config"
	"ci-bot/internal/matrix"
)

// NoBranch refuses a run command for a branch that GitHub does not have.
const NoBranch Refusal = "branch"

// OnBranch is the head that a command such as "run ci on master" is for.
type OnBranch struct {
	Name   string `json:"name"`
	Commit string `json:"commit,omitempty"`
	Failed bool   `json:"failed,omitempty"` // the list says "failed", which only that head can resolve
}

// IsManual reports whether a job runs on the subject only when it is asked for.
func (s *State) IsManual(job *config.Job) bool {
	if s.Subject.IsBranch() && !s.IsMergeGroup() {
		return !job.RunsOnPushes()
	}
	return job.Trigger == config.TriggerManual
}

// StartableOnBranch is Selection.Startable for a branch, where a job that only pushes start is not manual.
func StartableOnBranch(selection matrix.Selection) []*matrix.Variant {
	return slices.DeleteFunc(slices.Clone(selection.Variants), func(v *matrix.Variant) bool {
		return !v.Job.RunsOnPushes() && !selection.Named[v] && !selection.Failures[v]
	})
}

// branchOf returns the branch that a run command names, if it names one. built says that it is one that can be built.
func (d commander) branchOf(command commands.Command) (branch string, built bool) {
	if command.Verb != commands.Run || command.Branch == "" {
		return "", false
	}
	if _, answer := d.interpret(command); answer.On.Name == "" {
		return answer.Clauses.Branch, false
	}
	return command.Branch, true
}

// neededFor is the least role that may give a command.
func (d commander) neededFor(command commands.Command) authz.Role {
	if _, built := d.branchOf(command); built {
		return authz.Committer
	}
	return authz.Needed(command.Verb)
}

// readTips requests the tips of the branches that a comment names, and reports whether all have been read.
func (d commander) readTips(c *Comment, role authz.Role, given []commands.Command) bool {
	for _, command := range given {
		if branch, built := d.branchOf(command); built && role >= authz.Committer {
			tip, ok := call.Read(d.Step, ReadTip{Branch: branch}, c.Retry.At)
			if !ok {
				return false
			} else if tip.Err != nil && !call.Is(tip.Err, call.Missing) {
				d.BackOff(&c.Retry, tip.Err)
				return false
			}
		}
	}
	return true
}

// runOnBranch passes a run command on to the tip of its branch.
func (d commander) runOnBranch(c *Comment, command commands.Command, selection matrix.Selection, answer *Answer) {
	tip, _ := call.Cached(d.Step, ReadTip{Branch: answer.On.Name}, time.Time{})
	if tip.Value == "" {
		answer.Refusal = NoBranch
		return
	}
	answer.On.Commit, answer.On.Failed = tip.Value, selection.Failed
	for _, v := range StartableOnBranch(selection) {
		item := Item{Variant: v.Name, Effect: PassedOn}
		if role := authz.NeededFor(v.Job); c.Role < role {
			item.Effect, item.Reason = NotAllowed, role.String()
		} else if !v.Job.IsFor(answer.On.Name) {
			item.Effect, item.Reason = NotStarted, "Skipped: not for the branch "+answer.On.Name
		}
		answer.Items = append(answer.Items, item)
	}
	command.Clauses = commands.Clauses{}
	d.sendErrand(c, Branch(d.s.Subject.Repository, answer.On.Name, tip.Value), Errand{Run: &command})
}

// runForErrand obeys a run command on the head of a branch, with the role that its author had where they wrote it.
func (d commander) runForErrand(c *Comment) {
	selection, answer := d.interpret(*c.Errand.Run)
	d.rerun(c, selection, &answer)
	d.auditCommand(c, *c.Errand.Run, answer, "asked for on an issue or a pull request")
}
