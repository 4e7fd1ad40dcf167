package store

import (
	"context"

	"ci-bot/internal/ci"
)

// SubjectRevision identifies one saved state of a subject. Each save raises its Number.
type SubjectRevision struct {
	Subject ci.Subject
	Number  int64
}

// OpenSubjects lists a repository's open pull requests, and the heads of its
// branches whose builds have not all ended.
func (s *Store) OpenSubjects(ctx context.Context, repository string) ([]*SubjectRevision, error) {
	return readValue(ctx, s, func(t *tx) ([]*SubjectRevision, error) {
		return list(t, func(r *SubjectRevision) []any { return []any{subjectKey{&r.Subject}, &r.Number} },
			`SELECT subject, revision FROM subjects WHERE repository = $1 AND closed_at IS NULL`, repository)
	})
}

// OpenPRs counts each repository's open pull requests.
func (s *Store) OpenPRs(ctx context.Context) (map[string]int, error) {
	return readValue(ctx, s, func(t *tx) (map[string]int, error) {
		return counts[string](t, `SELECT repository, count(*) FROM subjects WHERE closed_at IS NULL AND subject NOT LIKE '%@%' GROUP BY repository`)
	})
}
