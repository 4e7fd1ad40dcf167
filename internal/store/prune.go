package store

import (
	"context"
	"errors"
	"time"

	"ci-bot/internal/ci"
)

// pruneBatch keeps each transaction short, so that deliveries are not held up.
const pruneBatch = 2

// Prune deletes all that belongs to subjects closed before a time, but for the lasting
// part of the audit record, and returns how many those were. A subject with a build in Jenkins or an unanswered
// command stays.
func (s *Store) Prune(ctx context.Context, closedBefore time.Time) (pruned int, err error) {
	for more := true; more && err == nil; {
		var batch []*string
		err = s.write(ctx, func(t *tx) error {
			batch, err = t.pruneSubjects(closedBefore)
			return err
		})
		if err == nil {
			pruned, more = pruned+len(batch), len(batch) == pruneBatch
		}
	}
	if err != nil {
		return pruned, err
	}
	return pruned, errors.Join(s.pruneStatuses(ctx, closedBefore), s.pruneTallies(ctx, closedBefore))
}

// pruneStatuses deletes those of commits that are no subject's head. The search
// passes over every quiet pull request's, so it is kept out of the writes.
func (s *Store) pruneStatuses(ctx context.Context, before time.Time) error {
	const left = `written_at < $1 AND NOT EXISTS (SELECT 1 FROM subjects WHERE subjects.repository = statuses.repository AND subjects.sha = statuses.sha)`
	type found struct {
		Commit
		at int64
	}
	for from := int64(0); ; {
		var batch []*found
		err := s.read(ctx, func(t *tx) (err error) {
			batch, err = list(t, func(f *found) []any { return []any{&f.Repository, &f.SHA, &f.at} },
				`SELECT repository, sha, written_at FROM statuses WHERE written_at >= $2 AND `+left+` ORDER BY written_at LIMIT 500`, before.UnixMilli(), from)
			return err
		})
		if err != nil || len(batch) == 0 {
			return err
		}
		done := map[Commit]bool{}
		for _, f := range batch {
			if from = f.at; done[f.Commit] {
				continue
			}
			done[f.Commit] = true
			if err := s.write(ctx, func(t *tx) error {
				return t.do(`DELETE FROM statuses WHERE repository = $2 AND sha = $3 AND `+left, before.UnixMilli(), f.Repository, f.SHA)
			}); err != nil {
				return err
			}
		}
	}
}

// pruneTallies goes by repository, with which the keys start.
func (s *Store) pruneTallies(ctx context.Context, before time.Time) error {
	return s.write(ctx, func(t *tx) error {
		const old = ` WHERE repository IN (SELECT name FROM repositories) AND day < $1`
		return errors.Join(t.do(`DELETE FROM tallies`+old, dayOf(before)), t.do(`DELETE FROM flakes`+old, dayOf(before)))
	})
}

func (t *tx) pruneSubjects(closedBefore time.Time) ([]*string, error) {
	batch, err := list(t, single[string], `SELECT subject FROM subjects s WHERE closed_at < $1
		AND NOT EXISTS (SELECT 1 FROM runs WHERE runs.subject = s.subject AND watch_until = $2)
		AND NOT EXISTS (SELECT 1 FROM comments WHERE comments.subject = s.subject AND stage < $3)
		AND NOT EXISTS (SELECT 1 FROM work WHERE kind = $4 AND name = s.subject)
		LIMIT $5`, closedBefore.UnixMilli(), untilFurtherNotice, int(ci.Done), Drive, pruneBatch)
	if err != nil {
		return nil, err
	}
	for _, subject := range batch {
		for _, table := range []string{"runs", "reports", "posts", "subjects"} {
			if err := t.do(`DELETE FROM `+table+` WHERE subject = $1`, *subject); err != nil {
				return nil, err
			}
		}
		if err := t.do(`DELETE FROM audit WHERE subject = $1 AND NOT lasting`, *subject); err != nil {
			return nil, err
		}
		// A comment that arrives at this very moment is not among them.
		if err := t.do(`DELETE FROM comments WHERE subject = $1 AND stage >= $2`, *subject, int(ci.Done)); err != nil {
			return nil, err
		}
	}
	return batch, nil
}
