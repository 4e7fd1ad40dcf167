package store

import (
	"context"
	"time"

	"ci-bot/internal/ci"
)

func (t *tx) audit(subject string, entries []ci.Entry) error {
	// In microseconds, as two saves of one subject can share a millisecond.
	now := time.Now().UnixMicro()
	for i, entry := range entries {
		if err := t.do(`INSERT INTO audit (subject, recorded_at, serial, lasting, data) VALUES ($1, $2, $3, $4, $5)`,
			subject, now, i, entry.Lasting(), document{entry}); err != nil {
			return err
		}
	}
	return nil
}

// Audit calls each with the audit record of a subject or, for "", of all, in
// the order in which it was written.
func (s *Store) Audit(ctx context.Context, subject string, each func(subject string, entry ci.Entry) error) error {
	// Not in a transaction, whose timeout a slow reader of the output would meet.
	rows, err := s.reader.QueryContext(ctx, `SELECT subject, data FROM audit WHERE $1 = '' OR subject = $1 ORDER BY recorded_at, serial`, subject)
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
