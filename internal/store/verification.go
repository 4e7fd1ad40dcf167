package store

import (
	"context"
	"slices"
	"time"

	"ci-bot/internal/ci"
	"ci-bot/internal/report"
)

// AllCommits names the Verify row that goes through the heads of all open subjects.
const AllCommits = "all"

// PostStaleSummary names an entry of Thread.Posts that is not a comment. A summary written before its SentAt may
// differ from what GitHub shows.
const PostStaleSummary = "doubted"

// Verification is the last comparison of a commit's statuses with GitHub's.
type Verification struct {
	// At is when it was made or, if there has been none, when ci-bot first wrote on a new commit.
	At            time.Time `json:"at,omitzero"`
	ETag          string    `json:"etag,omitempty"`
	CheckRunsETag string    `json:"checkRunsEtag,omitempty"`
	Backoff       Backoff   `json:"setback,omitzero"` // counts the comparisons that have failed since
}

// Head is the head of an open subject, with the record of its gate.
type Head struct {
	Commit
	Gate StatusRecord
}

// OpenHeads lists the heads of a repository's open subjects on which ci-bot has written a gate.
func (s *Store) OpenHeads(ctx context.Context, repository string) ([]*Head, error) {
	return readValue(ctx, s, func(t *tx) ([]*Head, error) {
		return list(t, func(h *Head) []any { return []any{&h.Repository, &h.SHA, document{&h.Gate}} },
			`SELECT repository, sha, data FROM statuses WHERE repository = $1 AND name = $2
				AND sha IN (SELECT sha FROM subjects WHERE repository = $1 AND closed_at IS NULL)`, repository, report.GateName)
	})
}

// RequestVerification has a commit's statuses compared with GitHub's at once.
func (s *Store) RequestVerification(ctx context.Context, commit Commit) error {
	return s.Wake(ctx, Verify, commit.String())
}

// SaveVerification records a comparison. The statuses that it found wrong, named in lower
// case, are written again, and so are the summaries of the commit's pull requests.
func (s *Store) SaveVerification(ctx context.Context, commit Commit, v Verification, wrong []ci.Hint) error {
	return s.write(ctx, func(t *tx) error {
		if len(wrong) > 0 {
			if err := t.markWrong(commit, wrong, v.At); err != nil {
				return err
			}
		}
		const ofGate = ` WHERE repository = $1 AND sha = $2 AND name = $3`
		var before string
		if err := t.row(`SELECT data FROM statuses`+ofGate, commit.Repository, commit.SHA, report.GateName).ScanOptional(&before); err != nil || before == "" {
			return err
		}
		var gate StatusRecord
		if err := (document{&gate}).Scan(before); err != nil {
			return err
		}
		// If the publisher has changed the record meanwhile, this update does nothing, and the commit is compared again.
		gate.Verified = v
		return t.exec(`UPDATE statuses SET data = $4`+ofGate+` AND data = $5`, commit.Repository, commit.SHA, report.GateName, document{gate}, before)
	})
}

// markWrong has statuses and summaries written again. It locks the work rows in the same order as wakePublishers, so
// that the two cannot deadlock.
func (t *tx) markWrong(commit Commit, names []ci.Hint, at time.Time) error {
	if err := t.addHints(Statuses, commit.String(), names...); err != nil {
		return err
	}
	subjects, err := t.subjectsAt(commit)
	if err != nil {
		return err
	}
	var keys []string
	for _, subject := range subjects {
		keys = append(keys, subject.String())
	}
	for _, key := range slices.Sorted(slices.Values(keys)) {
		if err := t.wake(Posts, key); err != nil {
			return err
		}
		if err := t.savePost(key, Post{Name: PostStaleSummary, SentAt: at}); err != nil {
			return err
		}
	}
	return nil
}
