package ci

import (
	"ci-bot/internal/build"
)

// Examination says what package examine must read of a finished build.
type Examination string

// The examinations.
const (
	// OfLog explains a run that has not passed. Its status does not wait for it.
	OfLog Examination = "log"
	// OfArtifacts decides a run whose build succeeded, by its artifacts and by the tests that it was retried for.
	OfArtifacts Examination = "artifacts"
)

// takeReports gives each new report to its run. A report on artifacts decides the run, and one on a log may
// cause a retry.
func (d scheduler) takeReports() {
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

func (d scheduler) judgeArtifacts(r *Run) {
	if r.Outcome != "" {
		return
	}
	switch {
	case len(r.Report.Problems) > 0:
		r.conclude(build.Failed, r.Report.Problems[0], d.Now)
	case r.Report.Unread != "":
		r.conclude(build.Errored, r.Report.Unread, d.Now)
	case len(r.NotRetested()) > 0:
		r.conclude(build.Errored, whyNotRetested, d.Now)
	default:
		if r.conclude(build.Passed, r.Reason, d.Now); len(r.MustRetest()) > 0 {
			d.noteFinishedBuild(r, r.StartedAt.Add(r.Duration))
		}
	}
}
