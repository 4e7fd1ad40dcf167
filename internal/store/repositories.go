package store

import (
	"context"
	"slices"
	"time"
)

// RegisterRepository records that a repository is in the config, and returns when it was first served. Every open
// subject is woken if the repository's config differs from the one last recorded, or if configChanged is set. That
// covers a replica that reloads later than another, and may have worked on the subjects with the old config meanwhile.
func (s *Store) RegisterRepository(ctx context.Context, repository, configDigest string, configChanged bool, now time.Time) (since time.Time, err error) {
	var served string
	err = s.write(ctx, func(t *tx) error {
		if err := t.wake(Resync, repository); err != nil {
			return err
		}
		// The name may have passed to another repository while ci-bot was not running, so its id must be checked.
		if err := t.exec(`INSERT INTO repositories (name, since, config, data, doubted_at) VALUES ($1, $2, $3, '{}', $2)
			ON CONFLICT (name) DO UPDATE SET doubted_at = $2`,
			repository, now.UnixMilli(), configDigest); err != nil {
			return err
		}
		return t.row(`SELECT since, config FROM repositories WHERE name = $1`, repository).Scan(unixMillis{&since}, &served)
	})
	if err != nil || served == configDigest && !configChanged {
		return since, err
	}
	// The digest is saved last, so that after a crash the next start wakes the subjects again.
	if err := s.wakeOpen(ctx, repository); err != nil {
		return since, err
	}
	return since, s.write(ctx, func(t *tx) error {
		return t.exec(`UPDATE repositories SET config = $2 WHERE name = $1`, repository, configDigest)
	})
}

// wakeOpen wakes all work on a repository's open subjects. It uses short transactions of one kind each, so that it
// neither delays deliveries nor deadlocks with a worker.
func (s *Store) wakeOpen(ctx context.Context, repository string) error {
	var subjects, commits []string
	err := s.read(ctx, func(t *tx) error {
		open, err := list(t, func(head *[2]string) []any { return []any{&head[0], &head[1]} },
			`SELECT subject, sha FROM subjects WHERE repository = $1 AND closed_at IS NULL`, repository)
		for _, head := range open {
			subjects, commits = append(subjects, head[0]), append(commits, Commit{repository, head[1]}.String())
		}
		return err
	})
	for kind, names := range map[Kind][]string{Drive: subjects, Statuses: commits, Posts: subjects} {
		for batch := range slices.Chunk(slices.Sorted(slices.Values(names)), 100) {
			if err != nil {
				return err
			}
			err = s.write(ctx, func(t *tx) error { return t.wakeAll(kind, batch) })
		}
	}
	return err
}
