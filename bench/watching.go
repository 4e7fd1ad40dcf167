package main

import (
	"context"
	"fmt"
	"log"
	"time"
)

const (
	watchedBuilds = 4000
	slowListing   = 2 * time.Second
)

// watching measures what following many builds, of which none ends, costs Jenkins.
func (b *bench) watching(ctx context.Context) (rows []row, err error) {
	err = b.withWorld(ctx, size{repositories: installations, open: watchedBuilds / variants / installations}, "", func(w *world) error {
		if err := w.startEmpty(); err != nil {
			return err
		}
		if _, err := w.fill(w.pulls); err != nil {
			return err
		}
		quick, err := w.costOfWatching(max(b.samples/10, 3))
		if err != nil {
			return err
		}
		log.Print("watching with a listing that takes ", slowListing)
		w.fakeJenkins.listingTime.Store(int64(slowListing))
		slow, err := w.costOfWatching(max(b.samples/20, 2))
		if err != nil {
			return err
		}
		rows = []row{{"Jenkins's time spent on ci-bot, while 4,000 builds run and its listing takes 2 s", slow.String(),
			quick.String() + ", with a listing that answers at once", "a tenth at most", verdict(slow.busy <= slow.window/10)}}
		return nil
	})
	return rows, err
}

// watchCost is what Jenkins did for ci-bot in a window of time.
type watchCost struct {
	window, busy       time.Duration
	listings, requests int64
}

func (c watchCost) String() string {
	return fmt.Sprintf("%.1f%%: a listing every %.1f s, and %.1f requests a second in all", 100*c.busy.Seconds()/c.window.Seconds(),
		c.window.Seconds()/float64(c.listings), float64(c.requests)/c.window.Seconds())
}

// costOfWatching measures from the end of one listing to the end of a later one, so that each comes with its pause.
func (w *world) costOfWatching(listings int) (watchCost, error) {
	f := w.fakeJenkins
	awaitListings := func(count int) (err error) {
		for i := 0; err == nil && i < count; i++ {
			last := f.listings.Load()
			err = await(w.ctx, "a listing", func() bool { return f.listings.Load() > last })
		}
		return err
	}
	// The pauses take two listings to adapt to a new speed, and one may be under way.
	if err := awaitListings(3); err != nil {
		return watchCost{}, err
	}
	began, busy, requests := f.listedAt.Load(), f.busy.Load(), f.requests.Load()
	if err := awaitListings(listings); err != nil {
		return watchCost{}, err
	}
	if count := f.countRunning(); count != watchedBuilds {
		return watchCost{}, fmt.Errorf("%d builds run, not %d", count, watchedBuilds)
	}
	return watchCost{window: f.listedAt.Load().Sub(*began), busy: time.Duration(f.busy.Load() - busy),
		listings: int64(listings), requests: f.requests.Load() - requests}, nil
}
