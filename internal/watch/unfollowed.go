package watch

import (
	"context"
	"errors"
	"path"
	"strconv"
	"strings"

	"ci-bot/internal/build"
	"ci-bot/internal/ci"
	"ci-bot/internal/matrix"
	"ci-bot/internal/store"
)

// owner is the variant that a multibranch project builds.
type owner struct{ repository, variant string }

// owners maps the lower-case name of each multibranch project to its variant.
func owners(projects matrix.Projects) map[string]owner {
	all := map[string]owner{}
	for repository, p := range projects {
		for _, v := range p.Variants {
			if v.Multibranch() && !v.PathNeedsCommit() {
				all[strings.ToLower(path.Dir(v.Path(matrix.Unfilled)))] = owner{repository, v.Name}
			}
		}
	}
	return all
}

// hintUnfollowed gives one hint for each build in a pull request's multibranch job that no run follows, as soon as the
// build shows its commit.
func (w *Builds) hintUnfollowed(ctx context.Context, runs []*store.Watched, activity []build.Snapshot) error {
	if len(w.owners) == 0 {
		return nil
	}
	followed, reported := map[location]bool{}, map[location]bool{}
	for _, watched := range runs {
		number := watched.Build
		if watched.Run != nil {
			number = watched.Run.Number
		}
		followed[locationOf(watched.Job, 0, number)] = true
	}
	var failures []error
	for _, b := range activity {
		at := locationOf(b.Job, 0, b.Number)
		of, known := w.owners[path.Dir(at.job)]
		number, err := strconv.Atoi(strings.TrimPrefix(path.Base(b.Job), "PR-"))
		if !known || err != nil || !strings.HasPrefix(path.Base(b.Job), "PR-") || b.Revision == "" || b.Replay {
			continue
		}
		if !w.reported[at] && !reported[at] && !followed[at] {
			err = w.Store.AddHints(ctx, ci.PR(of.repository, number), ci.HintUnfollowed(of.variant))
		}
		reported[at], failures = err == nil, append(failures, err)
	}
	w.reported = reported
	return errors.Join(failures...)
}
