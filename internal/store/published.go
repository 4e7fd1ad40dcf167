package store

import (
	"context"
	"strings"
	"time"

	"ci-bot/internal/ci"
	"ci-bot/internal/report"
)

// Written is a status that GitHub was sent.
type Written struct {
	report.Status
	// Unsure says that GitHub has not confirmed it: it may show this or the one before.
	Unsure bool      `json:"unsure,omitempty"`
	SentAt time.Time `json:"sentAt,omitzero"`
	// StraysUntil is how long an earlier write that got no answer may yet land.
	// Redo says that it would undo this one, which is then to be written again.
	StraysUntil time.Time `json:"straysUntil,omitzero"`
	Redo        bool      `json:"redo,omitempty"`
	Writes      int       `json:"writes,omitempty"` // of this name on this commit, by anyone, that may have landed
}

// Board is a commit's statuses, with what they should follow from.
type Board struct {
	States  []ci.State // the subjects whose head it is
	Written []*Written
	// Overwritten names, in lower case, the statuses that somebody else has written since.
	Overwritten []*Hint
}

// Board reads a commit's board.
func (s *Store) Board(ctx context.Context, commit Commit) (board Board, err error) {
	err = s.read(ctx, func(t *tx) error {
		if board.States, err = t.statesAt(commit); err != nil {
			return err
		}
		if board.Overwritten, err = t.hints(commit.String()); err != nil {
			return err
		}
		board.Written, err = list(t, whole[Written], `SELECT data FROM statuses WHERE repository = $1 AND sha = $2 ORDER BY name`, commit.Repository, commit.SHA)
		return err
	})
	return board, err
}

// SaveStatuses records statuses of the commit whose Statuses row is leased, and
// deletes the hints that went into them.
func (s *Store) SaveStatuses(ctx context.Context, lease Lease, statuses []Written, used []*Hint) error {
	commit := ParseCommit(lease.Name)
	return s.writeUnder(ctx, lease, func(t *tx) error {
		for _, status := range statuses {
			// GitHub takes a name in any letter case for the same status.
			if err := t.do(`INSERT INTO statuses (repository, sha, name, written_at, data) VALUES ($1, $2, $3, NOW, $4)
				ON CONFLICT (repository, sha, name) DO UPDATE SET written_at = excluded.written_at, data = excluded.data`,
				commit.Repository, commit.SHA, strings.ToLower(status.Name), document{status}); err != nil {
				return err
			}
		}
		return t.dropHints(lease.Name, used)
	})
}

// Post is a comment of ci-bot's own. A reply is named after the comment that it answers.
type Post struct {
	Name string `json:"name"`
	ID   int64  `json:"id,omitempty"`
	// SentAt is when it was last written or, with no ID, when it may have been created.
	SentAt time.Time `json:"sentAt,omitzero"`
	Digest string    `json:"digest,omitempty"` // of the gist of the text that GitHub is known to have
}

// Thread is a subject's posts, with what they should follow from.
type Thread struct {
	State    ci.State
	Peers    []ci.State             // all the subjects at its head
	Evidence map[string]ci.Evidence // by run
	Answered []*ci.Comment          // those whose replies are due
	Posts    map[string]Post
}

// Thread reads a subject's thread.
func (s *Store) Thread(ctx context.Context, subject ci.Subject) (thread Thread, err error) {
	thread.Posts = map[string]Post{}
	err = s.read(ctx, func(t *tx) error {
		if thread.State, err = t.state(subject); err != nil {
			return err
		}
		if facts := thread.State.Facts; facts.Open() {
			if thread.Peers, err = t.statesAt(Commit{subject.Repository, facts.SHA}); err != nil {
				return err
			}
		}
		if thread.Evidence, err = t.evidence(subject, thread.State.Runs); err != nil {
			return err
		}
		if thread.Answered, err = t.comments(subject, ci.Answered, ci.Answered); err != nil {
			return err
		}
		posts, err := list(t, whole[Post], `SELECT data FROM posts WHERE subject = $1`, subject.String())
		for _, post := range posts {
			thread.Posts[post.Name] = *post
		}
		return err
	})
	return thread, err
}

// SavePost records a post on the subject whose Posts row is leased.
func (s *Store) SavePost(ctx context.Context, lease Lease, post Post) error {
	return s.writeUnder(ctx, lease, func(t *tx) error { return t.savePost(lease.Name, post) })
}

func (t *tx) savePost(subject string, post Post) error {
	return t.do(`INSERT INTO posts (subject, name, data) VALUES ($1, $2, $3)
		ON CONFLICT (subject, name) DO UPDATE SET data = excluded.data`, subject, post.Name, document{post})
}

// Replied records that a comment's reply is posted, or never can be.
func (s *Store) Replied(ctx context.Context, lease Lease, commentID string) error {
	return s.writeUnder(ctx, lease, func(t *tx) error {
		if err := t.do(`DELETE FROM posts WHERE subject = $1 AND name = $2`, lease.Name, commentID); err != nil {
			return err
		}
		return t.do(`UPDATE comments SET stage = $3 WHERE subject = $1 AND id = $2`, lease.Name, commentID, int(ci.Done))
	})
}

// Deleted is the name under which Thread.Posts tells that a summary was deleted.
const Deleted = "deleted"

// SummaryDeleted notes that this comment, which looks like a summary, is gone.
func (s *Store) SummaryDeleted(ctx context.Context, subject ci.Subject, id int64) error {
	return s.write(ctx, func(t *tx) error {
		if err := t.wake(Posts, subject.String()); err != nil {
			return err
		}
		return t.savePost(subject.String(), Post{Name: Deleted, ID: id})
	})
}
