package store

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"ci-bot/internal/ci"
	"ci-bot/internal/commands"
)

// Inbox is what has arrived for a subject and has yet to be acted on.
type Inbox struct {
	Hints    []*Hint
	Comments []*ci.Comment // not yet answered, oldest first
	Reports  []*ci.Report
	Pauses   ci.Pauses // the repository's
}

// Hint is a stored hint. It is deleted only if it has not been given again since it was read.
type Hint struct {
	Hint   ci.Hint
	Serial int64
}

// AddComment stores a comment and wakes its subject, unless the comment is known already or was pruned. There is one
// exception: a delivered comment replaces one that the catch-up stored as ci.History.
func (s *Store) AddComment(ctx context.Context, subject ci.Subject, c *ci.Comment) (added bool, err error) {
	return s.AddCommentFrom(ctx, 0, subject, c)
}

// AddCommentFrom is AddComment for a caller that holds no lease on the subject, and so may race with a rename. It
// stores nothing if the repository's name now belongs to a different id.
func (s *Store) AddCommentFrom(ctx context.Context, repositoryID int64, subject ci.Subject, c *ci.Comment) (added bool, err error) {
	err = s.write(ctx, func(t *tx) error {
		// The work row is locked first, as in addHints.
		if err := t.wake(Drive, subject.String()); err != nil {
			return err
		}
		c, err := t.withHoldEditedIn(subject, c)
		if err != nil {
			return err
		}
		stored, err := t.execChanged(`INSERT INTO comments (subject, id, stage, data, speaker, said_at, weight) SELECT $1, $2, $3, $4, $5, $6, $7
			WHERE (CAST($9 AS BIGINT) = 0 OR EXISTS (SELECT 1 FROM repositories WHERE name = $8 AND github_id IN (0, $9)))
				AND NOT EXISTS (SELECT 1 FROM repositories WHERE name = $8 AND pruned_before > $6)
			ON CONFLICT (subject, id) DO UPDATE SET stage = excluded.stage, data = excluded.data WHERE comments.stage = $10 AND $11`,
			subject.String(), c.ID, int(c.Stage), document{c}, speakerOf(subject, c), c.CreatedAt.UnixMilli(), len(c.Commands),
			subject.Repository, repositoryID, int(ci.History), c.Delivered)
		if err == nil && !stored {
			return errNotStored
		}
		return err
	})
	if errors.Is(err, errNotStored) {
		return false, nil
	}
	return err == nil, err
}

// addOwnComment stores an errand or a notice for a subject, unless its id is known. It counts against nobody's hourly
// limit, and wakes nothing.
func (t *tx) addOwnComment(subject ci.Subject, c *ci.Comment) error {
	return t.exec(`INSERT INTO comments (subject, id, stage, data) VALUES ($1, $2, $3, $4) ON CONFLICT DO NOTHING`,
		subject.String(), c.ID, int(c.Stage), document{c})
}

// withHoldEditedIn returns the comment that is to be stored. An edit of a stored comment counts for nothing, unless it
// adds what stops a merge, as when "hodl" is corrected. That part is then a comment of its own.
func (t *tx) withHoldEditedIn(subject ci.Subject, c *ci.Comment) (*ci.Comment, error) {
	if !c.Edited || !slices.ContainsFunc(c.Commands, commands.Command.StopsMerge) {
		return c, nil
	}
	var known ci.Comment
	err := t.row(`SELECT data FROM comments WHERE subject = $1 AND id = $2`, subject.String(), c.ID).ScanOptional(document{&known})
	if err != nil || known.ID == "" || slices.ContainsFunc(known.Commands, commands.Command.StopsMerge) {
		return c, err
	}
	added := *c
	added.ID += "/edit"
	added.Commands = slices.DeleteFunc(slices.Clone(c.Commands), func(c commands.Command) bool { return !c.StopsMerge() })
	return &added, nil
}

// errNotStored rolls back the wake-up for a comment that turns out not to be new.
var errNotStored = errors.New("the comment was not stored")

// AddHints stores hints and wakes their subject.
func (s *Store) AddHints(ctx context.Context, subject ci.Subject, hints ...ci.Hint) error {
	return s.write(ctx, func(t *tx) error { return t.addHints(Drive, subject.String(), hints...) })
}

// ChecksChanged gives ci.HintChecks to each subject whose head is this commit.
func (s *Store) ChecksChanged(ctx context.Context, commit Commit) error {
	return s.write(ctx, func(t *tx) error {
		subjects, err := t.subjectsAt(commit)
		for i := 0; err == nil && i < len(subjects); i++ {
			err = t.addHints(Drive, subjects[i].String(), ci.HintChecks)
		}
		return err
	})
}

// BaseMoved tells the open pull requests that target a branch that it has moved, and reports whether there were any.
// It skips those that already plan to check for a conflict, unless they are waiting to merge.
func (s *Store) BaseMoved(ctx context.Context, repository, branch string) (told bool, err error) {
	open, err := readValue(ctx, s, func(t *tx) ([]*ci.State, error) {
		return list(t, func(state *ci.State) []any { return []any{subjectKey{&state.Subject}, document{state}} },
			`SELECT subject, data FROM subjects WHERE repository = $1 AND closed_at IS NULL ORDER BY subject`, repository)
	})
	open = slices.DeleteFunc(open, func(state *ci.State) bool {
		return state.Subject.IsBranch() || state.Facts.Base != branch || !state.ConflictCheck.At.IsZero() && !state.Merge.Wanted()
	})
	if err != nil || len(open) == 0 {
		return false, err
	}
	return true, s.write(ctx, func(t *tx) (err error) {
		for i := 0; err == nil && i < len(open); i++ {
			err = t.addHints(Drive, open[i].Subject.String(), ci.HintBaseMoved)
		}
		return err
	})
}

// Overwritten notes that somebody else wrote one of ci-bot's statuses.
func (s *Store) Overwritten(ctx context.Context, commit Commit, name string) error {
	return s.write(ctx, func(t *tx) error { return t.addHints(Statuses, commit.String(), ci.Hint(strings.ToLower(name))) })
}

func (t *tx) addHints(kind Kind, name string, hints ...ci.Hint) error {
	// The work row is locked first, as its worker does. The other order could deadlock on PostgreSQL.
	if err := t.wake(kind, name); err != nil {
		return err
	}
	for _, hint := range hints {
		if err := t.exec(`INSERT INTO hints (subject, hint, serial) VALUES ($1, $2, 0)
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
		if err := t.exec(`DELETE FROM hints WHERE subject = $1 AND hint = $2 AND serial = $3`, name, hint.Hint, hint.Serial); err != nil {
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
		if inbox.Pauses, err = t.pauses(subject.Repository); err != nil {
			return err
		}
		inbox.Reports, err = list(t, jsonColumn[ci.Report], `SELECT reports.data FROM runs JOIN reports ON reports.run = runs.id
			WHERE runs.subject = $1 AND archived = FALSE AND examining <> '' ORDER BY serial`, subject.String())
		return err
	})
	return inbox, err
}

// speakerOf is the key by which a person's commands in a repository are counted.
func speakerOf(subject ci.Subject, c *ci.Comment) string {
	return subject.Repository + " " + strings.ToLower(c.Author)
}

// countEarlier sets c.Earlier to the number of commands that its author gave in the hour before it.
func (t *tx) countEarlier(subject ci.Subject, c *ci.Comment) error {
	at := c.CreatedAt.UnixMilli()
	return t.row(`SELECT coalesce(sum(weight), 0) FROM comments WHERE speaker = $1 AND said_at > $2 AND (said_at, length(id), id) < ($3, $4, $5)`,
		speakerOf(subject, c), at-time.Hour.Milliseconds(), at, len(c.ID), c.ID).Scan(&c.Earlier)
}

func (t *tx) comments(subject ci.Subject, from, to ci.Stage) ([]*ci.Comment, error) {
	comments, err := list(t, func(c *ci.Comment) []any { return []any{&c.Stage, document{c}} },
		`SELECT stage, data FROM comments WHERE subject = $1 AND stage BETWEEN $2 AND $3`, subject.String(), int(from), int(to))
	// GitHub's times are whole seconds, so comments of the same second are ordered by their ids.
	slices.SortFunc(comments, func(a, b *ci.Comment) int {
		return cmp.Or(a.CreatedAt.Compare(b.CreatedAt), cmp.Compare(len(a.ID), len(b.ID)), cmp.Compare(a.ID, b.ID))
	})
	return comments, err
}
