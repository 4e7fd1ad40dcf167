package store

import (
	"context"
	"slices"
	"strings"

	"ci-bot/internal/ci"
)

var examiners = map[ci.Examination]Kind{ci.OfLog: Logs, ci.OfArtifacts: Artifacts}

// scope groups the runs of all of a repository's pull requests, or of all heads of a branch.
func scope(repository, branch string) string {
	if branch == "" {
		return repository + "#"
	}
	return repository + "@" + branch
}

func attempt(r *ci.Run) string { return r.SHA + " " + r.Base + " " + r.Definition }

// Case is a run that awaits its report.
type Case struct {
	State ci.State // without its runs
	Run   ci.Run
	// Base holds the sizes from the base branch's latest build of the variant that has any.
	Base []ci.Size
}

// Case reads a run for examining, or returns nil if that is done or not wanted.
func (s *Store) Case(ctx context.Context, runID string) (c *Case, err error) {
	err = s.read(ctx, func(t *tx) error {
		var found Case
		if err := t.row(`SELECT runs.subject, subjects.data, runs.data FROM runs JOIN subjects ON subjects.subject = runs.subject
			WHERE id = $1 AND examining <> '' AND NOT EXISTS (SELECT 1 FROM reports WHERE run = $1)`, runID).
			scanOptional(subjectKey{&found.State.Subject}, document{&found.State}, document{&found.Run}); err != nil || found.Run.ID == "" {
			return err
		}
		var base ci.Report
		err := t.row(`SELECT reports.data FROM runs JOIN reports ON reports.run = runs.id
			WHERE scope = $1 AND variant = $2 AND result <> '' AND result <> $3 AND sized ORDER BY asked_at DESC LIMIT 1`,
			scope(found.State.Subject.Repository, found.Run.Base), found.Run.Variant, string(ci.Errored)).scanOptional(document{&base})
		c, found.Base = &found, base.Sizes
		return err
	})
	return c, err
}

// maxSightings bounds the evidence for one signature, and the summaries that a report wakes.
const maxSightings = 30

// SaveReport records a report, and wakes its subject and the open summaries that it is evidence for.
func (s *Store) SaveReport(ctx context.Context, subject ci.Subject, report ci.Report) error {
	// Under no lease: a report is the same whoever makes it, and taking the
	// run's row before the subject's could deadlock with the controller.
	return s.write(ctx, func(t *tx) error {
		if err := t.wake(Drive, subject.String()); err != nil {
			return err
		}
		if err := t.do(`INSERT INTO reports (run, subject, repository, signature, sized, made_at, data) VALUES ($1, $2, $3, $4, $5, NOW, $6)
			ON CONFLICT DO NOTHING`, report.Run, subject.String(), subject.Repository, report.Signature, len(report.Sizes) > 0, document{report}); err != nil {
			return err
		}
		alike, err := list(t, single[string], `SELECT subject FROM subjects WHERE closed_at IS NULL AND subject IN (SELECT subject FROM reports
			WHERE repository = $1 AND signature = $2 AND signature <> '' AND made_at > NOW - $3 ORDER BY made_at DESC LIMIT $4)`,
			subject.Repository, report.Signature, ci.EvidenceFor.Milliseconds(), maxSightings)
		slices.SortFunc(alike, func(a, b *string) int { return strings.Compare(*a, *b) })
		for i := 0; err == nil && i < len(alike); i++ {
			err = t.wake(Posts, *alike[i])
		}
		return err
	})
}
