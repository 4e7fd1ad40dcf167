// Package watch finds what changed in Jenkins, and what webhooks missed on
// GitHub. It stores comments and gives the controller hints, so what it reports
// late or twice does no harm. Its one write is to stop a run's second build, which
// no run follows.
package watch

import (
	"context"
	"errors"
	"log/slog"
	"strings"
	"time"

	"ci-bot/internal/ci"
	"ci-bot/internal/config"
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
		Activity(ctx context.Context, detail bool) ([]ci.Build, error)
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

// Tick is the handler of the Watch row. It hints at each run that is not where it was.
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
	doubted, guarding := map[string]*ci.Run{}, len(w.owners) > 0
	for _, watched := range runs {
		guarding = guarding || watched.Run.Guards()
		if watched.Run.Unaccounted > 0 {
			doubted[watched.Run.ID] = &watched.Run
		}
	}
	activity, err := w.Jenkins.Activity(ctx, len(doubted) > 0 || guarding)
	if err != nil {
		// The tick keeps its pace, so that the end of an outage is seen at once.
		if ctx.Err() != nil || w.Now().Sub(w.lastSight) < blindFor {
			return again, nil
		}
		w.Log.Warn("cannot watch Jenkins, so each build is looked at by itself", "error", err)
	}
	w.lastSight = w.Now()
	present := map[place]ci.Build{}
	for _, b := range activity {
		present[placeOf(b.Job, b.QueueID, b.Number)] = b
		if !b.Others && !b.Replay {
			present[placeOf(b.Job, 0, 0)] = b
		}
		if r := doubted[b.Parameters[config.ParamRun]]; r != nil && r.Disowns(b) {
			w.stopTwin(ctx, r, b)
		}
	}
	return again, errors.Join(w.hint(ctx, runs, present), w.sight(ctx, runs, activity))
}

func (w *Builds) hint(ctx context.Context, runs []*store.Watched, present map[place]ci.Build) error {
	var order []string
	moved := map[string][]ci.Hint{}
	for _, watched := range runs {
		r := &watched.Run
		// Parameters tell a run's item from another that got its queue id after a crash.
		b, there := present[placeOf(r.Job, r.QueueID, r.Number)]
		gone := r.InJenkins() && (!there || r.Number == 0 && !b.Carries(r.Parameters))
		if intruded := r.Guards() && there; !gone && !intruded {
			continue
		}
		if moved[watched.Subject] == nil {
			order = append(order, watched.Subject)
		}
		moved[watched.Subject] = append(moved[watched.Subject], ci.Hint(r.ID))
	}
	var failures []error
	for _, key := range order {
		subject, err := ci.ParseSubject(key)
		if err == nil && w.Projects[subject.Repository] != nil {
			err = w.Store.AddHints(ctx, subject, moved[key]...)
		}
		failures = append(failures, err)
	}
	return errors.Join(failures...)
}

// stopTwin stops a run's second build. If that fails, the next tick finds it again.
func (w *Builds) stopTwin(ctx context.Context, r *ci.Run, b ci.Build) {
	var signal ci.Signal
	if b.Number != 0 {
		signal = ci.Interrupt
	}
	err := w.Jenkins.Stop(ctx, b, signal)
	w.Log.Warn("stopping a late second build of a run", "run", r.ID, "job", b.Job, "queueId", b.QueueID, "build", b.Number, "error", err)
}
