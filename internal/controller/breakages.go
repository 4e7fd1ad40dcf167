package controller

import (
	"context"
	"time"

	"ci-bot/internal/ci"
)

// BreakageStore is the part of the Store that the rules on breakages ask for.
type BreakageStore interface {
	Passes(ctx context.Context, head ci.Subject, variant string, around time.Time) ([]ci.BranchBuild, error)
	Evidence(ctx context.Context, subject ci.Subject, r *ci.Run) (ci.Evidence, error)
	Breakages(ctx context.Context, repository, branch string) ([]*ci.Breakage, error)
	ClaimBreakage(ctx context.Context, head ci.Subject, b ci.Breakage) (ci.Breakage, error)
	RecordBreakage(ctx context.Context, head ci.Subject, b ci.Breakage) error
	TakeTicket(ctx context.Context, repository string, ticket ci.TakeTicket, now time.Time) (ci.TicketDelay, error)
}
