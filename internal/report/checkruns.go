package report

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"ci-bot/internal/build"
	"ci-bot/internal/ci"
	"ci-bot/internal/config"
	"ci-bot/internal/matrix"
)

// maxAnnotations is how many GitHub takes in one request. A check run's are all sent in one.
const maxAnnotations = 50

// CheckState is a check run's conclusion or, until it has one, its status, as GitHub spells them.
type CheckState string

// The states that ci-bot writes.
const (
	CheckQueued     CheckState = "queued"
	CheckInProgress CheckState = "in_progress"
	CheckSuccess    CheckState = "success"
	CheckSkipped    CheckState = "skipped"
	CheckFailure    CheckState = "failure"
	CheckCancelled  CheckState = "cancelled"
)

// Completed reports whether the state is a conclusion.
func (s CheckState) Completed() bool { return s != CheckQueued && s != CheckInProgress }

// AsStatus returns the state of a commit status that would say the same.
func (s CheckState) AsStatus() State {
	switch s {
	case CheckQueued, CheckInProgress:
		return Pending
	case CheckSuccess, CheckSkipped:
		return Success
	case CheckFailure:
		return Failure
	}
	return Error
}

// CheckRun is what ci-bot keeps of one of its check runs. GitHub's listing gives all of it back, except Variant.
type CheckRun struct {
	ID        int64      `json:"id,omitempty"` // zero if GitHub does not have it
	Name      string     `json:"name"`
	Variant   string     `json:"variant,omitempty"`
	State     CheckState `json:"state,omitempty"`
	Title     string     `json:"title,omitempty"`
	Annotated bool       `json:"annotated,omitempty"`
	// Pull is the number of the pull request that it reports on, and Run the id of the run. Each may be zero.
	Pull int    `json:"pull,omitempty"`
	Run  string `json:"run,omitempty"`
	// Digest is a hash of all that it was last written with.
	Digest string `json:"digest,omitempty"`
}

// CheckRunContent is a check run with all that is written to GitHub.
type CheckRunContent struct {
	CheckRun
	URL, Summary string
	Annotations  []ci.Location
}

// CheckRunListing is the check runs of ci-bot's that GitHub shows on a commit. Its other fields are as in Listing.
type CheckRunListing struct {
	Latest    map[string]CheckRun // by name, in lower case
	ETag      string
	Unchanged bool
	Requests  int
}

// Shows reports whether a check run on GitHub is as another was meant to be. The digest alone cannot tell, since
// GitHub accepts a write to a completed run and ignores its state.
func (c CheckRun) Shows(wanted CheckRun) bool {
	return c.ID != 0 && c.Digest == wanted.Digest && (c.State == wanted.State || !c.State.Completed() && !wanted.State.Completed())
}

// CanBecome reports whether an update can make a check run show what is wanted. If not, a new one of the same name must
// take its place: a completed run keeps its conclusion, and annotations cannot be removed.
func (c CheckRun) CanBecome(wanted CheckRun) bool {
	return c.ID != 0 && (!c.State.Completed() || c.State == wanted.State && (!c.Annotated || wanted.Annotated && c.Run == wanted.Run))
}

// CheckRuns says which check runs a commit should show, by the same rules as its variants' statuses. Those that it
// shows already go on following their variants, whatever the config says. One that is to stay as it is may be left out.
func (w Writer) CheckRuns(states []ci.State, evidence map[string]ci.Evidence, shown []CheckRun) (wanted []CheckRunContent) {
	var asStatuses []Status
	for _, c := range shown {
		asStatuses = append(asStatuses, Status{Name: c.Name, State: c.State.AsStatus(), Description: c.Title, Variant: c.Variant})
	}
	open := ci.Gatekeepers(states)
	for _, status := range w.statuses(states, asStatuses, w.Project.Statuses == config.StatusesChecks) {
		c := CheckRunContent{CheckRun: CheckRun{Name: status.Name, Variant: status.Variant, Title: status.Description}, URL: status.URL, Summary: escapeProse(status.Description)}
		switch v := w.Project.Variant(status.Variant); {
		case status.IsGate():
			continue
		case v != nil && len(open) > 0:
			w.describeCheckRun(&c, status.State, open, v, evidence)
		case slices.Contains(asStatuses, status):
			continue
		default: // its commit was left behind, or its variant was removed
			c.State, c.Pull = CheckCancelled, shown[slices.IndexFunc(shown, func(old CheckRun) bool { return strings.EqualFold(old.Name, c.Name) })].Pull
		}
		c.Annotated = len(c.Annotations) > 0
		c.Digest = fmt.Sprintf("%.8x", sha256.Sum256(fmt.Appendf(nil, "%q %v", []string{c.Name, string(c.State), c.Title, c.Run, c.URL, c.Summary}, []any{c.Pull, c.Annotations})))
		wanted = append(wanted, c)
	}
	return wanted
}

// describeCheckRun fills in a variant's check run from the subject that gave its status this state.
func (w Writer) describeCheckRun(c *CheckRunContent, state State, open []ci.State, v *matrix.Variant, evidence map[string]ci.Evidence) {
	s := open[max(0, slices.IndexFunc(open, func(s ci.State) bool {
		own, _ := w.VariantState(s, v)
		return own == state
	}))]
	r := cmp.Or(s.Current(v), &ci.Run{})
	c.Pull, c.Run = s.Subject.Number, r.ID
	switch {
	case state == Pending && r.Outcome == "" && (r.Phase == build.Building || r.Phase == build.Ended):
		c.State = CheckInProgress
	case state == Pending:
		c.State = CheckQueued
	case state == Success && w.Skipped(s, v) != "":
		c.State = CheckSkipped
	case state == Success:
		c.State = CheckSuccess
	case r.Outcome == build.Cancelled, r.Outcome == build.Dropped:
		c.State = CheckCancelled
	default:
		c.State = CheckFailure
	}
	if c.State != CheckFailure || r.Report == nil {
		return
	}
	c.Summary = explainEntries("", []*entry{{variants: []string{code(v.Name)}, FailedRun: w.FailedRun(s, r, evidence[r.ID])}}, maxBody)
	if w.Project.Failures.Excerpts {
		all := s.Annotations(r)
		c.Annotations = all[:min(len(all), maxAnnotations)]
	}
}

// rerequestRefusal says why a press of Re-run started nothing.
func rerequestRefusal(press ci.Rerequest, a ci.Answer) string {
	if a.Refusal == ci.AlreadyRerun && press.Variant == "" {
		return "Nothing started: all of these are already running."
	} else if a.Refusal == ci.AlreadyRerun {
		return "Nothing started: " + code(press.Variant) + " is already running again."
	}
	return "Nothing started: that was on " + build.Short(press.Commit) + ", and the head is now " + build.Short(a.Commit) + ". Press Re-run on the head's checks."
}
