package store

import (
	"context"
	"slices"
	"strings"
	"time"

	"ci-bot/internal/ci"
	"ci-bot/internal/report"
)

// StatusRecord is the last status of one name that ci-bot sent, or is about to send, for a commit.
type StatusRecord struct {
	report.Status
	// Unconfirmed says that GitHub has not confirmed the write, and so may show this status or the one before.
	Unconfirmed bool      `json:"unsure,omitempty"`
	SentAt      time.Time `json:"sentAt,omitzero"`
	// LateWriteUntil is the time until which an earlier write that got no answer may still take effect. NeedsRewrite says
	// that such a write would undo this one, which must then be written again.
	LateWriteUntil time.Time `json:"straysUntil,omitzero"`
	NeedsRewrite   bool      `json:"redo,omitempty"`
	Writes         int       `json:"writes,omitempty"` // how many statuses of this name the commit may have, from anyone
	// Backoff is set while GitHub refuses this exact status.
	Backoff Backoff `json:"setback,omitzero"`
	// Verified is kept on the gate's record, for all of the commit's statuses.
	Verified Verification `json:"verified,omitzero"`
}

// Backoff records the consecutive failures of one request.
type Backoff struct {
	Since    time.Time `json:"since,omitzero"`
	Failures int       `json:"failures,omitempty"`
	Next     time.Time `json:"next,omitzero"` // no try is made before it
}

// CommitStatuses is the statuses on record for a commit, and the states from which they are derived.
type CommitStatuses struct {
	States  []ci.State // the subjects whose head it is
	Records []*StatusRecord
	// Overwritten names, in lower case, the statuses that somebody else has written since.
	Overwritten []*Hint
	// CheckRuns holds the records of its check runs, and CheckRunHints has HintCheckRuns if that has been given.
	CheckRuns     []*CheckRunRecord
	CheckRunHints []*Hint
	// CaughtUpAt is when the last full reading of the repository's comments began.
	CaughtUpAt time.Time
	// HoldPending says that one of the subjects has a hold, or the like, that has yet to be obeyed.
	HoldPending bool
}

// CommitStatuses reads what is on record for a commit.
func (s *Store) CommitStatuses(ctx context.Context, commit Commit) (stored CommitStatuses, err error) {
	err = s.read(ctx, func(t *tx) error {
		if stored.States, err = t.statesAt(commit); err != nil {
			return err
		}
		for _, state := range stored.States {
			received, err := t.comments(state.Subject, ci.Received, ci.Received)
			if err != nil {
				return err
			}
			stored.HoldPending = stored.HoldPending || slices.ContainsFunc(received, (*ci.Comment).ObjectsToMerge)
		}
		if err := t.row(`SELECT moment FROM marks WHERE name = $1`, markCaughtUp+commit.Repository).ScanOptional(unixMillis{&stored.CaughtUpAt}); err != nil {
			return err
		}
		return t.readPublished(commit, &stored)
	})
	return stored, err
}

// SaveStatuses records statuses of the commit whose Statuses row is leased, and deletes the used hints.
func (s *Store) SaveStatuses(ctx context.Context, lease Lease, statuses []StatusRecord, used []*Hint) error {
	commit := ParseCommit(lease.Name)
	return s.writeWithLease(ctx, lease, func(t *tx) error {
		for _, status := range statuses {
			// GitHub takes a name in any letter case for the same status.
			if err := t.savePublished(commit, strings.ToLower(status.Name), document{status}); err != nil {
				return err
			}
		}
		return t.dropHints(lease.Name, used)
	})
}

func (t *tx) savePublished(commit Commit, name string, record document) error {
	return t.exec(`INSERT INTO statuses (repository, sha, name, written_at, data) VALUES ($1, $2, $3, `+t.now+`, $4)
		ON CONFLICT (repository, sha, name) DO UPDATE SET written_at = excluded.written_at, data = excluded.data`,
		commit.Repository, commit.SHA, name, record)
}

// Post is the record of a comment that ci-bot writes. The name of a reply is the id of the comment that it answers.
type Post struct {
	Name string `json:"name"`
	ID   int64  `json:"id,omitempty"`
	// SentAt is when the comment was last written. If ID is zero, it is when a request that may have created it was sent.
	SentAt time.Time `json:"sentAt,omitzero"`
	Digest string    `json:"digest,omitempty"` // a hash of the essential part of the text that GitHub is known to have
	// SearchedAt is when a search last showed that GitHub has no such comment.
	SearchedAt time.Time `json:"soughtAt,omitzero"`
	Backoff    Backoff   `json:"setback,omitzero"`
	// AbandonedDigest is the digest of a text that ci-bot has given up on.
	AbandonedDigest string `json:"abandoned,omitempty"`
	// Labels is set only under PostStateLabels. If Digest is set, GitHub is known to show these state labels.
	Labels []string `json:"labels,omitempty"`
}

// Thread is ci-bot's comments on a subject, and all that their texts are derived from.
type Thread struct {
	State    ci.State
	Peers    []ci.State             // all the subjects at its head
	Evidence map[string]ci.Evidence // by run
	Answered []*ci.Comment          // the comments that still need a reply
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
		if thread.Answered, err = t.comments(subject, ci.Answered, ci.Answered); err != nil {
			return err
		}
		posts, err := list(t, jsonColumn[Post], `SELECT data FROM posts WHERE subject = $1`, subject.String())
		for _, post := range posts {
			thread.Posts[post.Name] = *post
		}
		return err
	})
	if err == nil {
		thread.Evidence, err = s.evidenceInTurn(ctx, subject, thread.State.Runs)
	}
	return thread, err
}

// SavePost records a post on the subject whose Posts row is leased.
func (s *Store) SavePost(ctx context.Context, lease Lease, post Post) error {
	return s.writeWithLease(ctx, lease, func(t *tx) error { return t.savePost(lease.Name, post) })
}

func (t *tx) savePost(subject string, post Post) error {
	return t.exec(`INSERT INTO posts (subject, name, data) VALUES ($1, $2, $3)
		ON CONFLICT (subject, name) DO UPDATE SET data = excluded.data`, subject, post.Name, document{post})
}

// Replied records that a comment's reply is posted, or never can be.
func (s *Store) Replied(ctx context.Context, lease Lease, commentID string) error {
	return s.writeWithLease(ctx, lease, func(t *tx) error {
		if err := t.exec(`DELETE FROM posts WHERE subject = $1 AND name = $2`, lease.Name, commentID); err != nil {
			return err
		}
		return t.exec(`UPDATE comments SET stage = $3 WHERE subject = $1 AND id = $2`, lease.Name, commentID, int(ci.Done))
	})
}

// PostDeletedSummary names a special entry of Thread.Posts, which holds the ID of a deleted summary.
const PostDeletedSummary = "deleted"

// SummaryDeleted records that a comment which looked like a summary has been deleted.
func (s *Store) SummaryDeleted(ctx context.Context, subject ci.Subject, id int64) error {
	return s.write(ctx, func(t *tx) error {
		if err := t.wake(Posts, subject.String()); err != nil {
			return err
		}
		return t.savePost(subject.String(), Post{Name: PostDeletedSummary, ID: id})
	})
}
