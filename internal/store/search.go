package store

import (
	"context"
	"slices"

	"ci-bot/internal/ci"
)

// ClosedPRs reads a repository's merged and closed pull requests without their runs: up to limit of them, the
// latest to close first.
func (s *Store) ClosedPRs(ctx context.Context, repository string, limit int) ([]*ci.State, error) {
	return readValue(ctx, s, func(t *tx) ([]*ci.State, error) {
		return list(t, func(state *ci.State) []any { return []any{document{state}, subjectKey{&state.Subject}} },
			`SELECT data, subject FROM subjects WHERE repository = $1 AND closed_at IS NOT NULL AND sha <> '' AND subject NOT LIKE '%@%'
				ORDER BY closed_at DESC, subject DESC LIMIT $2`, repository, limit)
	})
}

// HeadsStartingWith lists a branch's heads whose commit id starts with these hexadecimal digits, which are in lower case.
func (s *Store) HeadsStartingWith(ctx context.Context, repository, branch, digits string) ([]*ci.Subject, error) {
	subjects, err := readValue(ctx, s, func(t *tx) ([]*ci.Subject, error) {
		return list(t, subjectColumn, `SELECT subject FROM subjects WHERE repository = $1 AND sha >= $2 AND sha < $3`, repository, digits, digits+"g")
	})
	return slices.DeleteFunc(subjects, func(found *ci.Subject) bool { return found.Branch != branch }), err
}
