package report

import (
	"strings"

	"ci-bot/internal/ci"
	"ci-bot/internal/commands"
	"ci-bot/internal/config"
)

// gating answers a command that was obeyed, and is about the gate.
func (w Writer) gating(c *ci.Comment, a ci.Answer, s ci.State) []string {
	commit := ci.Short(a.Commit)
	var text string
	switch a.Verb {
	case commands.OK:
		if text = "Commit " + commit + " may build. A later push needs its own approval."; len(a.Items) == 0 && len(s.Runs) == 0 {
			text += " To start, comment " + code(w.command("run ci")) + "."
		}
	case commands.Hold:
		text = "The gate stays closed until " + code(c.Author) + " or a committer comments " + code(w.command("unhold")) + "."
	case commands.Unhold:
		text = "Hold lifted." + stillHeld(a)
	case commands.Override:
		return w.overrode(c, a)
	case commands.Merge:
		text = "Commit " + commit + " will be merged once the gate is green. A push withdraws this, as does " + code(w.command("merge cancel")) + "."
	default:
		text = "The request to merge is withdrawn."
	}
	return []string{text}
}

func stillHeld(a ci.Answer) string {
	if a.Detail == "" {
		return ""
	}
	return " Still held by " + few(each(strings.Split(a.Detail, ", "), code), 10) + ", who can lift it, as can a committer."
}

func (w Writer) overrode(c *ci.Comment, a ci.Answer) (paragraphs []string) {
	var names []string
	for _, item := range a.Items {
		names = append(names, code(item.Variant))
	}
	paragraphs = []string{code(c.Author) + " overrode " + few(names, listed) + " for commit " + ci.Short(a.Commit) + " only: " + prose(a.Detail)}
	if a.Unknown != nil {
		paragraphs = append(paragraphs, w.unknown(a))
	}
	return paragraphs
}

func (w Writer) gatingRefusal(a ci.Answer) string {
	pinned := string(a.Verb) + " " + a.Commit
	if a.Verb == commands.Override {
		pinned += " [JOB] REASON"
	}
	retype := " If you have read the head, and mean it, comment " + code(w.command(pinned)) + "."
	switch {
	case a.Refusal == ci.NoCommit && a.Verb == commands.OK:
		return "Nothing was approved: this takes the commit's full id." + retype
	case a.Refusal == ci.NoCommit:
		return "Nothing was done. This takes the head's full id or, once one of the head's builds has ended, no id: before that, a push may have slipped in." + retype
	case a.Refusal == ci.NotHead:
		return "Nothing was done: that commit is not the head of this pull request." + retype
	case a.Refusal == ci.NoReason:
		return "Nothing was overridden: this needs a list and a reason, as in " + code(w.command("override ["+w.Project.Jobs[0].Name+"] the machine is down")) + "."
	case a.Refusal == ci.Unclear:
		return "Nothing was done: " + code(a.Detail) + " after `merge` is not understood. Comment " + code(w.command("merge")) + " or " + code(w.command("merge cancel")) + "."
	case a.Refusal == ci.TooLate:
		return "Nothing was done: a later command, or a new base branch, came first. If you still mean it, comment again."
	case a.Unknown != nil:
		return w.unknown(a)
	case a.Verb == commands.Override:
		return "Nothing was overridden: no variant has failed on this commit."
	case a.Verb == commands.Unhold && a.Detail != "":
		return "You have no hold here." + stillHeld(a)
	case a.Verb == commands.Unhold:
		return "There is no hold."
	case a.Verb == commands.OK && w.Project.Access.Forks != config.ForksApprove:
		return "This project builds forks without approval."
	case a.Verb == commands.OK:
		return "This pull request is not from a fork, and needs no approval."
	}
	return "There is no request to merge."
}

func notice(n ci.Notice) string {
	commit := ci.Short(n.Commit)
	if n.Kind == ci.NotMerged {
		return "Commit " + commit + " was not merged, and the request by " + code(n.By) + " has ended. " + strings.TrimSuffix(prose(n.Reason), ".") + "."
	}
	who := "Someone"
	if n.By != "" {
		who = code(n.By)
	}
	text := "⚠️ " + who + " merged commit " + commit + " while the gate was closed."
	if n.NotPassed != nil {
		text += "\n\nNot passed: " + few(each(n.NotPassed, code), listed) + "."
	}
	if n.HeldBy != nil {
		text += "\n\nHeld by " + few(each(n.HeldBy, code), 10) + "."
	}
	return text
}
