package jenkins

import (
	"context"
	"strings"
	"sync"
	"time"

	"ci-bot/internal/build"
	"ci-bot/internal/throttle"
)

// The time between two listings of the queue is ten times what a listing takes, within these bounds. Listings
// never overlap.
const (
	shortestListingGap = time.Second
	longestListingGap  = 30 * time.Second
)

// listing is one reading of Jenkins's queue. Its readers must not change it.
type listing struct {
	done  chan struct{}
	items []item
	took  time.Duration
	err   error
	// nextAt is when the following listing may begin.
	nextAt time.Time
}

// sharedListing lets the watcher and any number of runs share their readings of
// the queue, which is costly on a large controller.
type sharedListing struct {
	mu   sync.Mutex
	next *listing // the one that callers are waiting for; it has not begun
	last *listing // the latest that has begun
}

// queue returns a listing that began after this call did, so it is never stale.
func (c *Client) queue(ctx context.Context) (*listing, error) {
	shared := &c.listings
	shared.mu.Lock()
	l := shared.next
	if l == nil {
		l = &listing{done: make(chan struct{})}
		shared.next = l
		// Other callers share the listing, so it must not be cancelled with this one's context.
		go c.list(context.WithoutCancel(ctx), l, shared.last)
	}
	shared.mu.Unlock()
	select {
	case <-l.done:
		return l, l.err
	case <-ctx.Done():
		return nil, noAnswer(ctx.Err(), 0)
	}
}

// list reads the queue into l, once the previous listing has ended and the gap after it has passed.
func (c *Client) list(ctx context.Context, l, before *listing) {
	defer close(l.done)
	if before != nil {
		<-before.done
		time.Sleep(time.Until(before.nextAt))
	}
	shared, began := &c.listings, time.Now()
	shared.mu.Lock()
	shared.next, shared.last = nil, l
	shared.mu.Unlock()

	var queue struct {
		Items []item `json:"items"`
	}
	l.err = c.get(throttle.Urgently(ctx), "/queue/", "items["+itemTree+",why,stuck,inQueueSince]", "Jenkins's queue", &queue)
	l.items, l.took = queue.Items, time.Since(began)
	gap := shortestListingGap
	if l.err == nil && before != nil { // a single slow listing is no reason to hold back
		gap = min(max(10*min(l.took, before.took), gap), longestListingGap)
	}
	l.nextAt = began.Add(gap)
}

// itemsOf lists a job's items in the queue.
func (c *Client) itemsOf(ctx context.Context, path string) (items []item, err error) {
	l, err := c.queue(ctx)
	if err != nil {
		return nil, err
	}
	for _, i := range l.items {
		// Jenkins finds a job by its name in any letter case.
		if job, number := locate(i.Task.URL); number == 0 && strings.EqualFold(job, path) {
			items = append(items, i)
		}
	}
	return items, nil
}

// queued is itemsOf, with each item as a Snapshot.
func (c *Client) queued(ctx context.Context, path string) (snapshots []build.Snapshot, err error) {
	items, err := c.itemsOf(ctx, path)
	for _, i := range items {
		b := i.convert(c.auth.Username)
		b.Job = path
		snapshots = append(snapshots, b)
	}
	return snapshots, err
}
