package store

import (
	"context"
	"slices"
	"time"
)

// Serve notes that a repository is served, and returns since when. If its config
// is not the one last served, every open subject is looked at again. So it is for
// a replica that has changed over later than another, and may have worked on them meanwhile.
func (s *Store) Serve(ctx context.Context, repository, configDigest string, changedOver bool, now time.Time) (since time.Time, err error) {
	var millis int64
	var served string
	err = s.write(ctx, func(t *tx) error {
		if err := t.wake(Resync, repository); err != nil {
			return err
		}
		if err := t.do(`INSERT INTO repositories (name, since, config, data) VALUES ($1, $2, $3, '{}') ON CONFLICT DO NOTHING`,
			repository, now.UnixMilli(), configDigest); err != nil {
			return err
		}
		return t.row(`SELECT since, config FROM repositories WHERE name = $1`, repository).scan(&millis, &served)
	})
	if since = time.UnixMilli(millis); err != nil || served == configDigest && !changedOver {
		return since, err
	}
	// The digest comes last, so that a crash leaves none unwoken.
	if err := s.wakeOpen(ctx, repository); err != nil {
		return since, err
	}
	return since, s.write(ctx, func(t *tx) error {
		return t.do(`UPDATE repositories SET config = $2 WHERE name = $1`, repository, configDigest)
	})
}

// wakeOpen takes one kind at a time, in order and in short transactions, so that
// it neither holds deliveries up nor can deadlock with a worker.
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
			err = s.write(ctx, func(t *tx) (err error) {
				for i := 0; err == nil && i < len(batch); i++ {
					err = t.wake(kind, batch[i])
				}
				return err
			})
		}
	}
	return err
}

// Cursor says how far the catch-up has read a repository's listings.
type Cursor struct {
	Seeded       bool    `json:"seeded,omitempty"` // the pull requests from before the first start are on record
	PRs          Listing `json:"prs,omitzero"`
	Comments     Listing `json:"comments,omitzero"`
	DiffComments Listing `json:"diffComments,omitzero"`
	// Reviews holds the pull requests whose reviews are to be read, each with
	// the time after which one reading is enough.
	Reviews map[int]time.Time `json:"reviews,omitempty"`
	// Updated holds the times of change of the pull requests in the last listing.
	Updated map[int]time.Time `json:"updated,omitempty"`
	// Branches holds the pages of the listing of branches, as read for Patterns.
	Branches []BranchPage `json:"branches,omitempty"`
	Patterns []string     `json:"patterns,omitempty"`
}

// BranchPage is one page of a repository's branches.
type BranchPage struct {
	ETag  string            `json:"etag"`
	Full  bool              `json:"full,omitempty"`  // another may follow
	Heads map[string]string `json:"heads,omitempty"` // of the branches that are built
}

// Listing is a place in a list that is sorted by time of change.
type Listing struct {
	ETag   string    `json:"etag,omitempty"`
	Newest time.Time `json:"newest,omitzero"`
	Read   bool      `json:"read,omitempty"` // it has been read at least once
}

// Cursor reads a repository's cursor.
func (s *Store) Cursor(ctx context.Context, repository string) (cursor Cursor, err error) {
	err = s.read(ctx, func(t *tx) error {
		return t.row(`SELECT data FROM repositories WHERE name = $1`, repository).scan(document{&cursor})
	})
	return cursor, err
}

// SaveCursor writes the cursor of the repository whose Resync row is leased.
func (s *Store) SaveCursor(ctx context.Context, lease Lease, cursor Cursor) error {
	return s.writeUnder(ctx, lease, func(t *tx) error {
		return t.do(`UPDATE repositories SET data = $2 WHERE name = $1`, lease.Name, document{cursor})
	})
}
