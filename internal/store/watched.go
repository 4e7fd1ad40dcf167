package store

import (
	"context"
	"database/sql"
	"math"
	"slices"
	"time"

	"ci-bot/internal/build"
	"ci-bot/internal/ci"
)

// duplicateWatchTime is how long the watcher looks for a late second build after a request for a build got no answer.
const duplicateWatchTime = time.Hour

// watchIndefinitely is the watch_until of a run that has a build under way, or whose job must not build its commit.
const watchIndefinitely int64 = math.MaxInt64

func watchUntil(r *ci.Run) sql.NullInt64 {
	if r.InJenkins() || r.ForbidsBuilds() {
		return sql.NullInt64{Int64: watchIndefinitely, Valid: true}
	}
	return sql.NullInt64{Int64: r.SentAt.Add(duplicateWatchTime).UnixMilli(), Valid: r.LostRequests > 0 && r.HasOwnID()}
}

// routineBuildNumber returns the number of a run's build if it is simply running, and otherwise 0. The watcher reads
// thousands of runs each second, and need not decode the JSON of those that have this number.
func routineBuildNumber(r *ci.Run) int {
	if r.Phase != build.Building || r.LostRequests > 0 || r.Outcome != "" || r.Delay.Why != "" {
		return 0
	}
	return r.Number
}

// Watched is a run that the watcher must know of.
type Watched struct {
	Subject ci.Subject
	ID, Job string
	Build   int     // the number of its build, if that is simply running
	Run     *ci.Run // the whole run, if Build is 0
}

// Watched lists the runs that are queued or building, those that may yet get a
// second build, and those whose job must have none.
func (s *Store) Watched(ctx context.Context) ([]*Watched, error) {
	return readValue(ctx, s, func(t *tx) ([]*Watched, error) {
		return list(t, func(w *Watched) []any {
			return []any{subjectKey{&w.Subject}, &w.ID, &w.Job, &w.Build, document{&w.Run}}
		},
			`SELECT subject, id, job, build, CASE WHEN build = 0 THEN data END FROM runs WHERE watch_until > `+t.now)
	})
}

// Wanted reports whether another run counts on the same build as b. Jenkins merges equal
// requests, so two pull requests with one head can share it.
func (s *Store) Wanted(ctx context.Context, b *build.Build) (bool, error) {
	others, err := readValue(ctx, s, func(t *tx) ([]*build.Build, error) {
		return list(t, jsonColumn[build.Build], `SELECT data FROM runs WHERE watch_until = $1 AND job = $2`, watchIndefinitely, b.Job)
	})
	return slices.ContainsFunc(others, b.SharesWith), err
}
