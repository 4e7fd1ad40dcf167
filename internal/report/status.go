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

// Exhausted is the last status of its name on a commit.
func Exhausted(name string) Status {
	return Status{Name: name, State: Error, Description: "GitHub takes no more changes of this status on this commit. Push a new one"}
}

// Statuses says what a commit should show, given the subjects whose head it is
// and what it shows now. Subjects that share a head share its statuses, so each
// status is the worst of theirs.
func (w Writer) Statuses(states []ci.State, shown []Status) []Status {
	gateOnly := w.Project.Statuses == config.StatusesGate
	if gateOnly { // but for what was pending when that was turned on
		shown = slices.DeleteFunc(slices.Clone(shown), func(s Status) bool { return !s.IsGate() && s.State != Pending })
	}
	open := ci.Gatekeepers(states)
	if len(open) == 0 {
		return w.leftBehind(states, shown)
	}
	if len(shown) == 0 && !slices.ContainsFunc(open, func(s ci.State) bool { return s.Active || len(s.Runs) > 0 }) {
		return nil
	}

	stale := map[string]Status{}
	for _, status := range shown {
		stale[strings.ToLower(status.Name)] = status
	}
	statuses := []Status{w.Gate(open)}
	for _, v := range w.Project.Variants {
		_, wasShown := stale[strings.ToLower(v.Status)]
		delete(stale, strings.ToLower(v.Status))
		if status, ok := w.worstRun(open, v); ok && (wasShown || !gateOnly) {
			statuses = append(statuses, status)
		} else if wasShown {
			statuses = append(statuses, Status{Name: v.Status, State: Pending,
				Description: description("No result counts for this commit and base. Comment: " + w.command("run ci ["+v.Name+"]"))})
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
		reason = closed[0].Subject.WhyClosed()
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
		state, text := w.VariantState(s, v)
		if state != "" && (!ok || state.badness() > worst.State.badness()) {
			worst, ok = Status{Name: v.Status, State: state, Description: description(text), URL: w.link(s.Current(v))}, true
		}
	}
	return worst, ok
}

// Skipped says why a variant is shown as skipped, if it is. A manual one never is.
func (w Writer) Skipped(s ci.State, v *matrix.Variant) string {
	if v.Job.Trigger == config.TriggerManual {
		return ""
	}
	return s.Skipped(w.Project, v)
}

// VariantState gives a variant's state, and one line on it. One that has not run has none.
func (w Writer) VariantState(s ci.State, v *matrix.Variant) (State, string) {
	r, skipped := s.Current(v), w.Skipped(s, v)
	switch override, overridden := s.Overrides[v.Name]; {
	case overridden:
		return Success, "Overridden by " + override.By + ": " + override.Reason
	case skipped != "":
		return Success, skipped
	case r == nil:
		return "", ""
	case s.Expired(w.Project, r, w.Now):
		return Pending, "Passed over " + ci.Span(w.Project.Gate.MaxAge) + " ago. Comment: " + w.command("run ci ["+v.Name+"]")
	}
	return Describe(r)
}

// Describe gives a run's own state, and one line on it.
func Describe(r *ci.Run) (State, string) {
	took := " in " + ci.Span(r.Duration)
	switch {
	case r.Outcome == ci.Passed:
		return Success, cmp.Or(r.Reason, "Passed"+took)
	case r.BrokeRule():
		return Failure, r.Reason
	case r.Outcome == ci.Failed:
		return Failure, cmp.Or(r.Reason, "Failed") + took
	case r.Unstopped != "":
		return Error, r.Reason + "; the build goes on: " + r.Unstopped
	case r.Outcome != "":
		return Error, r.Reason
	case r.Held():
		return Pending, held(r.Hold)
	case r.Phase == ci.Building, r.Phase == ci.Ended: // other words while artifacts are checked would cost a write
		return Pending, "Building"
	case r.Reason != "":
		return Pending, "Waiting: " + r.Reason
	}
	// The same words before and after Jenkins accepts it, which saves a write.
	return Pending, "Waiting to start"
}

func held(h ci.Hold) string {
	if h.Slots > 0 {
		return fmt.Sprintf("Waiting for its turn: this job runs %d at a time", h.Slots)
	}
	if h.Approval {
		return "Waiting for a committer's approval of this commit"
	}
	if h.Failed {
		return "Waiting for " + h.Need + ", which has not passed"
	}
	return "Waiting for " + h.Need
}
