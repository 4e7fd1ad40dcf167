package store

import (
	"context"
	"strings"
	"time"
)

// A mark is a named moment that all replicas share.

const (
	markPause    = "github pause"
	markSpending = "github spending"
)

func (s *Store) mark(ctx context.Context, name string) (moment time.Time, err error) {
	var millis int64
	err = s.read(ctx, func(t *tx) error {
		return t.row(`SELECT moment FROM marks WHERE name = $1`, name).scanOptional(&millis)
	})
	return time.UnixMilli(millis), err
}

// lock holds a name against other transactions until this one ends.
func (t *tx) lock(name string) error {
	return t.do(`INSERT INTO marks (name, moment) VALUES ($1, NOW) ON CONFLICT (name) DO UPDATE SET moment = excluded.moment`, name)
}

// advance moves a mark to moment if it stands before limit, and reports whether it did.
func (s *Store) advance(ctx context.Context, name string, moment, limit time.Time) (moved bool, err error) {
	err = s.write(ctx, func(t *tx) error {
		moved, err = t.exec(`INSERT INTO marks (name, moment) VALUES ($1, $2)
			ON CONFLICT (name) DO UPDATE SET moment = excluded.moment WHERE marks.moment < $3`, name, moment.UnixMilli(), limit.UnixMilli())
		return err
	})
	return moved, err
}

// PausedUntil says when a GitHub account's last rate limit ends.
func (s *Store) PausedUntil(ctx context.Context, account string) (time.Time, error) {
	return s.mark(ctx, ofAccount(markPause, account))
}

// Pause records an account's rate limit, unless a longer one stands.
func (s *Store) Pause(ctx context.Context, account string, until time.Time) error {
	_, err := s.advance(ctx, ofAccount(markPause, account), until, until)
	return err
}

// ofAccount names an account's mark. A token's account has no name.
func ofAccount(mark, account string) string { return strings.TrimSpace(mark + " " + account) }

// LastScan says when Jenkins last accepted a scan of a multibranch project.
func (s *Store) LastScan(ctx context.Context, project string) (time.Time, error) {
	return s.mark(ctx, "scanned "+project)
}

// ClaimScan lets one caller ask for a scan, and then nobody until gap has passed.
func (s *Store) ClaimScan(ctx context.Context, project string, now time.Time, gap time.Duration) (bool, error) {
	return s.advance(ctx, "scanning "+project, now, now.Add(-gap))
}

// Scanned records that Jenkins accepted a scan that was asked for at that time.
func (s *Store) Scanned(ctx context.Context, project string, at time.Time) error {
	_, err := s.advance(ctx, "scanned "+project, at, at)
	return err
}
