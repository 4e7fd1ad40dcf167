package ci

import (
	"maps"
	"strings"
	"time"
)

// CheckResult is what another system says of a commit. One that has said nothing has none.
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

	Stale     bool      `json:"stale,omitempty"` // a delivery has told of a change
	ChangedAt time.Time `json:"changedAt,omitzero"`
	Next      Retry     `json:"next,omitzero"`
}

// CheckList is one of GitHub's two listings of them.
type CheckList struct {
	ETag    string                 `json:"etag,omitempty"`
	Names   []string               `json:"names,omitempty"`   // what was looked for
	Results map[string]CheckResult `json:"results,omitempty"` // by name, in lower case
}

// Result gives the worse of the status and the check run of this name.
func (c Checks) Result(name string) CheckResult {
	name = strings.ToLower(name)
	return max(c.Statuses.Results[name], c.Runs.Results[name])
}

// refreshChecks reads the checks when a delivery tells of a change. Lest that
// be lost, it also reads them now and then, less often the longer nothing changes.
func (d *decider) refreshChecks() {
	if len(d.project.Gate.Require) == 0 || !d.s.Active || !d.s.Facts.Open() ||
		d.s.Finished() && !d.s.Checks.Stale && d.now.Sub(d.s.Checks.ChangedAt) > 24*time.Hour && !d.s.Checks.ChangedAt.IsZero() {
		return
	}
	if d.readChecks(&d.s.Checks.Next) {
		pause := d.ebb(d.s.Checks.ChangedAt, d.observed.Resync, time.Hour)
		d.s.Checks.Next = Retry{At: d.now.Add(pause)}
		d.due(d.s.Checks.Next.At)
	}
}

// readChecks reports whether the checks have been read since retry's time, and asks if not.
func (d *decider) readChecks(retry *Retry) bool {
	checks := &d.s.Checks
	result, ok := d.insist(Action{Kind: ReadChecks, SHA: d.s.Facts.SHA, Checks: *checks}, retry)
	if !ok {
		return false
	}
	read := result.Checks
	if checks.ChangedAt.IsZero() || !maps.Equal(read.Statuses.Results, checks.Statuses.Results) || !maps.Equal(read.Runs.Results, checks.Runs.Results) {
		checks.ChangedAt = d.now
	}
	checks.Statuses, checks.Runs, checks.Stale = read.Statuses, read.Runs, false
	return true
}
