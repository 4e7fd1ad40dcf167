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

// plainBuild spares the watcher, which reads thousands of runs each second, the records of nearly all.
func plainBuild(r *ci.Run) int {
	if r.Phase != ci.Building || r.Unaccounted > 0 {
		return 0
	}
	return r.Number
}

// Watched is a run that the watcher must know of.
type Watched struct {
	Subject ci.Subject
	ID, Job string
	Build   int     // the number of its build, if there is no more to know
	Run     *ci.Run // if there is
}

// Watched lists the runs that are queued or building, those that may yet get a
// second build, and those whose job must have none.
func (s *Store) Watched(ctx context.Context) (runs []*Watched, err error) {
	err = s.read(ctx, func(t *tx) error {
		runs, err = list(t, func(w *Watched) []any {
			return []any{subjectKey{&w.Subject}, &w.ID, &w.Job, &w.Build, document{&w.Run}}
		},
			`SELECT subject, id, job, build, CASE WHEN build = 0 THEN data END FROM runs WHERE watch_until > NOW`)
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
