package report

import (
	"fmt"
	"strings"

	"ci-bot/internal/bisect"
	"ci-bot/internal/build"
	"ci-bot/internal/ci"
)

// Finding says, in Markdown, what is known of where a breakage began.
func (w Writer) Finding(b *ci.Breakage) string {
	suspects := b.Suspects()
	switch {
	case b.State == ci.CulpritFound && b.Pull != 0:
		return fmt.Sprintf("It began with commit %s, from #%d.", build.Short(suspects.Until), b.Pull)
	case b.State == ci.CulpritFound:
		return "It began with commit " + build.Short(suspects.Until) + "."
	case b.State == ci.EnvironmentChanged:
		return "Commit " + build.Short(b.LastPass.SHA) + ", which passed before, now fails too. So the machines or a dependency changed, and no commit is to blame."
	case b.State == ci.RangeFound:
		return "It began " + spellRange(suspects) + ". No culprit is named, since " + escapeProse(b.Obstacle) + "."
	}
	// The range is left out, since each change to it would cost an edit of every victim's summary.
	return "ci-bot is looking for the commit that began it."
}

func spellRange(s ci.Suspects) string {
	switch after, until := build.Short(s.After), build.Short(s.Until); {
	case s.After == "" || s.After == s.Until:
		return "at or before " + until
	case s.Count > 1:
		return fmt.Sprintf("in one of the %d commits after %s, up to %s", s.Count, after, until)
	default:
		return "after " + after + ", and no later than " + until
	}
}

// breakageNote tells a pull request of the breakage that explains one of its failures, and links to it.
func (w Writer) breakageNote(b *ci.Breakage) string {
	link := w.Link(b.Red.Job, b.Red.Number)
	if w.Dashboard != "" {
		link = w.Dashboard + "/" + ProjectPath(strings.ToLower(w.Project.Repository)) + "#breakages"
	}
	return "This is [a breakage of " + code(b.Branch) + "](<" + link + ">). " + w.Finding(b)
}

// culpritNotice tells a pull request that its commit broke a branch, with the builds that show it.
func (w Writer) culpritNotice(n ci.Notice) string {
	b := n.Breakage
	text := "❌ Commit " + build.Short(n.Commit) + ", from this pull request, broke " + joinAtMost(each(b.Variants, code), 8) + " on " + code(b.Branch) + ".\n\n"
	if n.By != "" {
		text = mention(n.By) + " " + text
	}
	if w.Project.Failures.Excerpts {
		text += causeBlock(b.Cause, details[0])
	}
	builds := append([]ci.SearchBuild{{SHA: b.Red.SHA, Job: b.Red.Job, Number: b.Red.Number, Result: bisect.Bad}}, b.Builds...)
	links := func(sha string, result bisect.Result) string {
		var all []string
		for _, found := range builds {
			if found.SHA == sha && found.Result == result {
				all = append(all, fmt.Sprintf("[build %d](<%s>)", found.Number, w.Link(found.Job, found.Number)))
			}
		}
		return strings.Join(all, ", ")
	}
	parent := b.Suspects().After
	return text + "ci-bot built " + code(b.Variant) + " again to be sure:\n\n" +
		"- " + build.Short(n.Commit) + " has this failure in " + links(n.Commit, bisect.Bad) + ".\n" +
		"- Its parent, " + build.Short(parent) + ", does not have it in " + links(parent, bisect.Good) + ".\n\n" +
		"Please fix it or revert it. ci-bot reverts nothing."
}
