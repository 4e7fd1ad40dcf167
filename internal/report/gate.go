package report

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"ci-bot/internal/authz"
	"ci-bot/internal/build"
	"ci-bot/internal/ci"
	"ci-bot/internal/config"
)

// Expiry returns when the subjects' statuses next change without any event, because a pass expires or a pull
// request becomes old enough. It is zero if they never will.
func (w Writer) Expiry(states []ci.State) (first time.Time) {
	for _, s := range ci.Gatekeepers(states) {
		if until := s.Gate(w.Project, w.Now).Until; !until.IsZero() && (first.IsZero() || until.Before(first)) {
			first = until
		}
	}
	return first
}

// Gate returns the gate status of a commit that is the head of these subjects. It is the worst of their gates.
func (w Writer) Gate(states []ci.State) (worst Status) {
	for i, s := range states {
		state, text := w.gate(s)
		if len(states) > 1 && state != Success {
			text = name(s.Subject) + ": " + text
		}
		if i == 0 || state.severity() > worst.State.severity() {
			worst = Status{Name: config.GateStatus, State: state, Description: description(text), URL: w.page(s.Subject)}
		}
	}
	return worst
}

func name(s ci.Subject) string { return cmp.Or(s.Branch, fmt.Sprintf("#%d", s.Number)) }

// gate says what a subject's gate waits for first, and which command would help.
func (w Writer) gate(s ci.State) (State, string) {
	g := s.Gate(w.Project, w.Now)
	advice := func(role authz.Role, command string) string {
		if s.Subject.IsBranch() {
			return ""
		}
		return w.statusAdvice(role, command)
	}
	switch {
	case s.Subject.IsPR() && w.anyBuildFailed(s, g.Failed): // only the verdicts can tell whether a rerun would help
		return Failure, fitNames("Not passed: ", g.Failed, ". The summary comment says what to do")
	case len(g.Failed) > 0:
		return Failure, fitNames("Not passed: ", g.Failed, advice(w.roleFor(g.Failed...), "run ci [failed]"))
	case len(g.FailedChecks) > 0:
		return Failure, fitNames("Not passed: ", g.FailedChecks, ". Run it again in its own system")
	case s.AwaitsApproval(w.Project) && len(g.UnderWay)+len(g.NotRun) > 0:
		return Pending, "Waiting for a committer's approval" + advice(authz.Author, "ok "+s.Facts.SHA)
	case len(g.Holds) > 0:
		return Pending, fitNames("Held by ", ci.Holders(g.Holds), advice(authz.Author, "unhold"))
	case len(g.BlockingLabels) > 0:
		return Pending, fitNames("Blocked by the label ", g.BlockingLabels, "")
	case len(g.NotRun) > 0:
		return Pending, fitNames("Not run: ", g.NotRun, advice(w.roleFor(g.NotRun...), w.runCommand(s, g.NotRun)))
	case len(g.Expired) > 0:
		return Pending, fitNames("Passed over "+build.Span(w.Project.Gate.MaxAge)+" ago: ", g.Expired, advice(w.roleFor(g.Expired...), "run ci [failed]"))
	case w.gatePause(s, g.UnderWay) != "":
		return Pending, w.gatePause(s, g.UnderWay)
	case len(g.UnderWay) > 3:
		// Naming or counting those that are left would cost a write for each that ends.
		return Pending, fmt.Sprintf("Waiting for the builds of %d required variants to pass", len(g.UnderWay)+g.Passed)
	case len(g.Obstacles()) == 0 && !g.OldEnoughAt.IsZero():
		return Pending, w.minAge(g)
	case len(g.Companions) > 0 && len(g.Companions) == len(g.Obstacles()):
		return Pending, fitNames("Waiting for ", g.Companions, " to merge")
	case !g.Open():
		return Pending, fitNames("Waiting for ", g.Obstacles(), "")
	case g.Overridden > 0:
		return Success, fmt.Sprintf("%d passed, %d overridden by an admin", g.Passed, g.Overridden)
	case g.Passed == 0:
		return Success, "No variant is required on this commit"
	case g.Passed == 1:
		return Success, "The required variant passed"
	}
	return Success, fmt.Sprintf("All %d required variants passed", g.Passed)
}

// anyBuildFailed reports whether one of these variants failed, and did not just end in an error or get cancelled.
func (w Writer) anyBuildFailed(s ci.State, variants []string) bool {
	return slices.ContainsFunc(variants, func(name string) bool {
		r := s.Current(w.Project.Variant(name))
		return r != nil && r.Outcome == build.Failed
	})
}

// fitNames puts as many names between before and after as a status's description has room for.
func fitNames(before string, names []string, after string) string {
	for most := min(len(names), 3); ; most-- {
		if text := before + joinAtMost(names, most) + after; most == 1 || len(text) <= maxDescription-10 {
			return text
		}
	}
}
