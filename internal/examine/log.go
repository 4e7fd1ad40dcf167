package examine

import (
	"context"
	"io"
	"slices"

	"ci-bot/internal/ci"
	"ci-bot/internal/diagnose"
	"ci-bot/internal/matrix"
)

const (
	maxLog      = 4 << 30 // what follows is not read
	maxTests    = 10
	maxTestName = 200
)

func (e *Examiner) readLog(ctx context.Context, project *matrix.Project, r *ci.Run) (report ci.Report, err error) {
	log, err := e.jenkins.Log(ctx, r.Job, r.Number)
	if err != nil {
		return report, err
	}
	finding, err := diagnose.Read(io.LimitReader(log, maxLog), diagnose.Options{Infrastructure: e.patterns[project]})
	_ = log.Close() // it was only read
	if err != nil {
		return report, err
	}
	report = ci.Report{Excerpt: finding.Excerpt, Cause: finding.Cause, Signature: finding.Signature, Infrastructure: finding.Infrastructure}

	// A report that is too large to fetch in time must not cost the excerpt.
	tests, _ := e.jenkins.FailedTests(ctx, r.Job, r.Number)
	slices.Sort(tests)
	tests = slices.Compact(tests)
	report.FailedTests = len(tests)
	for _, name := range tests[:min(len(tests), maxTests)] {
		report.Tests = append(report.Tests, name[:min(len(name), maxTestName)])
	}
	if report.Signature == "" && len(tests) > 0 {
		report.Signature = signature(tests[0])
	}
	return report, nil
}
