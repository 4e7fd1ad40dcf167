package store

import (
	"context"
	"time"

	"ci-bot/internal/ci"
)

// Serve notes that a repository is served, and returns since when. If its config
// is not the one last served, every open subject is looked at again. So it is for
// a replica that has changed over later than another, and may have worked on them meanwhile.
func (s *Store) Serve(ctx context.Context, repository, configDigest string, changedOver bool, now time.Time) (since time.Time, err error) {
	err = s.write(ctx, func(t *tx) error {
		if err := t.wake(Resync, repository); err != nil {
			return err
		}
		if err := t.do(`INSERT INTO repositories (name, since, config, data) VALUES ($1, $2, $3, '{}') ON CONFLICT DO NOTHING`,
			repository, now.UnixMilli(), configDigest); err != nil {
			return err
		}
		var millis int64
		if err := t.row(`SELECT since FROM repositories WHERE name = $1`, repository).scan(&millis); err != nil {
			return err
		}
		since = time.UnixMilli(millis)
		edited, err := t.exec(`UPDATE repositories SET config = $2 WHERE name = $1 AND config <> $2`, repository, configDigest)
		if !edited && !changedOver || err != nil {
			return err
		}
		return t.wakeOpen(repository)
	})
	return since, err
}

func (t *tx) wakeOpen(repository string) error {
	type head struct{ subject, sha string }
	open, err := list(t, func(h *head) []any { return []any{&h.subject, &h.sha} },
		`SELECT subject, sha FROM subjects WHERE repository = $1 AND closed_at IS NULL`, repository)
	if err != nil {
		return err
	}
	for _, h := range open {
		subject, err := ci.ParseSubject(h.subject)
		if err != nil {
			return err
		}
		if err := t.wake(Drive, h.subject); err != nil {
			return err
		}
		if err := t.wakePublishers(subject, h.sha); err != nil {
			return err
		}
	}
	return nil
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

// Seed records open subjects as they stood before the first start, so that a
// later push can be told from a comment. It leaves known subjects alone.
func (s *Store) Seed(ctx context.Context, states []ci.State) error {
	return s.write(ctx, func(t *tx) error {
		for _, state := range states {
			if err := t.do(`INSERT INTO subjects (subject, repository, sha, data) VALUES ($1, $2, $3, $4) ON CONFLICT DO NOTHING`,
				state.Subject.String(), state.Subject.Repository, state.Facts.SHA, document{state}); err != nil {
				return err
			}
		}
		return nil
	})
}

// Facts reads what is on record of a subject, without its runs.
func (s *Store) Facts(ctx context.Context, subject ci.Subject) (ci.Facts, error) {
	var state ci.State
	err := s.read(ctx, func(t *tx) error {
		return t.row(`SELECT data FROM subjects WHERE subject = $1`, subject.String()).scanOptional(document{&state})
	})
	return state.Facts, err
}
