package store

import (
	"context"
	"time"

	"golang.org/x/sync/singleflight"
)

// writeTestTTL is how long the result of a test write is reused. Anyone on the
// internet can ask for /readyz, and must not make the disk work for each request.
const writeTestTTL = time.Second

// writeTest is the last test write.
type writeTest struct {
	flight  singleflight.Group // guards the rest
	endedAt time.Time
	err     error
}

// Writable reports whether the database takes a durable write. A full disk or a
// read-only copy still answers reads.
func (s *Store) Writable(ctx context.Context) error {
	test := &s.writeTest
	results := test.flight.DoChan("", func() (any, error) {
		if time.Since(test.endedAt) >= writeTestTTL {
			// Other callers share the result, so this caller's cancellation must not abort the write.
			test.err = s.write(context.WithoutCancel(ctx), func(t *tx) error { return t.lock("write test") })
			test.endedAt = time.Now()
		}
		return nil, test.err
	})
	select {
	case result := <-results:
		return result.Err
	case <-ctx.Done():
		return ctx.Err()
	}
}
