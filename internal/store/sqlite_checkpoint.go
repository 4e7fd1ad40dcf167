package store

import (
	"context"
	"time"
)

// checkpointEvery is how often SQLite's log is copied into the database while there are writes.
const checkpointEvery = 200 * time.Millisecond

// checkpoint copies the log on a connection of its own, until ctx is done. SQLite
// would do that within some commit, which might be a command's and would take tens
// of milliseconds. It still does if this falls behind or fails. A write is durable
// once it is in the log, so none depends on this.
func (e *sqliteEngine) checkpoint(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-e.writer.committed:
		}
		rest(ctx, checkpointEvery)
		_, _ = e.db.ExecContext(ctx, "PRAGMA wal_checkpoint(PASSIVE)")
	}
}
