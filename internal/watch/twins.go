package watch

import (
	"context"

	"ci-bot/internal/ci"
	"ci-bot/internal/config"
	"ci-bot/internal/store"
)

// stopTwins stops each run's second build. If that fails, the next tick finds it again.
func (w *Builds) stopTwins(ctx context.Context, runs []*store.Watched, activity []ci.Build) {
	doubted := map[string]*ci.Run{}
	for _, watched := range runs {
		if watched.Run != nil && watched.Run.Unaccounted > 0 {
			doubted[watched.ID] = watched.Run
		}
	}
	for _, b := range activity {
		r := doubted[b.Parameters[config.ParamRun]]
		if r == nil || !r.Disowns(b) {
			continue
		}
		var signal ci.Signal
		if b.Number != 0 {
			signal = ci.Interrupt
		}
		err := w.Jenkins.Stop(ctx, b, signal)
		w.Log.Warn("stopping a late second build of a run", "run", r.ID, "job", b.Job, "queueId", b.QueueID, "build", b.Number, "error", err)
	}
}
