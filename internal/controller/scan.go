package controller

import (
	"context"
	"time"

	"ci-bot/internal/build"
)

const (
	// minScanInterval gives a requested scan time to show up in Jenkins before anyone requests another.
	minScanInterval = 3 * time.Second
	// maxScanWait limits the wait for a scan. After a crash, Jenkins can show one as running for ever.
	maxScanWait = 15 * time.Minute
)

func (c *Controller) scanning(ctx context.Context, b *build.Build) (bool, error) {
	if c.Now().Sub(b.Scan.Since) > maxScanWait {
		return false, nil
	}
	return c.Jenkins.Scanning(ctx, b.Project())
}

// scan makes sure that a scan of the multibranch project starts after the build began to need one. It reports busy
// until that scan has ended. A project has one scan at a time, however many subjects and replicas need it.
func (c *Controller) scan(ctx context.Context, b *build.Build) (busy bool, err error) {
	project := b.Project()
	last, err := c.Store.LastScan(ctx, project)
	if err != nil {
		return false, err
	}
	if busy, err := c.scanning(ctx, b); busy || err != nil || last.After(b.Scan.Since) {
		return busy, err
	}
	now := c.Now()
	if ours, err := c.Store.ClaimScan(ctx, project, now, minScanInterval); !ours {
		return true, err
	}
	if err := c.Jenkins.Scan(ctx, project); err != nil {
		return false, err
	}
	// The store truncates to milliseconds, and the recorded time must be after b.Scan.Since.
	return true, c.Store.Scanned(ctx, project, now.Add(time.Millisecond))
}
