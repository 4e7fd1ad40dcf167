package controller

import (
	"context"
	"sync"
	"time"

	"ci-bot/internal/ci"
)

// Calls runs a turn's calls.
type Calls interface {
	Go(call func() ci.Result)
	// Wait returns the results that have come, waiting at most this long for the first.
	Wait(ctx context.Context, patience time.Duration) []ci.Result
}

// Concurrent runs each call in a goroutine of its own.
func Concurrent() Calls { return &concurrent{arrived: make(chan struct{}, 1)} }

type concurrent struct {
	mu      sync.Mutex
	results []ci.Result
	arrived chan struct{}
}

func (c *concurrent) Go(call func() ci.Result) {
	go func() {
		result := call()
		c.mu.Lock()
		defer c.mu.Unlock()
		c.results = append(c.results, result)
		if len(c.results) == 1 {
			c.arrived <- struct{}{}
		}
	}()
}

func (c *concurrent) Wait(ctx context.Context, patience time.Duration) (results []ci.Result) {
	select {
	case <-c.arrived:
		c.mu.Lock()
		defer c.mu.Unlock()
		results, c.results = c.results, nil
	case <-time.After(patience):
	case <-ctx.Done():
	}
	return results
}
