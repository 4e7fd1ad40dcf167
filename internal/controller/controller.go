// Package controller drives a subject's runs: load, decide, save, act, and
// decide again on each result.
//
// No request is sent before the state that calls for it is saved. Requests run
// side by side, so a slow job holds up no other.
package controller

import (
	"context"
	"log/slog"
	"slices"
	"time"

	"ci-bot/internal/build"
	"ci-bot/internal/call"
	"ci-bot/internal/ci"
	"ci-bot/internal/matrix"
	"ci-bot/internal/store"
	"ci-bot/internal/throttle"
)

// Store is what the controller keeps in the database.
type Store interface {
	BreakageStore
	State(ctx context.Context, subject ci.Subject) (ci.State, error)
	Cursor(ctx context.Context, repository string) (store.Cursor, error)
	Inbox(ctx context.Context, subject ci.Subject) (store.Inbox, error)
	AddComment(ctx context.Context, subject ci.Subject, c *ci.Comment) (bool, error)
	Save(ctx context.Context, lease store.Lease, before, after ci.State, used []*store.Hint) error
	CommitStatuses(ctx context.Context, commit store.Commit) (store.CommitStatuses, error)
	Wanted(ctx context.Context, b *build.Build) (bool, error)
	TakeSlot(ctx context.Context, subject ci.Subject, r *ci.Run) (bool, error)
	Pauses(ctx context.Context, repository string) (ci.Pauses, error)
	FailedPulls(ctx context.Context, repository string, since time.Time) ([]ci.FailedPull, error)
	LastScan(ctx context.Context, project string) (time.Time, error)
	ClaimScan(ctx context.Context, project string, now time.Time, gap time.Duration) (bool, error)
	Scanned(ctx context.Context, project string, at time.Time) error
}

// Controller drives the subjects of its projects.
type Controller struct {
	Projects          matrix.Projects
	Since             map[string]time.Time // when each repository was first served
	Resync, Retention time.Duration
	// ResendAfter is how long a request for a build that was cut off may still take effect.
	ResendAfter time.Duration
	Store       Store
	GitHub      GitHub
	Jenkins     Jenkins
	Log         *slog.Logger
	Now         func() time.Time
	// Saved, if set, is told of each decision once it is stored.
	Saved func(before, after ci.State, now time.Time)
	// NewCalls gives each turn its way to run calls: Concurrent, outside a simulation.
	NewCalls func() Calls

	unknown store.UnknownProjects
}

// inputInterval is how often a turn that waits for a slow call looks for new input.
const inputInterval = 250 * time.Millisecond

// Drive is the handler of a Drive row. It returns once no call is under way.
func (c *Controller) Drive(ctx context.Context, lease store.Lease) (again time.Time, err error) {
	subject, err := ci.ParseSubject(lease.Name)
	if err != nil {
		return again, err
	}
	project := c.Projects[subject.Repository]
	if project == nil {
		return c.unknown.RetryAt(subject.Repository, c.Now()), nil
	}
	t := &turn{Controller: c, lease: lease, project: project, calls: c.NewCalls(), starts: map[string]chan struct{}{}, log: c.Log.With("subject", lease.Name)}
	t.observed = ci.Observed{Login: c.GitHub.KnownLogin(), Since: c.Since[subject.Repository], Resync: c.Resync, Retention: c.Retention,
		ResendAfter: c.ResendAfter}
	if t.state, err = c.Store.State(ctx, subject); err != nil {
		return again, err
	}
	return t.run(ctx)
}

// turn is the work on one subject under one lease.
type turn struct {
	*Controller
	lease    store.Lease
	project  *matrix.Project
	calls    Calls
	log      *slog.Logger
	state    ci.State
	observed ci.Observed
	hints    []*store.Hint // read from the inbox, and to be deleted by the next save
	// starts holds a channel for each run whose build was requested. Closing it withdraws the request, if that still waits
	// in the throttle.
	starts map[string]chan struct{}
}

func (t *turn) run(ctx context.Context) (again time.Time, err error) {
	if err := t.readInbox(ctx); err != nil {
		return again, err
	}
	for inputReadAt := t.Now(); ; {
		if again, err = t.step(ctx); err != nil || !t.observed.Busy() {
			return again, err
		}
		if t.Now().Sub(inputReadAt) >= inputInterval && !t.observed.AsksGitHub() {
			if err := t.readInbox(ctx); err != nil {
				return again, err
			}
			inputReadAt = t.Now()
			continue
		}
		for _, result := range t.calls.Wait(ctx, inputInterval) {
			t.observed.Record(result)
		}
		if err := ctx.Err(); err != nil {
			return again, err
		}
	}
}

func (t *turn) readInbox(ctx context.Context) error {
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
	t.observed.Pauses = inbox.Pauses
	return nil
}

// step decides, saves the new state, and only then starts the requests.
func (t *turn) step(ctx context.Context) (again time.Time, err error) {
	now := t.Now()
	decision := ci.Decide(t.project, t.state, &t.observed, now)
	if err := t.Store.Save(ctx, t.lease, t.state, decision.State, t.hints); err != nil {
		return again, err
	}
	if len(decision.State.Directives) > 0 { // the next decision must not go by the pauses from before this one
		if t.observed.Pauses, err = t.Store.Pauses(ctx, t.state.Subject.Repository); err != nil {
			return again, err
		}
	}
	t.observed.Begin(decision.Requests)
	for _, r := range decision.State.Runs {
		if withdraw := t.starts[r.ID]; withdraw != nil && (r.Outcome != "" || t.observed.Pauses.Of(r.Variant).Paused) {
			close(withdraw)
			delete(t.starts, r.ID)
		}
	}
	for _, request := range decision.Requests {
		ctx := ctx
		if start, ok := request.(build.Start); ok {
			t.starts[start.Build.ID] = make(chan struct{})
			ctx = throttle.Unless(ctx, t.starts[start.Build.ID])
		}
		t.calls.Go(func() call.Completed {
			var value any
			err := t.checkNotPaused(ctx, decision.State, request)
			if err == nil {
				value, err = t.perform(ctx, t.project, decision.State.Subject, request, now)
			}
			t.logFailure(ctx, request, err)
			return call.Completed{Request: request, Result: call.Result[any]{Value: value, Err: err, AskedAt: now}, EndedAt: t.Now()}
		})
	}
	if t.logChanges(t.state, decision.State); t.Saved != nil {
		t.Saved(t.state, decision.State, now)
	}
	t.state, t.hints = decision.State, nil
	return decision.Wake, nil
}
