package main

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"ci-bot/internal/build"
	"ci-bot/internal/config"
	"ci-bot/internal/report"
	"ci-bot/internal/standin/github"
)

const author = "contributor"

// pull is a pull request on the stand-in.
type pull struct {
	w *world
	*repository
	number int
}

// batch is the builds that one command or push has started.
type batch struct {
	pull
	sha    string
	builds []*trackedBuild
	before int           // builds of the commit that came before these
	took   time.Duration // from the comment or push until the last was queued
}

// trigger calls act, which must start count builds of the commit that it returns, and waits until all are queued.
func (p pull) trigger(count int, act func() (sha string)) (*batch, error) {
	if err := p.w.resetStatusBudget(); err != nil {
		return nil, err
	}
	b := &batch{pull: p, sha: p.github.PR(p.number).SHA}
	b.before = len(p.w.fakeJenkins.of(b.sha))
	began := time.Now()
	if sha := act(); sha != b.sha {
		b.sha, b.before = sha, 0
	}
	if err := await(p.w.ctx, "the builds of "+b.sha, func() bool {
		b.builds = p.w.fakeJenkins.of(b.sha)[b.before:]
		return len(b.builds) >= count
	}); err != nil {
		return nil, err
	}
	b.builds = b.builds[:count]
	b.took = b.builds[count-1].queued.Sub(began)
	return b, b.checkStartedOnce()
}

func (p pull) push() (*batch, error) {
	return p.trigger(variants, func() string { return p.github.Push(p.number) })
}

// command has a committer ask for the first count variants, and waits for the reply too.
// The builds stay in the queue until they are released.
func (p pull) command(count int) (*batch, error) {
	list := []string{"all"}
	if count < variants {
		list = nil
		for _, v := range p.Variants[:count] {
			list = append(list, v.Name)
		}
	}
	var id int64
	sha := p.github.PR(p.number).SHA
	p.w.fakeJenkins.hold(sha)
	b, err := p.trigger(count, func() string {
		id = p.github.Comment(p.number, committer, "@bot run ci ["+strings.Join(list, ", ")+"]")
		return sha
	})
	if err != nil {
		return nil, err
	}
	return b, await(p.w.ctx, "the reply to a command", func() bool {
		return slices.ContainsFunc(p.github.Comments(p.number), func(c github.Comment) bool {
			return c.ID > id && strings.Contains(c.Body, "successfully triggered")
		})
	})
}

// build is like command, but the builds start at once.
func (p pull) build(count int) (*batch, error) {
	b, err := p.command(count)
	if err != nil {
		return nil, err
	}
	p.w.fakeJenkins.release(b.builds...)
	return b, awaitBuilding(b)
}

// checkStartedOnce fails unless each variant has been started exactly once.
func (b *batch) checkStartedOnce() error {
	started, distinct := b.w.fakeJenkins.of(b.sha)[b.before:], map[string]bool{}
	for _, build := range started {
		distinct[build.variant] = true
	}
	if len(started) != len(b.builds) || len(distinct) != len(b.builds) {
		return fmt.Errorf("%s#%d got %d builds of %d variants, not one each of %d", b.Repository, b.number, len(started), len(distinct), len(b.builds))
	}
	return nil
}

// awaitStatus waits until each of these builds' statuses, or check runs, has this state, and this in its description.
func (b *batch) awaitStatus(state, text string, builds ...*trackedBuild) error {
	return await(b.w.ctx, fmt.Sprintf("statuses %q on %s#%d", state+" "+text, b.Repository, b.number), func() bool {
		shown := b.github.Statuses(b.sha)
		for name, run := range b.github.CheckRuns(b.sha) {
			shown[name] = github.Status{State: string(report.CheckState(run.State).AsStatus()), Description: run.Title}
		}
		return !slices.ContainsFunc(builds, func(build *trackedBuild) bool {
			status := shown[b.Variant(build.variant).Status]
			return status.State != state || !strings.Contains(status.Description, text)
		})
	})
}

// awaitBuilding waits until GitHub shows that each batch's builds have started.
func awaitBuilding(batches ...*batch) (err error) {
	for i := 0; err == nil && i < len(batches); i++ {
		err = batches[i].awaitStatus("pending", "Building", batches[i].builds...)
	}
	return err
}

// awaitGreen waits for the gate to open, and for the summary to say so.
func (b *batch) awaitGreen() error {
	if err := await(b.w.ctx, "an open gate and its summary", func() bool {
		return b.github.Statuses(b.sha)[config.GateStatus].State == "success" &&
			slices.ContainsFunc(b.github.Comments(b.number), func(c github.Comment) bool { return strings.Contains(c.Body, build.Short(b.sha)+": passed") })
	}); err != nil {
		return err
	}
	return b.checkStartedOnce()
}

// pass starts and ends the batches' builds together, and waits until all is green.
func pass(batches ...*batch) (err error) {
	for _, b := range batches {
		b.w.fakeJenkins.release(b.builds...)
		for i := 0; err == nil && i < len(b.builds); i++ {
			err = b.w.fakeJenkins.end(b.builds[i], "SUCCESS")
		}
	}
	for i := 0; err == nil && i < len(batches); i++ {
		err = batches[i].awaitGreen()
	}
	return err
}
