package report

import (
	"slices"
	"strings"
	"time"

	"ci-bot/internal/authz"
	"ci-bot/internal/build"
	"ci-bot/internal/ci"
)

// awaited lists everything that keeps the subject's own gate closed, each with the command that would help.
func (w Writer) awaited(s ci.State, g ci.Gate) (lines []string) {
	if s.AwaitsApproval(w.Project) && len(s.Gate(w.Project, w.Now).Obstacles()) > 0 {
		lines = append(lines, "- This commit comes from a fork, and builds only once a committer has read it and commented "+w.typed("ok "+s.Facts.SHA)+".")
	}
	add := func(label string, names []string, advice string) {
		if len(names) > 0 {
			lines = append(lines, "- "+label+" "+joinAtMost(each(names, code), w.atMost(5))+"."+advice)
		}
	}
	for _, names := range w.byRole(g.Failed) {
		advice := " To try again, " + canComment(w.roleFor(names...)) + " " + w.wholeCommand("run ci [failed]") + "."
		if w.haveVerdicts(s, names) { // a rerun may be no use
			advice = " The verdicts below say what to do."
		}
		add("Not passed:", names, advice)
	}
	for _, names := range w.byRole(g.NotRun) {
		add("Not run:", names, " To start, "+canComment(w.roleFor(names...))+" "+w.wholeCommand(w.runCommand(s, names))+".")
	}
	for _, names := range w.byRole(g.Expired) {
		add("Passed over "+build.Span(w.Project.Gate.MaxAge)+" ago:", names, " To start again, "+canComment(w.roleFor(names...))+" "+w.wholeCommand("run ci [failed]")+".")
	}
	if requested := w.requested(s, slices.Concat(g.Failed, g.NotRun, g.Expired)); requested != nil {
		add("Required because a command or a label asked for it:", requested,
			" To do without, "+canComment(max(authz.Committer, w.roleFor(requested...)))+" "+w.wholeCommand("cancel "+w.list(requested))+".")
	}

	var unapproved, heldBack, paused, underWay []string
	for _, name := range g.UnderWay {
		switch blocker := s.Current(w.Project.Variant(name)).BlockedBy; {
		case blocker.Approval:
			unapproved = append(unapproved, name)
		case blocker.Failed:
			heldBack = append(heldBack, name)
		case blocker.PausedBy != "":
			paused = append(paused, name)
		default:
			underWay = append(underWay, name)
		}
	}
	add("Waiting for that approval:", unapproved, "")
	add("Waiting for a needed variant that has not passed:", heldBack, "")
	add("Paused:", paused, "")
	add("Under way:", underWay, "")

	add("Not passed in another system:", g.FailedChecks, " Run it again there.")
	add("Awaited from another system:", g.AwaitedChecks, "")
	lines = append(lines, w.awaitedCompanions(s)...)
	for _, hold := range g.Holds[:min(len(g.Holds), w.atMost(10))] {
		line := "- Held by " + code(hold.By)
		if hold.Reason != "" {
			line += ": " + strings.TrimSuffix(escapeProse(hold.Reason), ".")
		}
		lines = append(lines, line+". They or a committer can comment "+w.typed("unhold")+".")
	}
	for _, label := range g.BlockingLabels[:min(len(g.BlockingLabels), w.atMost(10))] {
		lines = append(lines, "- Blocked by the label "+code(label)+", until somebody removes it.")
	}
	if !g.OldEnoughAt.IsZero() {
		lines = append(lines, "- "+w.minAge(g)+".")
	}
	return lines
}

// requested returns those of the variants that are required only because they were asked for.
func (w Writer) requested(s ci.State, names []string) (requested []string) {
	for _, name := range names {
		if s.Requirement(w.Project, w.Project.Variant(name)).Request != (ci.Request{}) {
			requested = append(requested, name)
		}
	}
	return requested
}

// minAge says until when gate.minAge keeps the gate closed. It gives a time, as a countdown would cost writes.
func (w Writer) minAge(g ci.Gate) string {
	until := g.OldEnoughAt.Add(time.Minute - 1).UTC() // rounds up to the minute
	return "A pull request must be open for " + build.Span(w.Project.Gate.MinAge) + ", which this one will be by " + until.Format("2 Jan 2006 15:04 MST")
}

func (w Writer) haveVerdicts(s ci.State, variants []string) bool {
	return !slices.ContainsFunc(variants, func(name string) bool {
		r := s.Current(w.Project.Variant(name))
		return r == nil || r.Report == nil
	})
}
