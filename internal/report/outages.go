package report

import (
	"fmt"
	"slices"
	"strings"

	"ci-bot/internal/ci"
	"ci-bot/internal/commands"
)

// describePause says who paused a run and why, in plain text.
func describePause(b ci.Blocker) string {
	return strings.TrimSuffix("Paused by "+b.PausedBy+": "+b.PausedFor, ": ")
}

// pausedBy is describePause in Markdown, with no full stop.
func pausedBy(b ci.Blocker) string {
	return strings.TrimSuffix("Paused by "+code(b.PausedBy)+": "+strings.TrimSuffix(escapeProse(b.PausedFor), "."), ": ")
}

// pauseOf returns a blocker that holds only the pause of a run, if it has one.
func pauseOf(r *ci.Run) (_ ci.Blocker, paused bool) {
	return ci.Blocker{PausedBy: r.BlockedBy.PausedBy, PausedFor: r.BlockedBy.PausedFor}, r.Blocked() && r.BlockedBy.PausedBy != ""
}

// pauses returns the summary's lines for each pause that keeps any of the subject's runs waiting.
func (w Writer) pauses(s ci.State) (lines []string) {
	var pauses []ci.Blocker
	variants := map[ci.Blocker][]string{}
	for _, r := range s.Runs {
		if pause, paused := pauseOf(r); paused && !slices.Contains(variants[pause], code(r.Variant)) {
			if variants[pause] == nil {
				pauses = append(pauses, pause)
			}
			variants[pause] = append(variants[pause], code(r.Variant))
		}
	}
	for _, pause := range pauses[:min(len(pauses), w.atMost(5))] {
		lines = append(lines, "", "⏸️ "+pausedBy(pause)+". Once an admin comments "+w.typed("resume")+", ci-bot starts "+joinAtMost(variants[pause], w.atMost(5))+" by itself.")
	}
	return lines
}

// gatePause describes the pause that keeps one of these variants waiting, or returns "".
func (w Writer) gatePause(s ci.State, underWay []string) string {
	for _, name := range underWay {
		if pause, paused := pauseOf(s.Current(w.Project.Variant(name))); paused {
			return describePause(pause)
		}
	}
	return ""
}

// outageReply words the reply to an obeyed pause, resume or recover.
func (w Writer) outageReply(a ci.Answer) []string {
	var changed []string
	for _, item := range a.Items {
		if item.Effect != ci.Overtaken {
			changed = append(changed, item.Variant)
		}
	}
	switch {
	case a.Recovered != nil:
		return w.withUnknown(a, recovered(a.Recovered))
	case a.WhyNot() == ci.NoMatch:
		return []string{w.unknown(a)}
	case a.Verb == commands.Recover:
		return w.withUnknown(a, "Nothing to recover: on open pull requests, none of these has failed in the last day for infrastructure, or with an error that the base branch has since mended.")
	case a.Verb == commands.Pause && changed == nil:
		return w.withUnknown(a, "Nothing was paused.")
	case a.Verb == commands.Pause:
		return w.withUnknown(a, "Paused for the whole repository : "+w.listOrAll(changed)+". Builds that Jenkins already has go on. Commands and pushes are kept, and their builds wait until an admin comments "+w.typed("resume")+".")
	}
	text := "Nothing was resumed: none of these was paused."
	if changed != nil {
		text = "Resumed : " + w.listOrAll(changed) + ". What has waited starts in the order in which it was asked for, about two builds a second."
	} else if a.Items != nil {
		text = "Nothing was resumed."
	}
	if a.StillPaused != nil {
		text += "\n\nStill paused : " + w.listOrAll(a.StillPaused)
	}
	return w.withUnknown(a, text)
}

func (w Writer) listOrAll(variants []string) string {
	if len(variants) == len(w.Project.Variants) {
		return "[all]"
	}
	return "[" + joinAtMost(variants, maxListed) + "]"
}

func recovered(pulls []ci.Recovered) string {
	text := "These are to start again, about two builds a second:\n"
	for i, pull := range pulls {
		if i == maxListed {
			return text + fmt.Sprintf("\n- and %d more pull requests", len(pulls)-i)
		}
		text += fmt.Sprintf("\n- #%d : [%s]", pull.Number, joinAtMost(pull.Variants, 5))
	}
	return text
}

// outageUsage holds the help's rows for the commands that act on the whole repository.
var outageUsage = [][2]string{
	{"pause REASON", "send no builds in this repository, or none of a list in brackets, until `resume` (admins)"},
	{"recover", "on every open pull request, start again what an outage or a broken base made fail in the last day (admins)"},
}
