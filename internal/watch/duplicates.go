package watch

import (
	"context"

	"ci-bot/internal/build"
	"ci-bot/internal/ci"
	"ci-bot/internal/config"
	"ci-bot/internal/store"
)

// stopDuplicates stops a second build of a run, which comes from a request that ci-bot had taken for lost. If stopping
// fails, the next tick finds the build again.
func (w *Builds) stopDuplicates(ctx context.Context, runs []*store.Watched, activity []build.Snapshot) {
	withLostRequest := map[string]*ci.Run{}
	for _, watched := range runs {
		if watched.Run != nil && watched.Run.LostRequests > 0 {
			withLostRequest[watched.ID] = watched.Run
		}
	}
	for _, b := range activity {
		r := withLostRequest[b.Parameters[config.ParamRun]]
		if r == nil || !r.IsTwin(b) {
			continue
		}
		var signal build.Signal
		if b.Number != 0 {
			signal = build.Interrupt
		}
		err := w.Jenkins.Stop(ctx, b, signal)
		w.Log.Warn("stopping a late second build of a run", "run", r.ID, "job", b.Job, "queueId", b.QueueID, "build", b.Number, "error", err)
	}
}
