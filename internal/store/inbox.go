package store

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"ci-bot/internal/ci"
)

// Inbox is what has arrived for a subject and has yet to be acted on.
type Inbox struct {
	Hints    []*Hint
	Comments []*ci.Comment // not yet answered, oldest first
	Reports  []*ci.Report
}

// Hint is a stored hint. It is deleted only if it has not been given again since it was read.
type Hint struct {
	Hint   ci.Hint
	Serial int64
}

// AddComment stores a comment and wakes its subject, unless it is known already.
// A delivery outranks a listing that took it for history.
func (s *Store) AddComment(ctx context.Context, subject ci.Subject, c *ci.Comment) (added bool, err error) {
	s.rush.enter()
	defer s.rush.leave()
	key := subject.String()
	err = s.deposit(ctx, key, func(t *tx) error {
		// Neither statement waits for the other's result. The work row comes first, as in hint.
		if err := t.wakeIf(Drive, key, `NOT EXISTS (SELECT 1 FROM comments WHERE subject = $2 AND id = $3 AND NOT (stage = $4 AND $5))`,
			c.ID, int(ci.History), c.Delivered); err != nil {
			return err
		}
		return t.in.do(&added, `INSERT INTO comments (subject, id, stage, data, speaker, said_at, weight) VALUES ($1, $2, $3, $4, $7, $8, $9)
			ON CONFLICT (subject, id) DO UPDATE SET stage = excluded.stage, data = excluded.data WHERE comments.stage = $5 AND $6`,
			key, c.ID, int(c.Stage), document{c}, int(ci.History), c.Delivered,
			speaker(subject, c), c.CreatedAt.UnixMilli(), len(c.Commands))
	})
	return added && err == nil, err
}

// AddHints stores hints and wakes their subject.
func (s *Store) AddHints(ctx context.Context, subject ci.Subject, hints ...ci.Hint) error {
	return s.deposit(ctx, subject.String(), func(t *tx) error { return t.hint(Drive, subject.String(), hints...) })
}

// ChecksChanged tells each subject whose head is this commit.
func (s *Store) ChecksChanged(ctx context.Context, commit Commit) error {
	return s.write(ctx, func(t *tx) error {
		subjects, err := t.subjectsAt(commit)
		for i := 0; err == nil && i < len(subjects); i++ {
			err = t.hint(Drive, subjects[i].String(), ci.HintChecks)
		}
		return err
	})
}

// Overwritten notes that somebody else wrote one of ci-bot's statuses.
func (s *Store) Overwritten(ctx context.Context, commit Commit, name string) error {
	return s.write(ctx, func(t *tx) error { return t.hint(Statuses, commit.String(), ci.Hint(strings.ToLower(name))) })
}

func (t *tx) hint(kind Kind, name string, hints ...ci.Hint) error {
	// The work row first, as its worker does: the other order could deadlock on PostgreSQL.
	if err := t.wake(kind, name); err != nil {
		return err
	}
	for _, hint := range hints {
		if err := t.do(`INSERT INTO hints (subject, hint, serial) VALUES ($1, $2, 0)
			ON CONFLICT (subject, hint) DO UPDATE SET serial = hints.serial + 1`, name, hint); err != nil {
			return err
		}
	}
	return nil
}

func (t *tx) hints(name string) ([]*Hint, error) {
	return list(t, func(h *Hint) []any { return []any{&h.Hint, &h.Serial} }, `SELECT hint, serial FROM hints WHERE subject = $1`, name)
}

func (t *tx) dropHints(name string, used []*Hint) error {
	for _, hint := range used {
		if err := t.do(`DELETE FROM hints WHERE subject = $1 AND hint = $2 AND serial = $3`, name, hint.Hint, hint.Serial); err != nil {
			return err
		}
	}
	return nil
}

// Inbox reads a subject's inbox.
func (s *Store) Inbox(ctx context.Context, subject ci.Subject) (inbox Inbox, err error) {
	err = s.read(ctx, func(t *tx) error {
		if inbox.Hints, err = t.hints(subject.String()); err != nil {
			return err
		}
		if inbox.Comments, err = t.comments(subject, ci.Received, ci.Obeyed); err != nil {
			return err
		}
		for _, c := range inbox.Comments {
			if err := t.countEarlier(subject, c); err != nil {
				return err
			}
		}
		inbox.Reports, err = list(t, whole[ci.Report], `SELECT reports.data FROM runs JOIN reports ON reports.run = runs.id
			WHERE runs.subject = $1 AND archived = FALSE AND examining <> '' ORDER BY serial`, subject.String())
		return err
	})
	return inbox, err
}

func speaker(subject ci.Subject, c *ci.Comment) string {
	return subject.Repository + " " + strings.ToLower(c.Author)
}

func (t *tx) countEarlier(subject ci.Subject, c *ci.Comment) error {
	at := c.CreatedAt.UnixMilli()
	return t.row(`SELECT coalesce(sum(weight), 0) FROM comments WHERE speaker = $1 AND said_at > $2 AND (said_at, length(id), id) < ($3, $4, $5)`,
		speaker(subject, c), at-time.Hour.Milliseconds(), at, len(c.ID), c.ID).scan(&c.Earlier)
}

func (t *tx) comments(subject ci.Subject, from, to ci.Stage) ([]*ci.Comment, error) {
	comments, err := list(t, func(c *ci.Comment) []any { return []any{&c.Stage, document{c}} },
		`SELECT stage, data FROM comments WHERE subject = $1 AND stage BETWEEN $2 AND $3`, subject.String(), int(from), int(to))
	// GitHub's times are whole seconds; within one, its ids go up.
	slices.SortFunc(comments, func(a, b *ci.Comment) int {
		return cmp.Or(a.CreatedAt.Compare(b.CreatedAt), cmp.Compare(len(a.ID), len(b.ID)), cmp.Compare(a.ID, b.ID))
	})
	return comments, err
}
