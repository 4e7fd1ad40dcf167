package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"math/rand/v2"
	"runtime"
	"runtime/debug"
	"syscall"
	"time"

	"golang.org/x/sync/errgroup"
)

// figures is what one session with ci-bot has shown.
type figures struct {
	runs, running int // on record, and in Jenkins, at the start
	failedTests   int // on record
	ready         time.Duration
	background    float64 // the part of a core that the steady load takes
	commands      timings
	cpu           time.Duration // for a command and all that follows, beyond the background
	ends          timings
	pages         []page
	peakMB        []int // of each replica
}

// session starts ci-bot and measures it. With history, that is under the steady load.
func (w *world) session(replicas, samples int) (f figures, err error) {
	if w.days == 0 {
		w.openPulls(func(int) string { return "" })
	} else if err := w.writeOpenPulls(); err != nil {
		return f, err
	}
	if err := w.start(1); err != nil {
		return f, err
	}
	if f.runs, err = number(w.ctx, w.database, `SELECT count(*) FROM runs`); err != nil {
		return f, err
	}
	if f.failedTests, err = number(w.ctx, w.database, `SELECT count(*) FROM failures WHERE test <> ''`); err != nil {
		return f, err
	}
	if used := w.fakeGitHub.used(); used.writes > 0 || w.fakeJenkins.countRunning() > 0 {
		return f, fmt.Errorf("ci-bot found something to repair: it wrote to GitHub %d times, and started %d builds", used.writes, w.fakeJenkins.countRunning())
	}
	// The pull requests are shared out: those with builds at the start, those pushed to later, and those for commands.
	var busy int
	if w.days > 0 {
		busy = w.buildsADay() / 24 / variants
	}
	running, err := w.fill(w.pulls[:busy])
	if err != nil {
		return f, err
	}
	// Restart, so that the start is timed amid running builds, and so that the peak
	// memory does not include starting all of them at once.
	w.stop(syscall.SIGTERM)
	if err := w.start(replicas); err != nil {
		return f, err
	}
	f.ready, f.running = w.bots[0].ready, w.fakeJenkins.countRunning()

	ctx, stop := context.WithCancel(w.ctx)
	var load errgroup.Group
	if busy > 0 {
		load.Go(func() error {
			err := w.traffic(ctx, running, w.pulls[busy:2*busy])
			if err != nil {
				w.fail(err)
			}
			return err
		})
	}
	err = w.measure(&f, w.pulls[2*busy:], samples)
	stop()
	return f, errors.Join(err, load.Wait(), w.fakeGitHub.withinQuota())
}

func (w *world) measure(f *figures, pulls []pull, samples int) (err error) {
	log.Printf("timing %d commands, with %d runs on record and %d builds running", samples, f.runs, f.running)
	// By default this is a minute, which holds one round of everything that ci-bot does each minute.
	cpu, began := w.cpu(), time.Now()
	if err := pause(w.ctx, time.Duration(samples)*300*time.Millisecond); err != nil {
		return err
	}
	f.background = float64(w.cpu()-cpu) / float64(time.Since(began))

	cpu, began = w.cpu(), time.Now()
	if f.commands, err = w.timeCommands(pulls, samples); err != nil {
		return err
	}
	f.cpu = (w.cpu() - cpu - time.Duration(f.background*float64(time.Since(began)))) / time.Duration(samples)
	if f.ends, err = w.timeEnds(pulls[len(pulls)-max(samples/100, 1):]); err != nil {
		return err
	}
	if f.pages, err = w.timePages(pulls); err != nil {
		return err
	}
	for _, p := range w.bots {
		peak, err := p.peakMB()
		if err != nil {
			return err
		}
		f.peakMB = append(f.peakMB, peak)
	}
	return nil
}

// timeCommands gives one command at a time, each a random moment after the last
// one's statuses. Following their builds would be many times the steady load, so
// those wait in the queue, and pass in groups while nothing is timed.
func (w *world) timeCommands(pulls []pull, samples int) (took timings, err error) {
	const group = 10
	// The stand-ins' heap is large, and collecting it takes both cores. That too is done between groups.
	defer debug.SetGCPercent(debug.SetGCPercent(-1))
	random := rand.New(rand.NewPCG(1, 0))
	var batches []*batch
	for i := range samples {
		if err := pause(w.ctx, time.Duration(random.Int64N(int64(100*time.Millisecond)))); err != nil {
			return nil, err
		}
		b, err := pulls[i%len(pulls)].command(variants)
		if err == nil {
			err = b.awaitStatus("pending", "", b.builds...)
		}
		if err != nil {
			return nil, err
		}
		if took, batches = append(took, b.took), append(batches, b); len(batches) == group || i == samples-1 {
			if err := pass(batches...); err != nil {
				return nil, err
			}
			batches = nil
			runtime.GC()
		}
	}
	return took, nil
}

// timeEnds starts builds, and ends them one by one, out of step with the watcher's ticks.
func (w *world) timeEnds(pulls []pull) (timings, error) {
	took := make(timings, len(pulls)*variants)
	var group errgroup.Group
	for n, p := range pulls {
		b, err := p.build(variants)
		for i := 0; err == nil && i < variants; i++ {
			sample, ended := &took[n*variants+i], time.Now()
			err = w.fakeJenkins.end(b.builds[i], "SUCCESS")
			group.Go(func() error {
				err := b.awaitStatus("success", "", b.builds[i])
				*sample = time.Since(ended)
				return err
			})
			err = errors.Join(err, pause(w.ctx, 130*time.Millisecond))
		}
		if err = errors.Join(err, group.Wait()); err != nil {
			return nil, err
		}
	}
	return took, nil
}
