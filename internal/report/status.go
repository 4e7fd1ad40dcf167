package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"ci-bot/internal/ci"
	"ci-bot/internal/config"
	"ci-bot/internal/matrix"
)

// State is a commit status's state, as GitHub spells it.
type State string

// The states.
const (
	Success State = "success"
	Pending State = "pending"
	Error   State = "error"
	Failure State = "failure"
)

func (s State) badness() int { return slices.Index([]State{Success, Pending, Error, Failure}, s) }

// Status is one commit status.
type Status struct {
	Name        string `json:"name"`
	State       State  `json:"state"`
	Description string `json:"description"`
	URL         string `json:"url,omitempty"`
}

// IsGate reports whether the status is the gate.
func (s Status) IsGate() bool { return strings.EqualFold(s.Name, config.GateStatus) }

// Statuses says what a commit should show, given the subjects whose head it is
// and what it shows now. Subjects that share a head share its statuses, so each
// status is the worst of theirs.
func (w Writer) Statuses(states []ci.State, shown []Status) []Status {
	open := slices.DeleteFunc(slices.Clone(states), func(s ci.State) bool { return s.Facts.Closed })
	if len(open) == 0 {
		return w.leftBehind(states, shown)
	}
	if len(shown) == 0 && !slices.ContainsFunc(open, func(s ci.State) bool { return s.Active }) {
		return nil
	}

	stale := map[string]Status{}
	for _, status := range shown {
		stale[strings.ToLower(status.Name)] = status
	}
	statuses := []Status{w.sharedGate(open)}
	for _, v := range w.Project.Variants {
		_, wasShown := stale[strings.ToLower(v.Status)]
		delete(stale, strings.ToLower(v.Status))
		if status, ok := w.worstRun(open, v); ok {
			statuses = append(statuses, status)
		} else if wasShown {
			statuses = append(statuses, Status{Name: v.Status, State: Pending,
				Description: description("The last result no longer counts. Comment: " + w.command("run ci ["+v.Name+"]"))})
		}
	}
	for _, status := range shown {
		if _, gone := stale[strings.ToLower(status.Name)]; gone && !status.IsGate() {
			statuses = append(statuses, Status{Name: status.Name, State: Success, Description: "Removed from the config"})
		}
	}
	return statuses
}

// leftBehind is for a commit that no open subject has as its head: results
// stand, and nothing stays pending.
func (w Writer) leftBehind(closed []ci.State, shown []Status) []Status {
	reason := "A newer commit replaced this one"
	if len(closed) > 0 {
		reason = "The pull request was closed"
	}
	statuses := slices.Clone(shown)
	for i, status := range statuses {
		if status.State == Pending {
			statuses[i].State, statuses[i].Description = Error, reason
		}
	}
	return statuses
}

func (w Writer) worstRun(states []ci.State, v *matrix.Variant) (worst Status, ok bool) {
	for _, s := range states {
		if r := s.Current(v); r != nil {
			state, text := describe(r)
			if !ok || state.badness() > worst.State.badness() {
				worst, ok = Status{Name: v.Status, State: state, Description: description(text), URL: w.link(r)}, true
			}
		}
	}
	return worst, ok
}

// describe gives a run's state, and one line on it.
func describe(r *ci.Run) (State, string) {
	took := " in " + ci.Span(r.Duration)
	switch {
	case r.Outcome == ci.Passed:
		return Success, cmp.Or(r.Reason, "Passed"+took)
	case r.Outcome == ci.Failed:
		return Failure, cmp.Or(r.Reason, "Failed") + took
	case r.Unstopped != "":
		return Error, r.Reason + "; the build goes on: " + r.Unstopped
	case r.Outcome != "":
		return Error, r.Reason
	case r.Held():
		return Pending, held(r.Hold)
	case r.Phase == ci.Building:
		return Pending, "Building"
	case r.Reason != "":
		return Pending, "Waiting: " + r.Reason
	}
	// The same words before and after Jenkins accepts it, which saves a write.
	return Pending, "Waiting to start"
}

func held(h ci.Hold) string {
	if h.Failed {
		return "Waiting for " + h.Need + ", which has not passed"
	}
	return "Waiting for " + h.Need
}

func (w Writer) sharedGate(states []ci.State) (worst Status) {
	for i, s := range states {
		state, text := w.gate(s.Gate(w.Project))
		if len(states) > 1 && state != Success {
			text = name(s.Subject) + ": " + text
		}
		if i == 0 || state.badness() > worst.State.badness() {
			worst = Status{Name: config.GateStatus, State: state, Description: description(text)}
		}
	}
	return worst
}

func name(s ci.Subject) string { return cmp.Or(s.Branch, fmt.Sprintf("#%d", s.Number)) }

// gate says what the gate waits for, and which command would help.
func (w Writer) gate(g ci.Gate) (State, string) {
	switch {
	case len(g.Failed) > 0:
		return Failure, fit("Not passed: ", g.Failed, ". Comment: "+w.command("run ci [failed]"))
	case len(g.NotRun) > 0:
		return Pending, fit("Not run: ", g.NotRun, ". Comment: "+w.command(runCommand(g)))
	case len(g.UnderWay) > 3:
		// Naming them all would cost a write for each that ends.
		return Pending, "Waiting for the builds under way"
	case len(g.UnderWay) > 0:
		return Pending, fit("Waiting for ", g.UnderWay, "")
	case g.Passed == 1:
		return Success, "The required variant passed"
	}
	return Success, fmt.Sprintf("All %d required variants passed", g.Passed)
}

// runCommand starts what has not run, without restarting the rest where a short list can say so.
func runCommand(g ci.Gate) string {
	if list := strings.Join(g.NotRun, ", "); g.Passed+len(g.UnderWay)+len(g.Failed) > 0 && len(list) <= 50 {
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
