package main

import (
	"context"
	"time"
)

// fill pushes to pull requests until an hour's builds run, and returns those, oldest first.
func (w *world) fill(pulls []pull) (running []*trackedBuild, err error) {
	batches := make([]*batch, len(pulls))
	for i, p := range pulls {
		if batches[i], err = p.push(); err != nil {
			return nil, err
		}
		running = append(running, batches[i].builds...)
	}
	return running, awaitBuilding(batches...)
}

// traffic is the steady load, until ctx is done: the oldest build ends at the
// day's pace, and after every 20 ends comes a push to the next pull request.
func (w *world) traffic(ctx context.Context, running []*trackedBuild, pulls []pull) error {
	ticks := time.NewTicker(24 * time.Hour / time.Duration(w.buildsADay()))
	defer ticks.Stop()
	for i := 0; ; i++ {
		select {
		case <-ctx.Done():
			return nil
		case <-ticks.C:
		}
		b, result := running[i], "SUCCESS"
		if i%failEvery == 1 {
			result = "FAILURE"
			w.fakeJenkins.SetOutput(b.job, b.number, failureOutput(i/failEvery%causes))
		}
		if err := w.fakeJenkins.end(b, result); err != nil {
			return err
		}
		if i%variants == 0 {
			pushed, err := pulls[i/variants%len(pulls)].push()
			if err != nil {
				return err
			}
			running = append(running, pushed.builds...)
		}
	}
}
