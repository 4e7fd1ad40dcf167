package store

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"runtime/debug"
	"sync"
	"time"

	"ci-bot/internal/call"
)

const (
	// stopGrace is how long work under way may go on after a request to stop.
	// What is cut off then is taken up at the next start, as after a crash.
	stopGrace       = 3 * time.Second
	claimRetryDelay = 500 * time.Millisecond
)

// debounce is how long a kind waits after a wake-up before it claims work. The several saves of one command are then
// published together, and only after its builds have been requested.
var debounce = map[Kind]time.Duration{Statuses: 25 * time.Millisecond, Posts: 50 * time.Millisecond}

func sleep(ctx context.Context, length time.Duration) {
	select {
	case <-time.After(length):
	case <-ctx.Done():
	}
}

// Handler does a row's work, and says when it is due again; a zero time means
// only when woken. After an error the row backs off.
type Handler func(ctx context.Context, lease Lease) (again time.Time, err error)

// Work runs handle on due rows of one kind, at most workers at once, until ctx
// is done and those under way have ended.
func (s *Store) Work(ctx context.Context, kind Kind, workers int, log *slog.Logger, handle Handler) {
	working, cutOff := context.WithCancel(context.WithoutCancel(ctx))
	defer cutOff()
	var running sync.WaitGroup
	slots := make(chan struct{}, workers)
	for {
		select {
		case slots <- struct{}{}:
		case <-ctx.Done():
		}
		lease, ok := s.claimNext(ctx, kind, log)
		if !ok {
			break
		}
		running.Go(func() {
			defer func() { <-slots }()
			s.runLeased(working, lease, log.With("work", kind, "name", lease.Name), handle)
		})
	}
	defer time.AfterFunc(stopGrace, cutOff).Stop()
	running.Wait()
}

// claimNext waits for a due row and leases it. It reports false once ctx is done.
func (s *Store) claimNext(ctx context.Context, kind Kind, log *slog.Logger) (Lease, bool) {
	for ctx.Err() == nil {
		wait, err := s.untilDue(ctx, kind)
		if err == nil && wait <= 0 {
			var lease Lease
			var ok bool
			// The claim ignores cancellation: if it were cut off as it commits, the row would stay leased.
			if lease, ok, err = s.Claim(context.WithoutCancel(ctx), kind); ok {
				return lease, true
			}
			wait = 20 * time.Millisecond // Another replica is claiming the row.
		}
		if err != nil && ctx.Err() == nil {
			log.Warn("cannot claim work", "work", kind, "error", err)
			wait = claimRetryDelay
		}
		select {
		case <-s.wakeups[kind]:
			sleep(ctx, debounce[kind])
		case <-time.After(wait):
		case <-ctx.Done():
		}
	}
	return Lease{}, false
}

// runLeased runs the handler while it keeps the lease renewed, and then schedules the row again.
func (s *Store) runLeased(ctx context.Context, lease Lease, log *slog.Logger, handle Handler) {
	leased, end := context.WithCancel(ctx)
	var renewing sync.WaitGroup
	renewing.Go(func() { s.keepRenewing(leased, lease, end) })
	again, err := handleWithRecover(leased, lease, handle)
	end()
	renewing.Wait()

	failures := 0
	if ctx.Err() != nil {
		again = time.Now()
	} else if err != nil {
		retry := call.Retry{Failures: lease.failures}
		retry.Failed(err, lease.Name, time.Now())
		again, failures = retry.At, retry.Failures
		log.Warn("work failed, and will be tried again", "error", err, "in", time.Until(again).Round(time.Millisecond))
	}
	if err := s.Finish(context.WithoutCancel(ctx), lease, again, failures); err != nil {
		log.Warn("cannot end a lease; it will run out", "error", err)
	}
}

// handleWithRecover turns a panic into an error, so that a bug in one row's work does not end the process.
func handleWithRecover(ctx context.Context, lease Lease, handle Handler) (again time.Time, err error) {
	defer func() {
		if fault := recover(); fault != nil {
			err = fmt.Errorf("panic: %v\n%s", fault, debug.Stack())
		}
	}()
	return handle(ctx, lease)
}

// keepRenewing renews a lease until ctx is done, and calls lost if another worker has taken the row over.
func (s *Store) keepRenewing(ctx context.Context, lease Lease, lost func()) {
	ticks := time.NewTicker(leaseDuration / 4)
	defer ticks.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticks.C:
			err := s.writeWithLease(context.WithoutCancel(ctx), lease, func(*tx) error { return nil })
			if errors.Is(err, ErrLeaseLost) {
				lost()
			}
		}
	}
}
