package controller

import (
	"context"
	"fmt"
	"runtime/debug"
	"sync"
	"time"

	"ci-bot/internal/call"
)

// Calls runs the calls to GitHub, Jenkins and the store that the rules request during a turn.
type Calls interface {
	Go(perform func() call.Completed)
	// Wait returns the results that have come, waiting at most this long for the first.
	// If a call has panicked, Wait panics, so that the worker can recover.
	Wait(ctx context.Context, timeout time.Duration) []call.Completed
}

// batchDelay is how long a result waits for the calls that are still running. Calls that start together mostly end
// together, and deciding on all their results at once needs only one save.
const batchDelay = 5 * time.Millisecond

// Concurrent runs each call in a goroutine of its own.
func Concurrent() Calls { return &concurrent{arrived: make(chan struct{}, 1)} }

type concurrent struct {
	mu       sync.Mutex
	underWay int
	results  []call.Completed
	panicked string
	arrived  chan struct{}
}

func (c *concurrent) Go(perform func() call.Completed) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.underWay++
	go func() {
		var result call.Completed
		defer func() { c.finish(result, recover()) }()
		result = perform()
	}()
}

func (c *concurrent) finish(result call.Completed, panicked any) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if panicked != nil {
		c.panicked = fmt.Sprintf("%v\n%s", panicked, debug.Stack())
	}
	c.underWay, c.results = c.underWay-1, append(c.results, result)
	select {
	case c.arrived <- struct{}{}:
	default:
	}
}

func (c *concurrent) Wait(ctx context.Context, timeout time.Duration) []call.Completed {
	deadline := time.NewTimer(timeout)
	defer deadline.Stop()
	for batching := false; ; {
		select {
		case <-c.arrived:
		case <-deadline.C:
			return c.take()
		case <-ctx.Done():
			return nil
		}
		c.mu.Lock()
		finished, running := len(c.results), c.underWay
		c.mu.Unlock()
		if running == 0 {
			return c.take()
		} else if finished > 0 && !batching {
			batching = true
			deadline.Reset(batchDelay)
		}
	}
}

func (c *concurrent) take() (results []call.Completed) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.panicked != "" {
		panic(c.panicked)
	}
	results, c.results = c.results, nil
	return results
}
