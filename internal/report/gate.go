package report

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"ci-bot/internal/ci"
	"ci-bot/internal/config"
)

// Expiry is when the subjects will read differently though nothing happens, or zero.
func (w Writer) Expiry(states []ci.State) (first time.Time) {
	for _, s := range ci.Gatekeepers(states) {
		if until := s.Gate(w.Project, w.Now).Until; !until.IsZero() && (first.IsZero() || until.Before(first)) {
			first = until
		}
	}
	return first
}

// Gate is the gate of a commit that is the head of these subjects: the worst of theirs.
func (w Writer) Gate(states []ci.State) (worst Status) {
	for i, s := range states {
		state, text := w.gate(s)
		if len(states) > 1 && state != Success {
			text = name(s.Subject) + ": " + text
		}
		if i == 0 || state.badness() > worst.State.badness() {
			worst = Status{Name: config.GateStatus, State: state, Description: description(text), URL: w.page(s.Subject)}
		}
	}
	return worst
}

func name(s ci.Subject) string { return cmp.Or(s.Branch, fmt.Sprintf("#%d", s.Number)) }

// gate says what a subject's gate waits for first, and which command would help.
func (w Writer) gate(s ci.State) (State, string) {
	g := s.Gate(w.Project, w.Now)
	advice := func(command string) string {
		if s.Subject.Branch != "" {
			return ""
		}
		return ". Comment: " + w.command(command)
	}
	switch {
	case len(g.Failed) > 0:
		return Failure, fit("Not passed: ", g.Failed, advice("run ci [failed]"))
	case len(g.FailedChecks) > 0:
		return Failure, fit("Not passed: ", g.FailedChecks, ". Run it again in its own system")
	case s.AwaitsApproval(w.Project) && len(g.UnderWay)+len(g.NotRun) > 0:
		return Pending, "Waiting for a committer's approval" + advice("ok "+s.Facts.SHA)
	case len(g.Holds) > 0:
		return Pending, fit("Held by ", ci.Holders(g.Holds), advice("unhold"))
	case len(g.NotRun) > 0:
		return Pending, fit("Not run: ", g.NotRun, advice(runCommand(g)))
	case len(g.Expired) > 0:
		return Pending, fit("Passed over "+ci.Span(w.Project.Gate.MaxAge)+" ago: ", g.Expired, advice("run ci [failed]"))
	case len(g.UnderWay) > 3:
		// Naming or counting those that are left would cost a write for each that ends.
		return Pending, fmt.Sprintf("Waiting for the builds of %d required variants to pass", len(g.UnderWay)+g.Passed)
	case !g.Open():
		return Pending, fit("Waiting for ", g.Obstacles(), "")
	case g.Overridden > 0:
		return Success, fmt.Sprintf("%d passed, %d overridden by an admin", g.Passed, g.Overridden)
	case g.Passed == 1:
		return Success, "The required variant passed"
	}
	return Success, fmt.Sprintf("All %d required variants passed", g.Passed)
}

// runCommand starts what has not run, without restarting the rest where a short list can say so.
func runCommand(g ci.Gate) string {
	if list := strings.Join(g.NotRun, ", "); g.Passed+g.Overridden+len(g.UnderWay)+len(g.Failed) > 0 && len(list) <= 50 {
		return "run ci [" + list + "]"
	}
	return "run ci"
}

// fit names as many things as a description has room for.
func fit(before string, names []string, after string) string {
	for most := min(len(names), 3); ; most-- {
		if text := before + few(names, most) + after; most == 1 || len(text) <= maxDescription-10 {
			return text
		}
	}
}
