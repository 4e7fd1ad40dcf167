package store

import (
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"ci-bot/internal/ci"
)

// Cursor says how far the catch-up has read a repository's listings.
type Cursor struct {
	Seeded       bool    `json:"seeded,omitempty"` // the pull requests from before the first start are on record
	PRs          Listing `json:"prs,omitzero"`
	Comments     Listing `json:"comments,omitzero"`
	DiffComments Listing `json:"diffComments,omitzero"`
	IssueEvents  Listing `json:"issueEvents,omitzero"`
	// LabelsSince says, for each label that gives a command, in lower case, since when it does.
	LabelsSince map[string]time.Time `json:"labelsSince,omitempty"`
	// PhrasesSince says, for each phrase, since when it counts.
	PhrasesSince map[string]time.Time `json:"phrasesSince,omitempty"`
	// Reviews holds the pull requests whose reviews are to be read, each with
	// the time after which one reading is enough.
	Reviews map[int]time.Time `json:"reviews,omitempty"`
	// Updated holds the times of change of the pull requests in the last listing.
	Updated map[int]time.Time `json:"updated,omitempty"`
	// Branches holds the pages of the listing of branches, as read for Patterns.
	Branches []BranchPage `json:"branches,omitempty"`
	Patterns []string     `json:"patterns,omitempty"`

	Schedules ci.Schedules `json:"schedules,omitempty"`
}

// BranchPage is one page of a repository's branches.
type BranchPage struct {
	ETag  string            `json:"etag"`
	Full  bool              `json:"full,omitempty"`  // another may follow
	Heads map[string]string `json:"heads,omitempty"` // of the branches that are built
}

// Listing is how far ci-bot has read a list on GitHub that is sorted by time of change.
type Listing struct {
	ETag   string    `json:"etag,omitempty"`
	Newest time.Time `json:"newest,omitzero"`
	Read   bool      `json:"read,omitempty"` // it has been read at least once
}

// overlap is how far each listing is read back behind the newest change seen.
// GitHub's times are whole seconds, and an item can be listed some time after it is made.
const overlap = 2 * time.Minute

// From is how far back the listing must be read, in a repository that was first served at a time.
func (l Listing) From(firstServed time.Time) time.Time {
	start := firstServed.Truncate(time.Second)
	if back := l.Newest.Add(-overlap); back.After(start) {
		return back
	}
	return start
}

// Advance notes that the listing has shown a change of this time.
func (l *Listing) Advance(changed time.Time) {
	if changed.After(l.Newest) {
		l.Newest = changed
	}
}

// LabelEvents returns the listing of issue events, moved past the time in which no label gave a command. ok is false
// if none does yet.
func (c Cursor) LabelEvents() (listing Listing, ok bool) {
	if len(c.LabelsSince) == 0 {
		return listing, false
	}
	listing = c.IssueEvents
	listing.Advance(slices.MinFunc(slices.Collect(maps.Values(c.LabelsSince)), time.Time.Compare))
	return listing, true
}

// Counts reports whether a labelling gives a command: its label stood for one by then, and ci-bot did not apply it.
func (c Cursor) Counts(l ci.Labelling, login string) bool {
	since, known := c.LabelsSince[strings.ToLower(l.Label)]
	return known && !l.At.Before(since) && !strings.EqualFold(l.By, login)
}

// Cursor reads a repository's cursor.
func (s *Store) Cursor(ctx context.Context, repository string) (cursor Cursor, err error) {
	err = s.read(ctx, func(t *tx) error {
		return t.row(`SELECT data FROM repositories WHERE name = $1`, repository).Scan(document{&cursor})
	})
	return cursor, err
}

// SaveCursor writes the cursor of the repository whose Resync row is leased.
func (s *Store) SaveCursor(ctx context.Context, lease Lease, cursor Cursor) error {
	return s.writeWithLease(ctx, lease, func(t *tx) error {
		return t.exec(`UPDATE repositories SET data = $2 WHERE name = $1`, lease.Name, document{cursor})
	})
}
