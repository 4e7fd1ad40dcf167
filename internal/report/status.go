package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"ci-bot/internal/build"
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

func (s State) severity() int { return slices.Index([]State{Success, Pending, Error, Failure}, s) }

// Status is one commit status.
type Status struct {
	Name        string `json:"name"`
	State       State  `json:"state"`
	Description string `json:"description"`
	URL         string `json:"url,omitempty"`
	// Variant is the variant that the status reports on, if any. It is not sent to GitHub.
	Variant string `json:"variant,omitempty"`
}

// GateName is the name of the gate's status, which is in lower case.
const GateName = config.GateStatus

// Same reports whether two statuses look the same on GitHub.
func (s Status) Same(other Status) bool {
	s.Variant = other.Variant
	return s == other
}

// Listing is what GitHub shows on a commit.
type Listing struct {
	Latest map[string]Listed // by name, in lower case
	ETag   string
	// Unchanged says that the listing still has the ETag that was sent. Latest is then empty.
	Unchanged bool
	Requests  int // how many requests for the listing were charged to the quota
}

// Listed is a status on GitHub.
type Listed struct {
	Status
	Creator string
}

// IsGate reports whether the status is the gate.
func (s Status) IsGate() bool { return strings.EqualFold(s.Name, config.GateStatus) }

// Exhausted is the final status to write under a name, when GitHub's limit on statuses for one commit is
// reached.
func Exhausted(name string) Status {
	return Status{Name: name, State: Error, Description: "GitHub takes no more changes of this status on this commit. Push a new one"}
}

// Statuses says what a commit should show, given the subjects whose head it is
// and what it shows now. Subjects that share a head share its statuses, so each
// status is the worst of theirs.
func (w Writer) Statuses(states []ci.State, shown []Status) []Status {
	gateOnly := w.Project.Statuses == config.StatusesGate
	if gateOnly { // keep updating the statuses that were pending when "statuses: gate" was turned on
		shown = slices.DeleteFunc(slices.Clone(shown), func(s Status) bool { return !s.IsGate() && s.State != Pending })
	}
	return w.statuses(states, shown, !gateOnly && w.Project.Statuses != config.StatusesChecks)
}

// statuses returns the gate, the statuses that are shown already and, if everyVariant is set, one for each other variant
// that has a state.
func (w Writer) statuses(states []ci.State, shown []Status, everyVariant bool) []Status {
	open := ci.Gatekeepers(states)
	if len(open) == 0 {
		return w.finalStatuses(states, shown)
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
		if status, ok := w.worstRun(open, v); wasShown || ok && everyVariant {
			statuses = append(statuses, status)
		}
	}
	for _, status := range shown {
		if _, gone := stale[strings.ToLower(status.Name)]; gone && !status.IsGate() {
			statuses = append(statuses, w.underOldName(open, status))
		}
	}
	return statuses
}

// removed describes the status of a variant that has left the config. Earlier releases wrote it as a success,
// whatever the variant's result had been.
const removed = "Removed from the config"

// underOldName returns what to show for a status whose name the config no longer has. GitHub cannot delete it,
// and branch protection may still require it. If only statusPrefix has changed, it goes on following its
// variant. Otherwise a pass stands, and any other state becomes an error.
func (w Writer) underOldName(open []ci.State, shown Status) Status {
	if v := w.Project.Variant(shown.Variant); v != nil {
		status, _ := w.worstRun(open, v)
		status.Name = shown.Name
		return status
	}
	mayBeForOldBase := slices.ContainsFunc(open, func(s ci.State) bool { return s.Retargeted })
	if shown.State != Success || shown.Description == removed || mayBeForOldBase {
		shown.State, shown.Description = Error, removed+", with no pass that counts. "+GateName+" does not wait for it"
	}
	return shown
}

// finalStatuses returns the statuses of a commit that is no longer the head of any open subject. Results stay,
// and whatever is pending becomes an error.
func (w Writer) finalStatuses(closed []ci.State, shown []Status) []Status {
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

// worstRun returns a variant's worst status among the subjects, and reports whether any of them has a state
// for it.
func (w Writer) worstRun(states []ci.State, v *matrix.Variant) (worst Status, ok bool) {
	for _, s := range states {
		state, text := w.VariantState(s, v)
		if state != "" && (!ok || state.severity() > worst.State.severity()) {
			worst, ok = Status{Name: v.Status, State: state, Description: description(text), URL: w.link(s.Current(v))}, true
		}
	}
	if !ok {
		worst = Status{Name: v.Status, State: Pending, Description: description("No result counts for this commit and base" + w.rerunAdvice(v))}
	}
	worst.Variant = v.Name
	return worst, ok
}

// Skipped says why a variant is shown as skipped, if it is. A manual one never is, and one that has run
// without its label shows its result.
func (w Writer) Skipped(s ci.State, v *matrix.Variant) string {
	if s.IsManual(v.Job) || s.Requirement(w.Project, v).Exemption == ci.Unlabelled && s.Current(v) != nil {
		return ""
	}
	return s.Skipped(w.Project, v)
}

// VariantState returns a variant's state and a one-line description. Both are empty if the variant has not
// run.
func (w Writer) VariantState(s ci.State, v *matrix.Variant) (State, string) {
	r, skipped, replacement := s.Current(v), w.Skipped(s, v), s.Replacement(w.Project, v, w.Now)
	switch override, overridden := s.Overrides[v.Name]; {
	case overridden:
		return Success, "Overridden by " + override.By + ": " + override.Reason
	case skipped != "":
		return Success, skipped
	case replacement != nil:
		return Success, describeReplacement(replacement)
	case r == nil:
		return "", ""
	case s.Expired(w.Project, r, w.Now):
		return Pending, "Passed over " + build.Span(w.Project.Gate.MaxAge) + " ago" + w.rerunAdvice(v)
	}
	return Describe(r)
}

func describeReplacement(passes []*ci.Run) string {
	names := make([]string, len(passes))
	for i, r := range passes {
		names[i] = r.Variant
	}
	return fitNames("Replaced by ", names, ", which passed")
}

// Describe returns a run's own state and a one-line description.
func Describe(r *ci.Run) (State, string) {
	took := " in " + build.Span(r.Duration)
	switch {
	case r.Outcome == build.Passed && r.ForFlakes != nil:
		return Success, "Passed on a retry for known flakes" + took
	case r.Outcome == build.Passed:
		return Success, cmp.Or(r.Reason, "Passed"+took)
	case r.Conflicted():
		return Failure, "Merge conflict with " + r.Base
	case r.BrokeRule():
		return Failure, r.Reason
	case r.Outcome == build.Failed:
		return Failure, cmp.Or(r.Reason, "Failed") + took
	case r.WhyNotStopped != "":
		return Error, r.Reason + "; the build goes on: " + r.WhyNotStopped
	case r.Outcome != "":
		return Error, r.Reason
	case r.Blocked():
		return Pending, describeBlocker(r.BlockedBy)
	case r.Phase == build.Building && r.Reason != "":
		return Pending, "Cannot see the build: " + r.Reason
	case r.Delay.Why != "":
		return Pending, "Waiting: " + r.Delay.Why
	case r.Phase == build.Building, r.Phase == build.Ended: // other words while artifacts are checked would cost a write
		return Pending, "Building"
	case r.Reason != "":
		return Pending, "Waiting: " + r.Reason
	}
	// The same words before and after Jenkins accepts it, which saves a write.
	return Pending, "Waiting to start"
}

func describeBlocker(h ci.Blocker) string {
	if h.PausedBy != "" && !h.Approval && !h.Failed {
		return describePause(h)
	}
	if h == (ci.Blocker{Paced: true}) { // the words of a run that is being sent, which saves a write
		return "Waiting to start"
	}
	if h.People {
		return "Waiting behind the builds that people asked for"
	}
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
