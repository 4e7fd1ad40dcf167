package store

import (
	"context"

	"ci-bot/internal/ci"
)

// Edition names one saved state of a subject. Each save raises its number.
type Edition struct {
	Subject ci.Subject
	Number  int64
}

// OpenSubjects lists a repository's open pull requests, and the heads of its
// branches whose builds have not all ended.
func (s *Store) OpenSubjects(ctx context.Context, repository string) (open []*Edition, err error) {
	err = s.read(ctx, func(t *tx) error {
		open, err = list(t, func(r *Edition) []any { return []any{subjectKey{&r.Subject}, &r.Number} },
			`SELECT subject, revision FROM subjects WHERE repository = $1 AND closed_at IS NULL`, repository)
		return err
	})
	return open, err
}

// OpenPRs counts each repository's open pull requests.
func (s *Store) OpenPRs(ctx context.Context) (open map[string]int, err error) {
	err = s.read(ctx, func(t *tx) error {
		open, err = counts[string](t, `SELECT repository, count(*) FROM subjects WHERE closed_at IS NULL AND subject NOT LIKE '%@%' GROUP BY repository`)
		return err
	})
	return open, err
}
