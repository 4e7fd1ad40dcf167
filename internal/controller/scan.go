package controller

import (
	"context"
	"time"

	"ci-bot/internal/ci"
)

const (
	// scanGap lets a scan that was asked for show up in Jenkins before anyone asks again.
	scanGap = 3 * time.Second
	// scanPatience bounds the wait for a scan: after a crash, Jenkins can show
	// one as under way for ever.
	scanPatience = 15 * time.Minute
)

func (c *Controller) scanning(ctx context.Context, r *ci.Run) (bool, error) {
	if c.Now().Sub(r.Scan.Since) > scanPatience {
		return false, nil
	}
	return c.Jenkins.Scanning(ctx, r.Project())
}

// scan sees to it that a scan begins after the run came to want one, and
// reports false once that is over. A project has one scan at a time, whichever
// subjects and replicas want it.
func (c *Controller) scan(ctx context.Context, r *ci.Run) (busy bool, err error) {
	project := r.Project()
	last, err := c.Store.LastScan(ctx, project)
	if err != nil {
		return false, err
	}
	if busy, err := c.scanning(ctx, r); busy || err != nil || last.After(r.Scan.Since) {
		return busy, err
	}
	now := c.Now()
	if ours, err := c.Store.ClaimScan(ctx, project, now, scanGap); !ours {
		return true, err
	}
	if err := c.Jenkins.Scan(ctx, project); err != nil {
		return false, err
	}
	// The store keeps milliseconds, and the mark must come after what it answers.
	return true, c.Store.Scanned(ctx, project, now.Add(time.Millisecond))
}
