package ci

import (
	"cmp"
	"maps"
	"strings"
	"time"

	"ci-bot/internal/call"
)

// CheckResult is another system's result for a commit. It is zero if that system has reported nothing.
type CheckResult int

// The results, from best to worst.
const (
	CheckPassed CheckResult = iota + 1
	CheckPending
	CheckFailed
)

// Checks holds what other systems say of the head, for gate.require.
type Checks struct {
	Statuses CheckList `json:"statuses,omitzero"`
	Runs     CheckList `json:"runs,omitzero"`

	Stale bool `json:"stale,omitempty"` // a delivery has told of a change
	// ConfirmAt is when a reading will surely show that change. An earlier one may come from a copy that lags, so
	// the checks are read again then, and a merge waits for it.
	ConfirmAt time.Time  `json:"confirmAt,omitzero"`
	ChangedAt time.Time  `json:"changedAt,omitzero"`
	Next      call.Retry `json:"next,omitzero"`
}

// CheckList is the result of one of GitHub's two listings for a commit: its statuses, or its check runs.
type CheckList struct {
	ETag    string                 `json:"etag,omitempty"`
	Names   []string               `json:"names,omitempty"`   // what was looked for
	Results map[string]CheckResult `json:"results,omitempty"` // by name, in lower case
	// AllSuites says that each result is the worst over all check suites. Older records
	// have the newest run's alone, so their ETags must not be used.
	AllSuites bool `json:"allSuites,omitempty"`
	// Denied says that GitHub does not let ci-bot read the listing, which counts as empty.
	Denied bool `json:"denied,omitempty"`
}

// Result gives the worse of the status and the check run of this name.
func (c Checks) Result(name string) CheckResult {
	name = strings.ToLower(name)
	return max(c.Statuses.Results[name], c.Runs.Results[name])
}

// refreshChecks reads the checks when a delivery tells of a change. In case a delivery is lost, it also polls
// them, less often the longer nothing changes.
func (d headTracker) refreshChecks() {
	if len(d.project.Gate.Require) == 0 || !d.s.Active || !d.s.Facts.Open() ||
		d.s.Finished() && !d.s.Checks.Stale && d.Now.Sub(d.s.Checks.ChangedAt) > 24*time.Hour && !d.s.Checks.ChangedAt.IsZero() {
		return
	}
	if d.readChecks(&d.s.Checks.Next) {
		pause := d.PollInterval(d.s.Checks.ChangedAt, d.observed.Resync, time.Hour)
		d.s.Checks.Next = call.Retry{At: cmp.Or(d.s.Checks.ConfirmAt, d.Now.Add(pause))}
		d.WakeAt(d.s.Checks.Next.At)
	}
}

// readChecks reports whether the checks have been read since retry.At. If they have not, it requests them.
func (d headTracker) readChecks(retry *call.Retry) bool {
	checks := &d.s.Checks
	result, ok := call.ReadWithRetry(d.Step, ReadChecks{SHA: d.s.Facts.SHA, Last: *checks}, retry)
	if !ok {
		return false
	}
	read := result.Value
	unseenChange := checks.Stale && read.Runs.Denied // look again soon, in case the denial passes
	if checks.ChangedAt.IsZero() || unseenChange || !maps.Equal(read.Statuses.Results, checks.Statuses.Results) || !maps.Equal(read.Runs.Results, checks.Runs.Results) {
		checks.ChangedAt = d.Now
	}
	if !result.AskedAt.Before(checks.ConfirmAt) {
		checks.ConfirmAt = time.Time{}
	}
	checks.Statuses, checks.Runs, checks.Stale = read.Statuses, read.Runs, false
	return true
}
