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

	"ci-bot/internal/build"
	"ci-bot/internal/call"
	"ci-bot/internal/ci"
	"ci-bot/internal/matrix"
	"ci-bot/internal/store"
)

const (
	// pollInterval is how often Jenkins is asked for its queue and executors, as long as it answers quickly.
	pollInterval = time.Second
	// fallbackInterval is how often every run gets a hint while the listing fails. The listing can time out on a Jenkins
	// that still answers requests for single builds.
	fallbackInterval = 15 * time.Second
)

// The names of the Watch rows.
const (
	ListingRow = "jenkins"
	SlotsRow   = "slots"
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
		UnderWay(ctx context.Context, detail bool) (_ []build.Snapshot, took time.Duration, _ error)
		Stop(ctx context.Context, b build.Snapshot, signal build.Signal) error
	}
	Log *slog.Logger
	Now func() time.Time

	lastListedAt time.Time
	pace         pace
	owners       map[string]owner
	reported     map[location]bool
}

// location identifies a build in the queue or on an executor. With neither queueID nor number, it stands for any of
// the job's builds that no person started.
type location struct {
	job     string
	queueID int64
	number  int
}

func locationOf(job string, queueID int64, number int) location {
	if number != 0 {
		queueID = 0
	}
	return location{strings.ToLower(job), queueID, number}
}

// Tick is the handler of the Watch rows. Free slots have a row of their own, so
// that they are handed out at once however slow Jenkins's listing is.
func (w *Builds) Tick(ctx context.Context, lease store.Lease) (again time.Time, err error) {
	again = w.Now().Add(pollInterval)
	if lease.Name == SlotsRow {
		return again, w.admit(ctx)
	}
	if w.owners == nil {
		w.owners = owners(w.Projects)
	}
	runs, err := w.Store.Watched(ctx)
	if err != nil || len(runs)+len(w.owners) == 0 {
		return again, err
	}
	activity, pause, ok := w.listBuilds(ctx, runs)
	if pauseEnd := w.Now().Add(pause); pauseEnd.After(again) {
		again = pauseEnd
	}
	if !ok {
		return again, nil // no backoff, so that the end of an outage is seen at once
	}
	w.stopDuplicates(ctx, runs, activity)
	return again, errors.Join(w.hintMoved(ctx, runs, activity), w.hintUnfollowed(ctx, runs, activity))
}

// listBuilds lists the queued and running builds, and says how long to pause before the next listing. Once the listing
// has failed for fallbackInterval, it returns an empty list, so that every run gets a hint.
func (w *Builds) listBuilds(ctx context.Context, runs []*store.Watched) (activity []build.Snapshot, pause time.Duration, ok bool) {
	detail := len(w.owners) > 0 || slices.ContainsFunc(runs, func(r *store.Watched) bool { return r.Run != nil && (r.Run.ForbidsBuilds() || r.Run.LostRequests > 0) })
	activity, took, err := w.Jenkins.UnderWay(ctx, detail)
	pause = w.pace.pauseAfter(took)
	if err != nil {
		if call.Is(err, call.Denied) {
			pause = max(pause, 5*pollInterval) // a directory may lock an account that keeps failing
		}
		if ctx.Err() != nil || w.Now().Sub(w.lastListedAt) < fallbackInterval {
			return nil, pause, false
		}
		w.Log.Warn("cannot watch Jenkins, so each build is looked at by itself", "error", err)
	}
	w.lastListedAt = w.Now()
	return activity, pause, true
}

// hintMoved gives a hint to each run whose build has moved, or has begun or ceased to wait.
func (w *Builds) hintMoved(ctx context.Context, runs []*store.Watched, activity []build.Snapshot) error {
	present := make(map[location]*build.Snapshot, len(activity))
	for i := range activity {
		b := &activity[i]
		if present[locationOf(b.Job, b.QueueID, b.Number)] = b; !b.Others && !b.Replay {
			present[locationOf(b.Job, 0, 0)] = b
		}
	}
	var order []ci.Subject
	hints := map[ci.Subject][]ci.Hint{}
	for _, r := range runs {
		if hint := hintFor(r, present, w.Now()); hint != "" {
			if hints[r.Subject] == nil {
				order = append(order, r.Subject)
			}
			hints[r.Subject] = append(hints[r.Subject], hint)
		}
	}
	var failures []error
	for _, subject := range order {
		failures = append(failures, w.hint(ctx, subject, hints[subject]...))
	}
	return errors.Join(failures...)
}

// hintFor returns the hint that a listing calls for on a run, or "" if nothing has changed.
func hintFor(watched *store.Watched, present map[location]*build.Snapshot, now time.Time) ci.Hint {
	r := watched.Run
	if r == nil {
		r = &ci.Run{Build: build.Build{Phase: build.Building, Job: watched.Job, Progress: build.Progress{Number: watched.Build}}}
	}
	b := present[locationOf(r.Job, r.QueueID, r.Number)]
	// Parameters tell a run's item from another that got its queue id after a crash.
	gone := r.InJenkins() && (b == nil || r.Number == 0 && !b.Carries(r.Parameters))
	switch {
	case gone, r.ForbidsBuilds() && b != nil:
		return ci.Hint(watched.ID)
	case r.InJenkins() && r.Outcome == "" && b.Delay(now).Outdates(r.Delay):
		return ci.HintDelay(watched.ID, r.Phase, b.Delay(now))
	}
	return ""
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
