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

// listed is how many variants one line of a reply names.
const listed = 100

// Reply is the one reply to a comment's commands.
func (w Writer) Reply(c *ci.Comment, s ci.State) string {
	if c.Notice != nil {
		return notice(*c.Notice)
	}
	var paragraphs []string
	var items []ci.Item
	for _, answer := range c.Answers {
		answer.Items = slices.DeleteFunc(slices.Clone(answer.Items), func(item ci.Item) bool { return item.Fate == ci.Unaffected })
		paragraphs = append(paragraphs, w.remarks(c, answer, s)...)
		if answer.Verb != commands.Override {
			items = append(items, answer.Items...)
		}
	}
	var reply strings.Builder
	seen := map[string]bool{}
	for _, paragraph := range slices.Concat(w.fates(items), paragraphs) {
		if reply.Len()+len(paragraph) > maxBody {
			reply.WriteString("There is more than fits here; see the commit statuses.")
			break
		}
		if !seen[paragraph] {
			seen[paragraph] = true
			reply.WriteString(paragraph + "\n\n")
		}
	}
	return strings.TrimSpace(reply.String())
}

// fates has a line for each group of variants to which the same thing happened.
func (w Writer) fates(items []ci.Item) (lines []string) {
	order := []ci.Fate{ci.Triggered, ci.KeptPlace, ci.StillWaits, ci.NotStarted, ci.NotAllowed, ci.Stopped, ci.Stopping, ci.NotStopped, ci.Overtaken}
	slices.SortStableFunc(items, func(a, b ci.Item) int { return slices.Index(order, a.Fate) - slices.Index(order, b.Fate) })

	var groups []ci.Item
	variants := map[ci.Item][]string{}
	for _, item := range items {
		group := ci.Item{Fate: item.Fate, Reason: item.Reason, Hold: item.Hold}
		if variants[group] == nil {
			groups = append(groups, group)
		}
		if !slices.Contains(variants[group], item.Variant) {
			variants[group] = append(variants[group], item.Variant)
		}
	}
	for _, group := range groups {
		// A variant's name is safe as it is: the config allows no markup in one.
		lines = append(lines, fate(group, "["+few(variants[group], listed)+"]"))
	}
	return lines
}

func fate(item ci.Item, list string) string {
	switch item.Fate {
	case ci.Triggered:
		return "Jenkins CI successfully triggered : " + list
	case ci.KeptPlace:
		return "Already in Jenkins's queue, and keeping its place : " + list
	case ci.NotStarted:
		return "Not started : " + list + ". " + prose(item.Reason) + "."
	case ci.Stopped:
		return "Cancelled : " + list
	case ci.NotAllowed:
		return "Only for " + item.Reason + "s : " + list
	case ci.Stopping:
		return "To be stopped as soon as Jenkins answers : " + list
	case ci.NotStopped:
		return "No longer counted, but the build goes on : " + list + " (" + prose(item.Reason) + ")"
	case ci.Overtaken:
		return "Left as it is, since a later command or commit came first : " + list + ". If you still mean it, comment again."
	}
	if item.Hold.Approval {
		return held(item.Hold) + " : " + list + ". The summary shows the command."
	}
	if item.Hold.Failed {
		return held(item.Hold) + " : " + list + ". Rerun that, or ask for these by name."
	}
	if item.Hold != (ci.Hold{}) {
		return held(item.Hold) + " : " + list
	}
	return "Still waiting : " + list + ". " + prose(cmp.Or(item.Reason, "Jenkins has not answered yet")) + "; there is no need to ask again."
}

// remarks is what there is to say of a command beside its variants.
func (w Writer) remarks(c *ci.Comment, a ci.Answer, s ci.State) []string {
	switch {
	case a.Refusal != "":
		return []string{w.refusal(c, a)}
	case a.Verb == commands.Help:
		return []string{w.usage()}
	case a.Verb != commands.Run && a.Verb != commands.Cancel:
		return w.gating(c, a, s)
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
	switch a.Refusal {
	case ci.NotAPR:
		return "Commands work on pull requests only, and this is an issue."
	case ci.PRClosed:
		return "This pull request is closed, so commands do nothing here."
	case ci.Forbidden:
		return "Sorry, " + code(c.Author) + " may not use " + verb + " here. Who may: " + w.whoMay(authz.Needed(a.Verb)) + "."
	case ci.WasEdited:
		return "This comment by " + code(c.Author) + " may have been edited before ci-bot saw it, so nothing was done. Please give the command again, in a new comment."
	case ci.TooMany:
		return fmt.Sprintf("An author may give %d commands an hour. Further ones in that time are neither obeyed nor answered.", w.Project.Access.CommandsPerHour)
	case ci.OverLimit:
		return "Nothing was done: the comment is over the limit of " + a.Detail + "."
	case ci.EmptyList:
		return "Nothing was done: the list is empty. Name some jobs, or leave out the brackets to mean all."
	}
	return w.gatingRefusal(a)
}

func (w Writer) unknown(a ci.Answer) string {
	show := func(u matrix.Unknown) string {
		if u.Nearest == "" {
			return code(u.Name)
		}
		return code(u.Name) + " (nearest: " + code(u.Nearest) + ")"
	}
	names := make([]string, len(a.Unknown))
	for i, u := range a.Unknown {
		names[i] = show(u)
	}
	text := "No job or variant matches " + few(names, 20) + "."
	if a.Unknown[0].CutShort {
		text += " Without brackets the list ends there, so the names after it were left out."
	}
	if len(a.Items) == 0 {
		text += " Nothing was done. For the list of jobs, comment " + code(w.command("help")) + "."
	}
	return text
}
