package store

import (
	"context"
	"slices"
	"strings"
	"time"

	"ci-bot/internal/ci"
	"ci-bot/internal/report"
)

// Check runs share the statuses' table and hints. The names of statuses are in lower case there, so none is like these.
const (
	checkRunPrefix = "CHECK RUN "
	// HintCheckRuns says that GitHub does not show a commit's check runs as they are on record.
	HintCheckRuns ci.Hint = "CHECK RUNS"
)

// CheckRunRecord is the newest check run of one name on a commit, as GitHub last showed it.
type CheckRunRecord struct {
	report.CheckRun
	SeenAt time.Time `json:"seenAt,omitzero"`
	// Sent is what the last write was to make of it. SentAt is set for as long as that write's effect is unknown.
	Sent   report.CheckRun `json:"sent,omitzero"`
	SentAt time.Time       `json:"sentAt,omitzero"`
	// Backoff is set while GitHub refuses Sent.
	Backoff Backoff `json:"backoff,omitzero"`
}

// readPublished reads the records of a commit's statuses and check runs, and the hints about them.
func (t *tx) readPublished(commit Commit, into *CommitStatuses) (err error) {
	if into.Overwritten, err = t.hints(commit.String()); err != nil {
		return err
	}
	if i := slices.IndexFunc(into.Overwritten, func(h *Hint) bool { return h.Hint == HintCheckRuns }); i >= 0 {
		into.CheckRunHints = []*Hint{into.Overwritten[i]}
		into.Overwritten = slices.Delete(into.Overwritten, i, i+1)
	}
	type row struct{ name, data string }
	rows, err := list(t, func(r *row) []any { return []any{&r.name, &r.data} },
		`SELECT name, data FROM statuses WHERE repository = $1 AND sha = $2 ORDER BY name`, commit.Repository, commit.SHA)
	for i := 0; err == nil && i < len(rows); i++ {
		if strings.HasPrefix(rows[i].name, checkRunPrefix) {
			record := &CheckRunRecord{}
			into.CheckRuns, err = append(into.CheckRuns, record), document{record}.Scan(rows[i].data)
		} else {
			record := &StatusRecord{}
			into.Records, err = append(into.Records, record), document{record}.Scan(rows[i].data)
		}
	}
	return err
}

// SaveCheckRuns records check runs of the commit whose Statuses row is leased, and deletes the used hints.
func (s *Store) SaveCheckRuns(ctx context.Context, lease Lease, records []CheckRunRecord, used []*Hint) error {
	return s.writeWithLease(ctx, lease, func(t *tx) error {
		for _, record := range records {
			if err := t.savePublished(ParseCommit(lease.Name), checkRunPrefix+strings.ToLower(record.Name), document{record}); err != nil {
				return err
			}
		}
		return t.dropHints(lease.Name, used)
	})
}
