package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"ci-bot/internal/authz"
	"ci-bot/internal/ci"
	"ci-bot/internal/commands"
	"ci-bot/internal/matrix"
)

// maxListed is how many variants one line of a reply names.
const maxListed = 100

// Reply is the one reply to a comment's commands.
func (w Writer) Reply(c *ci.Comment, s ci.State) string {
	if c.Notice != nil && c.Notice.Blame != nil {
		return w.blameNotice(*c.Notice.Blame)
	} else if c.Notice != nil {
		return w.notice(*c.Notice)
	}
	var paragraphs []string
	var items []ci.Item
	for _, answer := range c.Answers {
		answer.Items = slices.DeleteFunc(slices.Clone(answer.Items), func(item ci.Item) bool { return item.Effect == ci.Unaffected })
		paragraphs = slices.Concat(paragraphs, w.pinReply(answer), w.remarks(c, answer, s))
		answer.Items = slices.DeleteFunc(answer.Items, func(item ci.Item) bool {
			return item.Effect == ci.Paused || item.Effect == ci.Resumed || item.Effect == ci.PassedOn
		})
		if answer.Verb != commands.Override && answer.Verb != commands.OverrideCancel {
			items = append(items, answer.Items...)
		}
	}
	var reply strings.Builder
	if c.Label != "" {
		reply.WriteString(code(c.Author) + " applied the label " + code(c.Label) + ".\n\n")
	}
	if c.Rerequest != nil {
		reply.WriteString(code(c.Author) + " pressed Re-run.\n\n")
	}
	if c.Pressed != nil {
		reply.WriteString(code(c.Author) + " pressed the dashboard's button for " + code(c.Commands[0].String()) + ".\n\n")
	}
	seen := map[string]bool{}
	for _, paragraph := range slices.Concat(w.effects(items), paragraphs) {
		if reply.Len()+len(paragraph) > maxBody {
			reply.WriteString("There is more than fits here; see the checks below.")
			break
		}
		if !seen[paragraph] {
			seen[paragraph] = true
			reply.WriteString(paragraph + "\n\n")
		}
	}
	return strings.TrimSpace(reply.String())
}

// effects returns a line for each group of variants to which the same thing happened.
func (w Writer) effects(items []ci.Item) (lines []string) {
	order := []ci.Effect{ci.Triggered, ci.KeptPlace, ci.StillWaits, ci.NotStarted, ci.NotAllowed, ci.Stopped, ci.Stopping, ci.NotStopped,
		ci.NoLongerRequired, ci.StillRequired, ci.Overtaken}
	slices.SortStableFunc(items, func(a, b ci.Item) int { return slices.Index(order, a.Effect) - slices.Index(order, b.Effect) })

	var groups []ci.Item
	variants := map[ci.Item][]string{}
	for _, item := range items {
		group := ci.Item{Trial: item.Trial, Effect: item.Effect, Reason: item.Reason, BlockedBy: item.BlockedBy}
		if variants[group] == nil {
			groups = append(groups, group)
		}
		if !slices.Contains(variants[group], item.Variant) {
			variants[group] = append(variants[group], item.Variant)
		}
	}
	for _, group := range groups {
		// A variant's name is safe as it is: the config allows no markup in one.
		if list := "[" + joinAtMost(variants[group], maxListed) + "]"; group.Trial {
			lines = append(lines, trialEffect(group, list))
		} else {
			lines = append(lines, effect(group, list))
		}
	}
	return lines
}

func effect(item ci.Item, list string) string {
	switch item.Effect {
	case ci.Triggered:
		return "Jenkins CI successfully triggered : " + list
	case ci.KeptPlace:
		return "Already in Jenkins's queue, and keeping its place : " + list
	case ci.NotStarted:
		return "Not started : " + list + ". " + escapeProse(item.Reason) + "."
	case ci.Stopped:
		return "Cancelled : " + list
	case ci.NotAllowed:
		return "Only for " + item.Reason + "s : " + list
	case ci.Stopping:
		if item.Reason != "" {
			list += " (" + escapeProse(item.Reason) + ")"
		}
		return "To be stopped as soon as Jenkins answers : " + list
	case ci.NotStopped:
		return "No longer counted, but the build goes on : " + list + " (" + escapeProse(item.Reason) + ")"
	case ci.NoLongerRequired:
		return "No longer required : " + list
	case ci.StillRequired:
		return "Still required : " + list + ". That ends only when a committer who may run it cancels it by name, in a new comment."
	case ci.Overtaken:
		return "Left as it is, since a later command or commit came first : " + list + ". If you still mean it, comment again."
	}
	if item.BlockedBy.Approval {
		return describeBlocker(item.BlockedBy) + " : " + list + ". The summary shows the command."
	}
	if item.BlockedBy.Failed {
		return describeBlocker(item.BlockedBy) + " : " + list + ". Rerun that, or ask for these by name."
	}
	if item.BlockedBy.PausedBy != "" {
		return "To start once builds are resumed : " + list + ". " + pausedBy(item.BlockedBy) + "."
	}
	if item.BlockedBy != (ci.Blocker{}) {
		return describeBlocker(item.BlockedBy) + " : " + list
	}
	return "Still waiting : " + list + ". " + escapeProse(cmp.Or(item.Reason, "Jenkins has not answered yet")) + ". ci-bot keeps trying, and the status will say if it gives up."
}

// remarks returns the paragraphs of a reply to one command, apart from the lines about its variants.
func (w Writer) remarks(c *ci.Comment, a ci.Answer, s ci.State) []string {
	switch {
	case a.Refusal != "":
		return []string{w.refusal(c, a)}
	case a.Verb == commands.Help:
		return []string{w.usage()}
	case a.On.Name != "":
		return w.branchReply(a, s)
	case a.Verb == commands.Blame:
		return w.blameReply(a)
	case a.Verb == commands.Pause, a.Verb == commands.Resume, a.Verb == commands.Recover:
		return w.outageReply(a)
	case a.Verb != commands.Run && a.Verb != commands.Try && a.Verb != commands.Cancel:
		return w.gateReply(c, a, s)
	case a.MergeBy != "":
		return w.withUnknown(a, strings.TrimSpace(mergeFollows(a)))
	case len(a.Unknown) > 0:
		return []string{w.unknown(a)}
	case len(a.Items) > 0:
		return nil
	case a.Verb == commands.Cancel:
		return []string{"Nothing to cancel: none of these is under way."}
	}
	return []string{"Nothing started: no variant has failed on this commit, or those that match run only when named."}
}

func (w Writer) refusal(c *ci.Comment, a ci.Answer) string {
	verb := code(string(a.Verb))
	// What stops a merge is obeyed even where the rest of its comment is not.
	nothing := "Nothing"
	if slices.ContainsFunc(c.Answers, func(other ci.Answer) bool { return other.Refusal == "" }) {
		nothing = "Nothing else"
	}
	switch a.Refusal {
	case ci.NotAPR:
		return "This command works on pull requests only, and this is an issue."
	case ci.PRClosed:
		return "This pull request is closed, so commands do nothing here."
	case ci.NoBranch:
		return "Nothing was started: GitHub has no branch " + code(a.On.Name) + "."
	case ci.Forbidden:
		if a.On.Name != "" {
			return "Sorry, " + code(c.Author) + " may not build " + code(a.On.Name) + ". Who may: " + w.whoMay(authz.Committer) + "."
		}
		if a.Verb == commands.Try { // each job has a role of its own
			return "Sorry, " + code(c.Author) + " may not use " + verb + " here."
		}
		return "Sorry, " + code(c.Author) + " may not use " + verb + " here. Who may: " + w.whoMay(authz.Needed(a.Verb)) + "."
	case ci.OldCheckRun, ci.AlreadyRerun:
		return rerequestRefusal(*c.Rerequest, a)
	case ci.WasEdited:
		return "This comment by " + code(c.Author) + " may have been edited before ci-bot saw it, so " + strings.ToLower(nothing) + " was done. Please give the command again, in a new comment."
	case ci.OldPage:
		return "Nothing was done: the page showed an older head than this pull request now has. Look at the new one, and press again if you still mean it."
	case ci.TooMany:
		who := "An author"
		if c.Role == authz.Triager {
			who = "A triager"
		}
		return fmt.Sprintf("%s may give %d commands an hour. Further ones in that time are neither obeyed nor answered, except `hold`.", who, w.Project.Access.CommandsPerHour)
	case ci.OverLimit:
		return nothing + " was done: the comment is over the limit of " + a.Detail + "."
	}
	if text := w.Misworded(a); text != "" {
		return text
	}
	return w.gateRefusal(a)
}

func unknownName(u matrix.Unknown) string {
	if u.Nearest == "" {
		return code(u.Name)
	}
	return code(u.Name) + " (nearest: " + code(u.Nearest) + ")"
}

func (w Writer) unknown(a ci.Answer) string {
	names := make([]string, len(a.Unknown))
	for i, u := range a.Unknown {
		names[i] = unknownName(u)
	}
	text := "No job or variant matches " + joinAtMost(names, 20) + "."
	if a.Unknown[0].CutShort {
		text += " Without brackets the list ends there, so the names after it were left out."
	}
	if len(a.Items) == 0 {
		text += " Nothing was done. For the list of jobs, comment " + w.typed("help") + "."
	}
	return text
}
