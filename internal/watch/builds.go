// Package watch finds what changed in Jenkins, and what webhooks missed on
// GitHub. It stores comments and gives the controller hints, so what it reports
// late or twice does no harm. Its one write is to stop a run's second build, which
// no run follows.
package watch

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"strings"
	"time"

	"ci-bot/internal/ci"
	"ci-bot/internal/matrix"
	"ci-bot/internal/store"
)

const (
	// tick is how often Jenkins is asked what it is doing.
	tick = time.Second
	// blindFor is how often every run is hinted at while that fails: the listing
	// can time out on a Jenkins that still answers for single builds.
	blindFor = 15 * time.Second
)

// Builds watches Jenkins: two requests a tick, however many builds there are,
// and none while there is neither a run nor a multibranch project to watch.
type Builds struct {
	Projects matrix.Projects
	Store    interface {
		Watched(ctx context.Context) ([]*store.Watched, error)
		Admissions(ctx context.Context) ([]store.Admission, error)
		AddHints(ctx context.Context, subject ci.Subject, hints ...ci.Hint) error
	}
	Jenkins interface {
		UnderWay(ctx context.Context, detail bool) ([]ci.Build, error)
		Stop(ctx context.Context, b ci.Build, signal ci.Signal) error
	}
	Log *slog.Logger
	Now func() time.Time

	lastSight time.Time
	owners    map[string]owner
	sighted   map[place]bool
}

// place is where a build is: in the queue, or on an executor. With neither id
// nor number, it stands for any of the job's that no person started.
type place struct {
	job     string
	queueID int64
	number  int
}

func placeOf(job string, queueID int64, number int) place {
	if number != 0 {
		queueID = 0
	}
	return place{strings.ToLower(job), queueID, number}
}

// Tick is the handler of the Watch row.
func (w *Builds) Tick(ctx context.Context, _ store.Lease) (again time.Time, err error) {
	again = w.Now().Add(tick)
	if w.owners == nil {
		w.owners = owners(w.Projects)
	}
	if err := w.admit(ctx); err != nil {
		return again, err
	}
	runs, err := w.Store.Watched(ctx)
	if err != nil || len(runs)+len(w.owners) == 0 {
		return again, err
	}
	activity, ok := w.look(ctx, runs)
	if !ok {
		return again, nil // the tick keeps its pace, so that the end of an outage is seen at once
	}
	w.stopTwins(ctx, runs, activity)
	return again, errors.Join(w.hintMoved(ctx, runs, activity), w.sight(ctx, runs, activity))
}

// look reads what Jenkins is doing. After failing for long enough it reports
// nothing as going on, which has every run looked at.
func (w *Builds) look(ctx context.Context, runs []*store.Watched) (activity []ci.Build, ok bool) {
	detail := len(w.owners) > 0 || slices.ContainsFunc(runs, func(r *store.Watched) bool { return r.Run != nil && (r.Run.Guards() || r.Run.Unaccounted > 0) })
	activity, err := w.Jenkins.UnderWay(ctx, detail)
	if err != nil {
		if ctx.Err() != nil || w.Now().Sub(w.lastSight) < blindFor {
			return nil, false
		}
		w.Log.Warn("cannot watch Jenkins, so each build is looked at by itself", "error", err)
	}
	w.lastSight = w.Now()
	return activity, true
}

// hintMoved hints at each run that is not where it was.
func (w *Builds) hintMoved(ctx context.Context, runs []*store.Watched, activity []ci.Build) error {
	present := make(map[place]*ci.Build, len(activity))
	for i := range activity {
		b := &activity[i]
		if present[placeOf(b.Job, b.QueueID, b.Number)] = b; !b.Others && !b.Replay {
			present[placeOf(b.Job, 0, 0)] = b
		}
	}
	var order []ci.Subject
	hints := map[ci.Subject][]ci.Hint{}
	for _, r := range runs {
		if moved(r, present) {
			if hints[r.Subject] == nil {
				order = append(order, r.Subject)
			}
			hints[r.Subject] = append(hints[r.Subject], ci.Hint(r.ID))
		}
	}
	var failures []error
	for _, subject := range order {
		failures = append(failures, w.hint(ctx, subject, hints[subject]...))
	}
	return errors.Join(failures...)
}

func moved(watched *store.Watched, present map[place]*ci.Build) bool {
	r := watched.Run
	if r == nil {
		return present[placeOf(watched.Job, 0, watched.Build)] == nil
	}
	b := present[placeOf(r.Job, r.QueueID, r.Number)]
	// Parameters tell a run's item from another that got its queue id after a crash.
	gone := r.InJenkins() && (b == nil || r.Number == 0 && !b.Carries(r.Parameters))
	return gone || r.Guards() && b != nil
}

// admit tells the runs whose turn has come for a job with maxConcurrent.
func (w *Builds) admit(ctx context.Context) error {
	admitted, err := w.Store.Admissions(ctx)
	for i := 0; err == nil && i < len(admitted); i++ {
		err = w.hint(ctx, admitted[i].Subject, ci.Hint(admitted[i].Run))
	}
	return err
}

func (w *Builds) hint(ctx context.Context, subject ci.Subject, hints ...ci.Hint) error {
	if w.Projects[subject.Repository] == nil {
		return nil
	}
	return w.Store.AddHints(ctx, subject, hints...)
}
