package store

import (
	"context"
	"time"

	"ci-bot/internal/ci"
)

func (t *tx) audit(subject ci.Subject, entries []ci.Entry) error {
	// The time is in microseconds, because two saves of one subject can fall in the same millisecond.
	now := time.Now().UnixMicro()
	for i, entry := range entries {
		notableIn := ""
		if entry.Exception() {
			notableIn = subject.Repository
		}
		if err := t.exec(`INSERT INTO audit (subject, recorded_at, serial, lasting, notable_in, data) VALUES ($1, $2, $3, $4, $5, $6)`,
			subject.String(), now, i, entry.Lasting(), notableIn, document{entry}); err != nil {
			return err
		}
	}
	return nil
}

// Audit calls each with the audit record of a subject or, for "", of all, in
// the order in which it was written.
func (s *Store) Audit(ctx context.Context, subject string, each func(subject string, entry ci.Entry) error) error {
	// This runs outside a transaction, which would time out if the caller's output is read slowly.
	rows, err := s.reader.QueryContext(ctx, `SELECT subject, data FROM audit WHERE $1 = '' OR subject = $1 ORDER BY recorded_at, serial`, storable(subject))
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
		var key string
		var entry ci.Entry
		if err := rows.Scan(&key, document{&entry}); err != nil {
			return err
		}
		if err := each(key, entry); err != nil {
			return err
		}
	}
	return rows.Err()
}

// Exception is an override, or a merge around the gate.
type Exception struct {
	Subject ci.Subject
	ci.Entry
}

// Exceptions reads a page of a repository's exceptions, the latest first.
func (s *Store) Exceptions(ctx context.Context, repository string, page Page) (exceptions []*Exception, total int, err error) {
	const from = ` FROM audit WHERE notable_in = $1 AND notable_in <> ''`
	err = s.read(ctx, func(t *tx) error {
		if err := t.row(`SELECT count(*)`+from, repository).Scan(&total); err != nil {
			return err
		}
		exceptions, err = list(t, func(n *Exception) []any { return []any{subjectKey{&n.Subject}, document{&n.Entry}} },
			`SELECT subject, data`+from+` ORDER BY recorded_at DESC, serial DESC LIMIT $2 OFFSET $3`, repository, page.Size, page.Skip)
		return err
	})
	return exceptions, total, err
}
