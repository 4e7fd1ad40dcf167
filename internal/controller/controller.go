// Package controller drives a subject's runs: load, decide, save, act, and
// decide again on each result.
//
// No action starts before the state that calls for it is saved. Actions run
// side by side, so a slow job holds up no other.
package controller

import (
	"context"
	"log/slog"
	"slices"
	"time"

	"ci-bot/internal/ci"
	"ci-bot/internal/matrix"
	"ci-bot/internal/store"
)

// Store is what the controller keeps in the database.
type Store interface {
	State(ctx context.Context, subject ci.Subject) (ci.State, error)
	Inbox(ctx context.Context, subject ci.Subject) (store.Inbox, error)
	Save(ctx context.Context, lease store.Lease, before, after ci.State, used []*store.Hint) error
	Board(ctx context.Context, commit store.Commit) (store.Board, error)
	Wanted(ctx context.Context, r *ci.Run) (bool, error)
	TakeSlot(ctx context.Context, subject ci.Subject, r *ci.Run) (bool, error)
	LastScan(ctx context.Context, project string) (time.Time, error)
	ClaimScan(ctx context.Context, project string, now time.Time, gap time.Duration) (bool, error)
	Scanned(ctx context.Context, project string, at time.Time) error
}

// Controller drives the subjects of its projects.
type Controller struct {
	Projects          matrix.Projects
	Since             map[string]time.Time // when each repository was first served
	Resync, Retention time.Duration
	Store             Store
	GitHub            GitHub
	Jenkins           Jenkins
	Log               *slog.Logger
	Now               func() time.Time
	// Saved, if set, is told of each decision once it is stored.
	Saved func(before, after ci.State, now time.Time)
	// NewCalls gives each turn its way to run calls: Concurrent, outside a simulation.
	NewCalls func() Calls
}

// glance is how often a turn that waits for a slow call looks for new input.
const glance = 250 * time.Millisecond

// Drive is the handler of a Drive row. It returns once no call is under way.
func (c *Controller) Drive(ctx context.Context, lease store.Lease) (again time.Time, err error) {
	subject, err := ci.ParseSubject(lease.Name)
	if err != nil {
		return again, err
	}
	project := c.Projects[subject.Repository]
	if project == nil {
		return c.Now().Add(store.Elsewhere), nil
	}
	t := &turn{Controller: c, lease: lease, project: project, calls: c.NewCalls(), log: c.Log.With("subject", lease.Name)}
	t.observed = ci.Observed{Login: c.GitHub.KnownLogin(), Since: c.Since[subject.Repository], Resync: c.Resync, Retention: c.Retention}
	if t.state, err = c.Store.State(ctx, subject); err != nil {
		return again, err
	}
	return t.run(ctx)
}

// turn is one worker's time with a subject.
type turn struct {
	*Controller
	lease    store.Lease
	project  *matrix.Project
	calls    Calls
	log      *slog.Logger
	state    ci.State
	observed ci.Observed
	hints    []*store.Hint // taken in, and not yet deleted
}

func (t *turn) run(ctx context.Context) (again time.Time, err error) {
	if err := t.takeInput(ctx); err != nil {
		return again, err
	}
	for glanced := t.Now(); ; {
		if again, err = t.step(ctx); err != nil || !t.observed.Busy() {
			return again, err
		}
		if t.Now().Sub(glanced) >= glance && !t.observed.AsksGitHub() {
			if err := t.takeInput(ctx); err != nil {
				return again, err
			}
			glanced = t.Now()
			continue
		}
		for _, result := range t.calls.Wait(ctx, glance) {
			t.observed.Record(result)
		}
		if err := ctx.Err(); err != nil {
			return again, err
		}
	}
}

func (t *turn) takeInput(ctx context.Context) error {
	inbox, err := t.Store.Inbox(ctx, t.state.Subject)
	if err != nil {
		return err
	}
	newComments := slices.ContainsFunc(inbox.Comments, func(c *ci.Comment) bool {
		return !slices.ContainsFunc(t.state.Comments, func(known *ci.Comment) bool { return known.ID == c.ID })
	})
	hints := make([]ci.Hint, len(inbox.Hints))
	for i, hint := range inbox.Hints {
		hints[i] = hint.Hint
	}
	t.state.Comments, t.hints = inbox.Comments, inbox.Hints
	t.observed.Receive(hints, newComments)
	t.observed.Take(inbox.Reports)
	return nil
}

// step decides, saves, and only then sets the actions going.
func (t *turn) step(ctx context.Context) (again time.Time, err error) {
	now := t.Now()
	decision := ci.Decide(t.project, t.state, &t.observed, now)
	if err := t.Store.Save(ctx, t.lease, t.state, decision.State, t.hints); err != nil {
		return again, err
	}
	t.observed.Begin(decision.Actions)
	for _, action := range decision.Actions {
		t.calls.Go(func() ci.Result {
			result := t.perform(ctx, t.project, decision.State.Subject, action, now)
			result.Action, result.AskedAt = action, now
			t.logFailure(ctx, result)
			return result
		})
	}
	if t.logChanges(t.state, decision.State); t.Saved != nil {
		t.Saved(t.state, decision.State, now)
	}
	t.state, t.hints = decision.State, nil
	return decision.Wake, nil
}
