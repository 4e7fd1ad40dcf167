package publish

import (
	"time"

	"ci-bot/internal/store"
)

const (
	// retryPeriod is how long a write that keeps failing is retried.
	retryPeriod = 24 * time.Hour
	// minTries prevents giving up after only a few failures that lie far apart, such as before and after ci-bot was down.
	minTries = 5

	minRetryDelay = 500 * time.Millisecond
	maxRetryDelay = time.Hour
)

// countFailure records another failure. It delays the next try by half as long as the failures have lasted.
func countFailure(s store.Backoff, now time.Time, atLeast time.Duration) store.Backoff {
	if s.Failures++; s.Since.IsZero() {
		s.Since = now
	}
	s.Next = now.Add(max(min(now.Sub(s.Since)/2, maxRetryDelay), atLeast))
	return s
}

// shouldGiveUp reports whether the next try would fall after the retry period.
func shouldGiveUp(s store.Backoff) bool {
	return s.Failures >= minTries && s.Next.Sub(s.Since) > retryPeriod
}
