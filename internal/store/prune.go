package store

import (
	"context"
	"errors"
	"time"

	"ci-bot/internal/ci"
)

// pruneBatch keeps each transaction short, so that deliveries are not held up.
const pruneBatch = 2

// stagePruned is the stage of a comment of which only the id is kept, as a tombstone. GitHub
// still lists the comment, and without this it would be obeyed again on a reopened pull request.
const stagePruned = 100

// Prune deletes all that belongs to subjects closed before a time, and returns how many those
// were. It keeps the lasting part of the audit record, and the ids of comments. A subject with
// a build in Jenkins or an unanswered command stays.
func (s *Store) Prune(ctx context.Context, closedBefore time.Time) (pruned int, err error) {
	for more := true; more && err == nil; {
		var batch []string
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
	return pruned, errors.Join(s.pruneStatuses(ctx, closedBefore), s.pruneTallies(ctx, closedBefore), s.pruneFailures(ctx, closedBefore))
}

// AssumePruned handles databases from schema versions 1 and 2, which kept no tombstones for pruned comments. Once for
// each repository that they served, it sets a time before which no comment is stored any more. That is the given time,
// or the newest change that the catch-up had read if that is earlier.
func (s *Store) AssumePruned(ctx context.Context, before time.Time) error {
	type upgraded struct {
		name   string
		cursor Cursor
	}
	return s.write(ctx, func(t *tx) error {
		all, err := list(t, func(u *upgraded) []any { return []any{&u.name, document{&u.cursor}} },
			`SELECT name, data FROM repositories WHERE pruned_before = 0 ORDER BY name`)
		for i := 0; err == nil && i < len(all); i++ {
			c := all[i].cursor
			read := max(c.PRs.Newest.UnixMilli(), c.Comments.Newest.UnixMilli(), c.DiffComments.Newest.UnixMilli()) + 1
			err = t.exec(`UPDATE repositories SET pruned_before = $2 WHERE name = $1`, all[i].name, min(before.UnixMilli(), read))
		}
		return err
	})
}

// pruneStatuses deletes the old statuses of commits that are no subject's head. The search also reads the statuses of
// every idle pull request, so it runs outside the write transactions.
func (s *Store) pruneStatuses(ctx context.Context, before time.Time) error {
	const orphaned = `written_at < $1 AND NOT EXISTS (SELECT 1 FROM subjects WHERE subjects.repository = statuses.repository AND subjects.sha = statuses.sha)`
	type found struct {
		Commit
		at int64
	}
	for from := int64(0); ; {
		batch, err := readValue(ctx, s, func(t *tx) ([]*found, error) {
			return list(t, func(f *found) []any { return []any{&f.Repository, &f.SHA, &f.at} },
				`SELECT repository, sha, written_at FROM statuses WHERE written_at >= $2 AND `+orphaned+` ORDER BY written_at LIMIT 500`, before.UnixMilli(), from)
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
				return t.exec(`DELETE FROM statuses WHERE repository = $2 AND sha = $3 AND `+orphaned, before.UnixMilli(), f.Repository, f.SHA)
			}); err != nil {
				return err
			}
		}
	}
}

// pruneTallies deletes old daily figures. It names the repositories so that the tables' primary keys can be used.
func (s *Store) pruneTallies(ctx context.Context, before time.Time) error {
	return s.write(ctx, func(t *tx) error {
		const old = ` WHERE repository IN (SELECT name FROM repositories) AND day < $1`
		for _, table := range []string{"tallies", "flakes", "flaky_tests", "agent_failures"} {
			if err := t.exec(`DELETE FROM `+table+old, dayOf(before)); err != nil {
				return err
			}
		}
		return nil
	})
}

func (t *tx) pruneSubjects(closedBefore time.Time) ([]string, error) {
	batch, err := listValues(t, oneColumn[string], `SELECT subject FROM subjects s WHERE closed_at < $1
		AND NOT EXISTS (SELECT 1 FROM runs WHERE runs.subject = s.subject AND watch_until = $2)
		AND NOT EXISTS (SELECT 1 FROM comments WHERE comments.subject = s.subject AND stage < $3)
		AND NOT EXISTS (SELECT 1 FROM work WHERE kind = $4 AND name = s.subject)
		LIMIT $5`, closedBefore.UnixMilli(), watchIndefinitely, int(ci.Done), Drive, pruneBatch)
	if err != nil {
		return nil, err
	}
	for _, subject := range batch {
		for _, table := range []string{"runs", "reports", "posts", "breakages", "subjects"} {
			if err := t.exec(`DELETE FROM `+table+` WHERE subject = $1`, subject); err != nil {
				return nil, err
			}
		}
		if err := t.exec(`DELETE FROM audit WHERE subject = $1 AND NOT lasting`, subject); err != nil {
			return nil, err
		}
		// A notice, which has no said_at, is ci-bot's own and needs no tombstone.
		if err := t.exec(`DELETE FROM comments WHERE subject = $1 AND stage >= $2 AND stage < $3 AND said_at = 0`, subject, int(ci.Done), stagePruned); err != nil {
			return nil, err
		}
		// The condition on the stage spares a new comment that arrives during this transaction.
		if err := t.exec(`UPDATE comments SET stage = $3, speaker = '', said_at = 0, weight = 0, data = '{}' WHERE subject = $1 AND stage >= $2`,
			subject, int(ci.Done), stagePruned); err != nil {
			return nil, err
		}
	}
	return batch, nil
}
