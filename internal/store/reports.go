package store

import (
	"context"

	"ci-bot/internal/build"
	"ci-bot/internal/ci"
)

var examinationKinds = map[ci.Examination]Kind{ci.OfLog: Logs, ci.OfArtifacts: Artifacts}

// scope groups the runs of all of a repository's pull requests, or of all heads of a branch.
func scope(repository, branch string) string {
	if branch == "" {
		return repository + "#"
	}
	return repository + "@" + branch
}

// RunToExamine is a run that awaits its report.
type RunToExamine struct {
	State ci.State // without its runs
	Run   ci.Run
	// Base holds the sizes from the base branch's latest build of the variant that has any.
	Base []ci.Size
}

// RunToExamine reads a run for examining, or returns nil if that is done or not wanted.
func (s *Store) RunToExamine(ctx context.Context, runID string) (c *RunToExamine, err error) {
	err = s.read(ctx, func(t *tx) error {
		var found RunToExamine
		if err := t.row(`SELECT runs.subject, subjects.data, runs.data FROM runs JOIN subjects ON subjects.subject = runs.subject
			WHERE id = $1 AND examining <> '' AND NOT EXISTS (SELECT 1 FROM reports WHERE run = $1)`, runID).
			ScanOptional(subjectKey{&found.State.Subject}, document{&found.State}, document{&found.Run}); err != nil || found.Run.ID == "" {
			return err
		}
		var base ci.Report
		err := t.row(`SELECT reports.data FROM runs JOIN reports ON reports.run = runs.id
			WHERE scope = $1 AND variant = $2 AND result <> '' AND result <> $3 AND sized ORDER BY asked_at DESC LIMIT 1`,
			scope(found.State.Subject.Repository, found.Run.Base), found.Run.Variant, string(build.Errored)).ScanOptional(document{&base})
		c, found.Base = &found, base.Sizes
		return err
	})
	return c, err
}

// SaveReport records a report and its failures. It wakes the subject, and the summaries of open pull requests that
// failed alike.
func (s *Store) SaveReport(ctx context.Context, subject ci.Subject, report ci.Report) error {
	// This checks no lease. A report is the same whoever makes it, and locking the
	// run's work row before the subject's could deadlock with the controller.
	return s.write(ctx, func(t *tx) error {
		if err := t.wake(Drive, subject.String()); err != nil {
			return err
		}
		isNew, err := t.execChanged(`INSERT INTO reports (run, subject, repository, signature, sized, made_at, data) VALUES ($1, $2, $3, $4, $5, `+t.now+`, $6)
			ON CONFLICT DO NOTHING`, report.Run, subject.String(), subject.Repository, report.Signature, len(report.Sizes) > 0, document{report})
		if err != nil || !isNew || len(report.ComparableFailures()) == 0 {
			return err
		}
		r, err := t.subjectRun(report.Run)
		if err != nil || r == nil {
			return err
		}
		// A run that was superseded while its log was being read may have been tallied without its failures.
		if err := t.exec(`INSERT INTO unweighed_runs (run) VALUES ($1) ON CONFLICT DO NOTHING`, r.ID); err != nil {
			return err
		}
		alike, err := t.recordFailures(r)
		if err != nil {
			return err
		}
		return t.wakeAll(Posts, alike)
	})
}
