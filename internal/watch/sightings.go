package watch

import (
	"context"
	"errors"
	"path"
	"strconv"
	"strings"

	"ci-bot/internal/ci"
	"ci-bot/internal/matrix"
	"ci-bot/internal/store"
)

// owner is the variant that a multibranch project builds.
type owner struct{ repository, variant string }

// owners finds them by the project's name in lower case.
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

// sight tells, once each, of the builds in pull requests' own jobs that no run
// follows, as soon as they show their commit.
func (w *Builds) sight(ctx context.Context, runs []*store.Watched, activity []ci.Build) error {
	if len(w.owners) == 0 {
		return nil
	}
	followed, sighted := map[place]bool{}, map[place]bool{}
	for _, watched := range runs {
		number := watched.Build
		if watched.Run != nil {
			number = watched.Run.Number
		}
		followed[placeOf(watched.Job, 0, number)] = true
	}
	var failures []error
	for _, b := range activity {
		at := placeOf(b.Job, 0, b.Number)
		of, known := w.owners[path.Dir(at.job)]
		number, err := strconv.Atoi(strings.TrimPrefix(path.Base(b.Job), "PR-"))
		if !known || err != nil || !strings.HasPrefix(path.Base(b.Job), "PR-") || b.Revision == "" || b.Replay {
			continue
		}
		if !w.sighted[at] && !sighted[at] && !followed[at] {
			err = w.Store.AddHints(ctx, ci.PR(of.repository, number), ci.HintSighted(of.variant))
		}
		sighted[at], failures = err == nil, append(failures, err)
	}
	w.sighted = sighted
	return errors.Join(failures...)
}
