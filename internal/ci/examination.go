package ci

import (
	"fmt"
	"slices"

	"ci-bot/internal/config"
)

// Examination is what is wanted of a build after its end.
type Examination string

// The examinations.
const (
	// OfLog explains a run that has not passed. Its status does not wait for it.
	OfLog Examination = "log"
	// OfArtifacts decides a run whose build succeeded.
	OfArtifacts Examination = "artifacts"
)

// Report is what an examination found. All its text comes from the subject's code.
type Report struct {
	Run string `json:"run"`

	Excerpt []string `json:"excerpt,omitempty"`
	Cause   string   `json:"cause,omitempty"` // the line of it that is the first cause
	// Signature is the same for the same error elsewhere, and empty for a generic one.
	Signature      string   `json:"signature,omitempty"`
	Infrastructure string   `json:"infrastructure,omitempty"` // the line that blames the machine
	Tests          []string `json:"tests,omitempty"`          // the first that failed
	FailedTests    int      `json:"failedTests,omitempty"`

	Sizes    []Size   `json:"sizes,omitempty"`
	Problems []string `json:"problems,omitempty"` // broken artifact rules

	// Unread says why the log or an artifact could not be had.
	Unread string `json:"unread,omitempty"`
}

// Headline is the one line that best says what failed.
func (r *Report) Headline() string {
	if lines := slices.Concat(r.Problems, r.Tests, r.Excerpt); r.Cause == "" && len(lines) > 0 {
		return lines[0]
	}
	return r.Cause
}

// BrokeRule reports whether the run's build succeeded, and its artifacts failed it.
func (r *Run) BrokeRule() bool {
	return r.Outcome == Failed && r.Report != nil && len(r.Report.Problems) > 0
}

// Size is an artifact's size, and that in the base branch's latest build, if any.
type Size struct {
	Path  string `json:"path"`
	Bytes int64  `json:"bytes"`
	Base  int64  `json:"base,omitempty"`
}

// Change says how the size differs from the base's: "+13 MB (+72.2%)".
func (s Size) Change() string {
	sign, by := "+", s.Bytes-s.Base
	if by == 0 {
		return "none"
	} else if by < 0 {
		sign, by = "-", -by
	}
	return fmt.Sprintf("%s%s (%[1]s%.1[3]f%%)", sign, config.Size(by), float64(by)*100/float64(s.Base))
}

// Take takes in reports, as Receive does hints.
func (o *Observed) Take(reports []*Report) { o.reports = reports }

func (d *decider) takeReports() {
	for _, report := range d.observed.reports {
		r := d.run(report.Run)
		if r == nil || r.Examining == "" {
			continue
		}
		kind := r.Examining
		if r.Examining, r.Report = "", report; kind == OfArtifacts {
			d.judgeArtifacts(r)
		} else {
			d.retry(r)
		}
	}
}

func (d *decider) judgeArtifacts(r *Run) {
	if r.Outcome != "" {
		return
	}
	ended, took := r.EndedAt, r.Duration
	switch {
	case len(r.Report.Problems) > 0:
		r.conclude(Failed, r.Report.Problems[0], d.now)
	case r.Report.Unread != "":
		r.conclude(Errored, r.Report.Unread, d.now)
	default:
		r.conclude(Passed, r.Reason, d.now)
	}
	r.EndedAt, r.Duration = ended, took
}

// retry starts a run again if the machine was to blame, as often as the config allows.
func (d *decider) retry(r *Run) {
	v := d.project.Variant(r.Variant)
	_, overridden := d.s.Overrides[r.Variant]
	if r.Report.Infrastructure == "" || r.TimedOut || r.NoRetry || !d.s.Active || r.Retries >= d.project.Failures.Retries ||
		v == nil || d.s.Current(v) != r || !d.s.Facts.Open() || overridden {
		return
	}
	next := d.replace(r, r.By)
	next.Named, next.Retries, next.RetriedFor = r.Named, r.Retries+1, r.Report.Infrastructure
}

// mayRetry reports whether a run that has not passed may yet be started again by itself.
func (d *decider) mayRetry(r *Run) bool {
	return r.Examining == OfLog && !r.NoRetry && r.Retries < d.project.Failures.Retries
}
