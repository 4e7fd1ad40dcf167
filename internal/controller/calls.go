package controller

import (
	"context"
	"fmt"
	"runtime/debug"
	"sync"
	"time"

	"ci-bot/internal/ci"
)

// Calls runs a turn's calls.
type Calls interface {
	Go(call func() ci.Result)
	// Wait returns the results that have come, waiting at most this long for the first.
	// A call's panic comes out here, where the worker catches it.
	Wait(ctx context.Context, patience time.Duration) []ci.Result
}

// linger is how long a result waits for those that are still to come. Calls made
// together mostly end together, and one decision on all of them saves once.
const linger = 5 * time.Millisecond

// Concurrent runs each call in a goroutine of its own.
func Concurrent() Calls { return &concurrent{arrived: make(chan struct{}, 1)} }

type concurrent struct {
	mu       sync.Mutex
	underWay int
	results  []ci.Result
	fault    string
	arrived  chan struct{}
}

func (c *concurrent) Go(call func() ci.Result) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.underWay++
	go func() {
		var result ci.Result
		defer func() { c.arrive(result, recover()) }()
		result = call()
	}()
}

func (c *concurrent) arrive(result ci.Result, fault any) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if fault != nil {
		c.fault = fmt.Sprintf("%v\n%s", fault, debug.Stack())
	}
	c.underWay, c.results = c.underWay-1, append(c.results, result)
	select {
	case c.arrived <- struct{}{}:
	default:
	}
}

func (c *concurrent) Wait(ctx context.Context, patience time.Duration) []ci.Result {
	enough := time.NewTimer(patience)
	defer enough.Stop()
	for lingering := false; ; {
		select {
		case <-c.arrived:
		case <-enough.C:
			return c.take()
		case <-ctx.Done():
			return nil
		}
		c.mu.Lock()
		come, awaited := len(c.results), c.underWay
		c.mu.Unlock()
		if awaited == 0 {
			return c.take()
		} else if come > 0 && !lingering {
			lingering = true
			enough.Reset(linger)
		}
	}
}

func (c *concurrent) take() (results []ci.Result) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.fault != "" {
		panic(c.fault)
	}
	results, c.results = c.results, nil
	return results
}
