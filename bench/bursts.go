package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"ci-bot/internal/jenkins"
	"ci-bot/internal/matrix"
	standin "ci-bot/internal/standin/jenkins"
)

const (
	burstBuilds = 300
	triggerTime = 100 * time.Millisecond // for which each request holds the lock of Jenkins's queue
)

// bursts asks for many builds at once of a Jenkins that takes its triggers one after another.
func (b *bench) bursts(ctx context.Context) (rows []row, err error) {
	var bare time.Duration
	for _, commands := range []int{1, 25} {
		each := burstBuilds / commands
		if err := b.withWorld(ctx, size{repositories: 1, open: commands + 1, plainJobs: each}, "", func(w *world) (err error) {
			if bare == 0 {
				if bare, err = w.timeBareTriggers(); err != nil {
					return err
				}
			}
			took, cancel, err := w.burst(each)
			if err != nil {
				return err
			}
			rows = append(rows,
				row{fmt.Sprintf("%d × `run ci` of %d variants at once, at %s a trigger", commands, each, ms(triggerTime)),
					fmt.Sprintf("%d builds, none twice, in %.1f s: %+.1f%%", burstBuilds, took.Seconds(), 100*(took.Seconds()/bare.Seconds()-1)),
					fmt.Sprintf("%.1f s for the triggers alone", bare.Seconds()), "within a tenth", verdict(took <= bare+bare/10)},
				row{"Another PR's `cancel` of a queued build meanwhile", ms(cancel.during), ms(cancel.before) + " before the burst",
					"within 2 s", verdict(cancel.during <= 2*time.Second)})
			return nil
		}); err != nil {
			return rows, err
		}
	}
	return rows, nil
}

// timeBareTriggers sends a burst's triggers itself, so that one always waits for the lock.
func (w *world) timeBareTriggers() (time.Duration, error) {
	client, err := jenkins.New(w.toJenkins.URL, jenkinsUser, jenkinsToken)
	if err != nil {
		return 0, err
	}
	w.fakeJenkins.SetLockTime(triggerTime)
	var group errgroup.Group
	group.SetLimit(4)
	began, job := time.Now(), w.fakeGitHub.repositories[0].Variants[0].Path(matrix.Target{})
	for i := range burstBuilds {
		group.Go(func() error {
			_, _, err := client.Start(w.ctx, job, true, map[string]string{"HEAD_SHA": fmt.Sprint("bare-", i)})
			return err
		})
	}
	err = group.Wait()
	return time.Since(began), err
}

// cancelTimes is how long a `cancel` took to empty the queue of its pull request's build.
type cancelTimes struct{ before, during time.Duration }

// burst comments on all pull requests but the first at once, and times their builds until the last is queued. A third
// of the way through, it cancels a build of the first.
func (w *world) burst(each int) (took time.Duration, cancel cancelTimes, err error) {
	w.fakeJenkins.SetLockTime(triggerTime)
	if err := w.startEmpty(); err != nil {
		return 0, cancel, err
	}
	other, pulls := w.pulls[0], w.pulls[1:]
	queued, err := other.command(1)
	if err == nil {
		cancel.before, err = queued.cancel()
	}
	if err == nil {
		queued, err = other.command(1)
	}
	if err != nil {
		return 0, cancel, err
	}

	log.Printf("asking for %d × %d builds", len(pulls), each)
	var group errgroup.Group
	began, running, batches := time.Now(), w.fakeJenkins.countRunning(), make([]*batch, len(pulls))
	for i, p := range pulls {
		group.Go(func() (err error) {
			batches[i], err = p.trigger(each, func() string {
				p.github.Comment(p.number, committer, "@bot run ci [all]")
				return p.github.PR(p.number).SHA
			})
			return err
		})
	}
	group.Go(func() error {
		err := await(w.ctx, "a third of the burst", func() bool { return w.fakeJenkins.countRunning() >= running+burstBuilds/3 })
		if err == nil {
			cancel.during, err = queued.cancel()
		}
		return err
	})
	if err := group.Wait(); err != nil {
		return 0, cancel, err
	}
	err = pause(w.ctx, 15*time.Second) // for a request that is repeated late
	for _, b := range batches {
		took, err = max(took, b.builds[each-1].queued.Sub(began)), errors.Join(err, b.checkStartedOnce())
	}
	return took, cancel, err
}

// cancel has a committer cancel the batch, whose builds are in the queue, and says how long they stayed there.
func (b *batch) cancel() (time.Duration, error) {
	gone := func() bool {
		return !slices.ContainsFunc(b.w.fakeJenkins.Queue(), func(item standin.Item) bool { return item.Parameters["HEAD_SHA"] == b.sha })
	}
	if gone() {
		return 0, errors.New("the build that was to be cancelled is not in the queue")
	}
	began := time.Now()
	b.github.Comment(b.number, committer, "@bot cancel")
	err := await(b.w.ctx, "a cancel", gone)
	return time.Since(began), err
}
