package controller

import (
	"context"
	"log/slog"

	"ci-bot/internal/build"
	"ci-bot/internal/call"
	"ci-bot/internal/ci"
)

// logChanges writes a line for each entry of the audit record and each run that moved.
func (t *turn) logChanges(before, after ci.State) {
	for _, e := range after.Audit {
		t.log.Info("audit", "kind", e.Kind, "who", e.Who, "comment", e.Comment, "commit", build.Short(e.Commit), "refusal", e.Refusal, "rule", e.Rule)
	}

	for old, r := range ci.Changes(before, after) {
		log := func(message string, args ...any) {
			t.log.Info(message, append([]any{"variant", r.Variant, "commit", build.Short(r.SHA), "run", r.ID}, args...)...)
		}
		if r.Outcome != old.Outcome {
			log("run ended", "outcome", r.Outcome, "reason", r.Reason)
		} else if r.Phase != old.Phase && r.InJenkins() {
			log("run "+string(r.Phase), "job", r.Job, "queueId", r.QueueID, "build", r.Number)
		}
	}
}

func (t *turn) logFailure(ctx context.Context, request call.Request, err error) {
	if err == nil || ctx.Err() != nil {
		return
	}
	// A job that awaits a scan, or a queue item that has expired, is normal, and needs no warning.
	level := slog.LevelWarn
	if _, ofSubject := request.(ci.ReadFacts); call.Is(err, call.Missing) && !ofSubject {
		level = slog.LevelDebug
	}
	t.log.Log(ctx, level, "a call failed", "error", err)
}
