package controller

import (
	"context"
	"slices"

	"ci-bot/internal/build"
	"ci-bot/internal/call"
	"ci-bot/internal/ci"
)

var errPaused = &call.Failure{Cause: call.NotDone, Reason: "An admin has paused this build"}

// checkNotPaused fails for a request that can start a build, if a pause has been stored since the rules last read the
// pauses.
func (c *Controller) checkNotPaused(ctx context.Context, state ci.State, request call.Request) error {
	var id string
	switch r := request.(type) {
	case build.Start:
		id = r.Build.ID
	case build.ScanProject:
		id = r.Build.ID
	default:
		return nil
	}
	pauses, err := c.Store.Pauses(ctx, state.Subject.Repository)
	if err != nil {
		return &call.Failure{Cause: call.NotDone, Reason: "ci-bot cannot read its database"}
	}
	if slices.ContainsFunc(state.Runs, func(r *ci.Run) bool { return r.ID == id && pauses.Of(r.Variant).Paused }) {
		return errPaused
	}
	return nil
}
