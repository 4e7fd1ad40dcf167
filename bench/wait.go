package main

import (
	"context"
	"fmt"
	"time"
)

// await polls until something has happened, less often as the wait grows long. It overshoots by 2 ms or 2%, whichever
// is more. It fails after two minutes.
func await(ctx context.Context, what string, happened func() bool) error {
	for began := time.Now(); !happened(); {
		if time.Since(began) > 2*time.Minute {
			return fmt.Errorf("gave up waiting for %s", what)
		}
		if err := pause(ctx, max(2*time.Millisecond, time.Since(began)/50)); err != nil {
			return fmt.Errorf("waiting for %s: %w", what, err)
		}
	}
	return nil
}

func pause(ctx context.Context, length time.Duration) error {
	select {
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-time.After(length):
		return nil
	}
}
