package report

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"ci-bot/internal/authz"
	"ci-bot/internal/build"
	"ci-bot/internal/ci"
	"ci-bot/internal/config"
	"ci-bot/internal/matrix"
)

// maxSummary is the longest summary, in bytes. That keeps it within GitHub's limit of 65,536 characters.
const maxSummary = 64_000

// Summary is the text of a pull request's one summary comment. Before there is
// a run, it is the greeting. peers are all the subjects at its head.
func (w Writer) Summary(s ci.State, peers []ci.State, evidence map[string]ci.Evidence) string {
	started := w.started(s)
	title, lines := w.headline(s, peers, started)
	text := "### CI for " + build.Short(s.Facts.SHA) + ": " + title + "\n\n" + strings.Join(lines, "\n") + "\n\n"
	if page := w.page(s.Subject); page != "" {
		text += "[Every run and command, on the dashboard](<" + page + ">)\n\n"
	}
	guide := "<details><summary>Commands</summary>\n\n" + w.usage() + "\n\n</details>"
	if w.Project.Greeting != "" {
		guide = w.ownGreeting(s)
	} else if !started {
		guide = w.usage()
	}
	if trials := w.blames(s) + w.trials(s); trials != "" {
		guide = trials + "\n" + guide
	}
	if !started {
		return text + guide
	}
	closing := w.batchingNote(s) + w.table(s, evidence) + w.testedBase(s) + w.sizes(s) + "\n" + guide
	return text + w.failures(s, evidence, maxSummary-len(text)-len(closing)) + closing
}

func (w Writer) started(s ci.State) bool {
	return slices.ContainsFunc(w.Project.Variants, func(v *matrix.Variant) bool {
		_, overridden := s.Overrides[v.Name]
		return overridden || s.Current(v) != nil
	})
}

// Explanation says, in Markdown, all that a pull request's gate waits for, and what would help.
func (w Writer) Explanation(s ci.State, peers []ci.State) string {
	w.unabridged = true
	_, lines := w.headline(s, peers, true)
	return strings.Join(lines, "\n")
}

func (w Writer) headline(s ci.State, peers []ci.State, started bool) (title string, lines []string) {
	g := s.Gate(w.Project, w.Now)
	switch {
	case s.Facts.Merged:
		return "merged", append([]string{"The pull request is merged."}, w.overrides(s)...)
	case s.Facts.Closed:
		return "closed", []string{"The pull request is closed, so nothing more runs."}
	case !started && len(g.NotRun) > 0 && w.runCommand(s, g.NotRun) == "run ci" && w.roleFor(g.NotRun...) == authz.Author:
		title, lines, g.NotRun = "not started", []string{w.greeting(s), ""}, nil
		if w.Project.Greeting != "" {
			lines = nil
		}
	}
	sharing, blocking := w.sharers(s, peers)
	awaited := append(w.awaited(s, g), blocking...)
	switch state, _ := w.gate(s); {
	case len(awaited) > 0:
		title = cmp.Or(title, map[bool]string{true: "not passed", false: "waiting"}[state == Failure])
		lines = append(append(lines, "The gate is closed:"), awaited...)
	case title != "":
	case g.Overridden > 0:
		title, lines = "passed", []string{"Everything required passed or was overridden, and the gate is open."}
	case g.Passed == 0:
		title, lines = "nothing required", []string{"No variant is required on this commit, so the gate is open."}
	default:
		title, lines = "passed", []string{"Every required variant passed, and the gate is open."}
	}
	lines = slices.Concat(lines, w.pauses(s), sharing, settledCompanions(s), w.overrides(s))
	if approval := s.Trust.Approved; approval.Commit == s.Facts.SHA {
		lines = append(lines, "", code(approval.By)+" approved this commit for building.")
	}
	if s.Merge.Wanted() {
		lines = append(lines, "", code(s.Merge.By)+" asked to merge this commit once the gate is green. To stop that, comment "+w.typed("merge cancel")+".")
		lines = append(lines, mergeProgress(s)...)
		if s.Merge.WaitsFor != "" {
			lines = append(lines, "The merge is waiting. "+strings.TrimSuffix(escapeProse(s.Merge.WaitsFor), ".")+".")
		}
	}
	return title, lines
}

func (w Writer) greeting(s ci.State) string {
	text := "Thanks for the pull request. "
	if w.Project.Trigger == config.TriggerJenkins {
		return text + "Jenkins starts the builds by itself. If none shows here soon, comment " + w.typed("run") + "."
	}
	if s.Facts.Draft && w.Project.Trigger == config.TriggerAuto {
		text += "A draft is built once it is ready for review, or on command. "
	}
	return text + "To start CI, comment " + w.typed("run") + "."
}

// sharers names the other pull requests at the head, and those of them that keep the gate closed.
func (w Writer) sharers(s ci.State, peers []ci.State) (sharing, blocking []string) {
	var all, closed []string
	for _, peer := range ci.Gatekeepers(peers) {
		if peer.Subject != s.Subject {
			if all = append(all, name(peer.Subject)); !peer.Gate(w.Project, w.Now).Open() {
				closed = append(closed, name(peer.Subject))
			}
		}
	}
	if all != nil {
		sharing = []string{"", "This commit is also the head of " + joinAtMost(all, w.atMost(10)) + ". They share its statuses, so the gate is green only if it is for each."}
	}
	if closed != nil {
		blocking = []string{"- Not yet green for " + joinAtMost(closed, w.atMost(10)) + ". See the summary there, or close it."}
	}
	return sharing, blocking
}

// overrides returns a line for each override command that is in force.
func (w Writer) overrides(s ci.State) (lines []string) {
	var acts []ci.Act
	covered := map[ci.Act][]string{}
	for _, name := range slices.Sorted(maps.Keys(s.Overrides)) {
		act := s.Overrides[name]
		if act.At = act.At.UTC(); covered[act] == nil {
			acts = append(acts, act)
		}
		covered[act] = append(covered[act], code(name))
	}
	for _, act := range acts[:min(len(acts), w.atMost(5))] {
		lines = append(lines, "", code(act.By)+" overrode "+joinAtMost(covered[act], w.atMost(5))+": "+escapeProse(act.Reason))
	}
	return lines
}
