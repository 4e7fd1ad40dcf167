package store

import (
	"context"
	"strings"
	"time"
)

// A mark is a named timestamp that all replicas share. Its row also serves as a lock.

const (
	markPause    = "github pause"
	markCaughtUp = "caught up " // and a repository
	markSpending = "github spending"
)

func (s *Store) mark(ctx context.Context, name string) (moment time.Time, err error) {
	var millis int64
	err = s.read(ctx, func(t *tx) error {
		return t.row(`SELECT moment FROM marks WHERE name = $1`, name).ScanOptional(&millis)
	})
	return time.UnixMilli(millis), err
}

// lock makes other transactions that lock the same name wait until this one ends.
func (t *tx) lock(name string) error {
	return t.exec(`INSERT INTO marks (name, moment) VALUES ($1, `+t.now+`) ON CONFLICT (name) DO UPDATE SET moment = excluded.moment`, name)
}

// advanceMark sets a mark to moment if it is now before limit, and reports whether it did.
func (s *Store) advanceMark(ctx context.Context, name string, moment, limit time.Time) (moved bool, err error) {
	err = s.write(ctx, func(t *tx) error {
		moved, err = t.execChanged(`INSERT INTO marks (name, moment) VALUES ($1, $2)
			ON CONFLICT (name) DO UPDATE SET moment = excluded.moment WHERE marks.moment < $3`, name, moment.UnixMilli(), limit.UnixMilli())
		return err
	})
	return moved, err
}

// PausedUntil says when a GitHub account's last rate limit ends.
func (s *Store) PausedUntil(ctx context.Context, account string) (time.Time, error) {
	return s.mark(ctx, accountMark(markPause, account))
}

// Pause records that an account is rate-limited until a time, unless a later time is on record.
func (s *Store) Pause(ctx context.Context, account string, until time.Time) error {
	_, err := s.advanceMark(ctx, accountMark(markPause, account), until, until)
	return err
}

// accountMark names a GitHub account's mark. The account of a personal token has the name "".
func accountMark(mark, account string) string { return strings.TrimSpace(mark + " " + account) }

// LastScan says when Jenkins last accepted a scan of a multibranch project.
func (s *Store) LastScan(ctx context.Context, project string) (time.Time, error) {
	return s.mark(ctx, "scanned "+project)
}

// ClaimScan lets one caller ask for a scan, and then nobody until gap has passed.
func (s *Store) ClaimScan(ctx context.Context, project string, now time.Time, gap time.Duration) (bool, error) {
	return s.advanceMark(ctx, "scanning "+project, now, now.Add(-gap))
}

// Scanned records that Jenkins accepted a scan that was asked for at that time.
func (s *Store) Scanned(ctx context.Context, project string, at time.Time) error {
	_, err := s.advanceMark(ctx, "scanned "+project, at, at)
	return err
}

// CaughtUp records that a repository's comments and reviews from before this time are all stored.
func (s *Store) CaughtUp(ctx context.Context, repository string, at time.Time) error {
	_, err := s.advanceMark(ctx, markCaughtUp+repository, at, at)
	return err
}
