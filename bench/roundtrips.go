package main

import (
	"context"
	"fmt"
	"time"

	"golang.org/x/sync/errgroup"
)

func (b *bench) roundTrips(ctx context.Context) (rows []row, err error) {
	const delay = 50 * time.Millisecond
	// A command reads the pull request, its base's tip, the permission, two teams and eleven jobs.
	const reads = 16
	s := size{repositories: 1, open: max(b.samples/10, 3)}
	err = b.withWorld(ctx, s, "", func(w *world) error {
		if err := w.startEmpty(); err != nil {
			return err
		}
		w.fakeGitHub.delay.Store(int64(delay))
		w.fakeJenkins.delay.Store(int64(delay))
		var commands, one, two timings
		for _, p := range w.pulls {
			started, err := p.build(variants)
			if err != nil {
				return err
			}
			commands, one, two = append(commands, started.took), append(one, w.timeBareRequests(1)), append(two, w.timeBareRequests(reads)+w.timeBareRequests(variants))
		}
		trips := func(t timings) float64 { return float64(t.median()) / float64(one.median()) }
		rows = []row{{"Comment to all 20 builds queued, 50 ms added to each request",
			fmt.Sprintf("%.2f round trips (%s)", trips(commands), commands),
			fmt.Sprintf("one bare request %s; %d and then %d at once: %.2f round trips", ms(one.median()), reads, variants, trips(two)),
			"2.5 round trips at most", verdict(trips(commands) <= 2.5)}}
		return nil
	})
	return rows, err
}

// timeBareRequests times requests for a small page of Jenkins, made side by side.
func (w *world) timeBareRequests(count int) time.Duration {
	var group errgroup.Group
	began, r := time.Now(), w.fakeGitHub.repositories[0]
	for range count {
		group.Go(func() error {
			_, err := get(w.ctx, w.toJenkins.URL+"/job/"+r.name+"/job/"+r.Jobs[0].Name+"/1/consoleText")
			return err
		})
	}
	if err := group.Wait(); err != nil {
		w.fail(err)
	}
	return time.Since(began)
}
