package store

import (
	"context"
	"database/sql"
	"math"
	"slices"
	"time"

	"ci-bot/internal/ci"
)

// twinsFor is how long after a request went unaccounted for the watcher looks
// out for a late build of it.
const twinsFor = time.Hour

// untilFurtherNotice is the watch_until of a run that has a build under way, or guards its job.
const untilFurtherNotice int64 = math.MaxInt64

func watchUntil(r *ci.Run) sql.NullInt64 {
	if r.InJenkins() || r.Guards() {
		return sql.NullInt64{Int64: untilFurtherNotice, Valid: true}
	}
	return sql.NullInt64{Int64: r.SentAt.Add(twinsFor).UnixMilli(), Valid: r.Unaccounted > 0 && r.Unique()}
}

// Watched is a run that the watcher must know of.
type Watched struct {
	Subject string
	Run     ci.Run
}

func watched(w *Watched) []any { return []any{&w.Subject, document{&w.Run}} }

// Watched lists the runs that are queued or building, those that may yet get a
// second build, and those whose job must have none.
func (s *Store) Watched(ctx context.Context) (runs []*Watched, err error) {
	err = s.read(ctx, func(t *tx) error {
		runs, err = list(t, watched, `SELECT subject, data FROM runs WHERE watch_until > NOW`)
		return err
	})
	return runs, err
}

// Wanted reports whether another run counts on r's build. Jenkins merges equal
// requests, so two pull requests with one head can share it.
func (s *Store) Wanted(ctx context.Context, r *ci.Run) (wanted bool, err error) {
	err = s.read(ctx, func(t *tx) error {
		others, err := list(t, whole[ci.Run], `SELECT data FROM runs WHERE watch_until = $1 AND job = $2`, untilFurtherNotice, r.Job)
		wanted = slices.ContainsFunc(others, r.SharesWith)
		return err
	})
	return wanted, err
}
