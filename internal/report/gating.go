package report

import (
	"strings"

	"ci-bot/internal/build"
	"ci-bot/internal/ci"
	"ci-bot/internal/commands"
	"ci-bot/internal/config"
)

// gateReply words the reply to an obeyed command that affects the gate: ok, hold, override, merge, or one of
// their opposites.
func (w Writer) gateReply(c *ci.Comment, a ci.Answer, s ci.State) []string {
	commit := build.Short(a.Commit)
	var text string
	switch a.Verb {
	case commands.OK:
		if text = "Commit " + commit + " may build. A later push needs its own approval."; len(a.Items) == 0 && len(s.Runs) == 0 {
			text += " To start, comment " + w.typed("run") + "."
		}
	case commands.Hold:
		text = "The gate stays closed until " + code(c.Author) + " or a committer comments " + w.typed("unhold") + "."
	case commands.Unhold:
		text = lifted(a.Lifted) + stillHeld(a) + mergeFollows(a)
	case commands.Override:
		return w.withUnknown(a, code(c.Author)+" overrode "+itemNames(a)+" for commit "+commit+" only: "+escapeProse(a.Detail))
	case commands.OverrideCancel:
		return w.withUnknown(a, code(c.Author)+" took back the override of "+itemNames(a)+". The gate goes by real results there again.")
	case commands.Merge:
		text = "Commit " + commit + " will be merged once the gate is green. A push withdraws this, as does " + w.typed("merge cancel") + "."
	default:
		text = "The request to merge is withdrawn."
	}
	return []string{text}
}

func lifted(holds []ci.Act) string {
	var who []string
	for _, h := range holds {
		if h.Reason == "" {
			who = append(who, code(h.By))
		} else {
			who = append(who, code(h.By)+" ("+escapeProse(h.Reason)+")")
		}
	}
	switch len(holds) {
	case 0: // answers stored by older versions do not list the holds
		return "Hold lifted."
	case 1:
		return "Hold lifted. It was placed by " + who[0] + "."
	}
	return "Holds lifted. They were placed by " + joinAtMost(who, 10) + "."
}

func mergeFollows(a ci.Answer) string {
	if a.MergeBy == "" {
		return ""
	}
	when := "once the gate is green"
	if a.MergesNow {
		when = "now"
	}
	return " " + code(a.MergeBy) + " has asked to merge, so commit " + build.Short(a.Commit) + " will be merged " + when + "."
}

func stillHeld(a ci.Answer) string {
	if a.Detail == "" {
		return ""
	}
	return " Still held by " + joinAtMost(each(strings.Split(a.Detail, ", "), code), 10) + ", who can lift it, as can a committer."
}

func itemNames(a ci.Answer) string {
	var names []string
	for _, item := range a.Items {
		names = append(names, code(item.Variant))
	}
	return joinAtMost(names, maxListed)
}

func (w Writer) withUnknown(a ci.Answer, paragraph string) []string {
	if a.Unknown == nil {
		return []string{paragraph}
	}
	return []string{paragraph, w.unknown(a)}
}

// commandWithCommit spells the answer's command with the head's full id.
func commandWithCommit(a ci.Answer) string {
	words := strings.TrimSpace(string(a.Verb) + " " + a.Commit)
	if a.Verb == commands.Override {
		words += " [JOB] REASON"
	}
	return words
}

func (w Writer) gateRefusal(a ci.Answer) string {
	retype := " If you have read the head, and mean it, comment " + w.typed(commandWithCommit(a)) + "."
	switch {
	case a.Refusal == ci.NoCommit && a.Verb == commands.OK:
		return "Nothing was approved: this takes the commit's full id." + retype
	case a.Refusal == ci.NoCommit:
		return "Nothing was done: a push may have slipped in just before the comment. Without a full commit id, this needs that ci-bot had already seen the head " +
			"and, on somebody else's pull request, that one of its builds had ended since." + retype
	case a.Refusal == ci.NotHead:
		return "Nothing was done: that commit is not the head of this pull request." + retype
	case a.Refusal == ci.NoReason:
		return "Nothing was overridden: this needs a list and a reason, as in " + w.typed("override ["+w.Project.Jobs[0].Name+"] the machine is down") + "."
	case a.Refusal == ci.Ambiguous:
		return "Nothing was overridden: it is not clear where the list ends and the reason starts. Put the list in brackets, as in " +
			w.typed("override ["+a.Detail+"] REASON") + "."
	case a.Refusal == ci.NotTested:
		return "No merge was requested, since the tests that were to come first could not all be started as asked."
	case a.Refusal == ci.InStack:
		return "This pull request will not be merged by ci-bot. " + ci.WhyNotAStack + "."
	case a.Refusal == ci.TooLate:
		return "Nothing was done: a later command, or a new base branch, came first. If you still mean it, comment again."
	case a.Unknown != nil:
		return w.unknown(a)
	case a.Verb == commands.Override:
		return "Nothing was overridden: no variant has failed on this commit."
	case a.Verb == commands.OverrideCancel:
		return "Nothing was taken back: there is no override of these on this commit."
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
