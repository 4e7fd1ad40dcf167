package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"slices"
	"strings"
	"time"

	"ci-bot/internal/standin/github"
)

func (b *bench) githubRequests(ctx context.Context) ([]row, error) {
	return b.requestsToGreen(ctx, size{repositories: 1}, "GitHub requests")
}

func (b *bench) checkRunRequests(ctx context.Context) ([]row, error) {
	return b.requestsToGreen(ctx, size{repositories: 1, checkRuns: true}, "GitHub requests with check runs")
}

func (b *bench) requestsToGreen(ctx context.Context, s size, what string) ([]row, error) {
	// Further apart than the watcher's ticks and the summary's edits, so that timing merges nothing.
	const apart = 2250 * time.Millisecond
	easy, err := b.openToGreen(ctx, s, 0)
	if err != nil {
		return nil, err
	}
	log.Print("starting and ending 20 builds one by one, over ", 2*variants*apart)
	hard, err := b.openToGreen(ctx, s, apart)
	if err != nil {
		return nil, err
	}
	return []row{{what + " for one PR of 20 variants, from open to green, each build starting and ending alone",
		hard.String(), easy.String() + ", when all start and end together",
		"80 at most, 10 of them on comments", verdict(hard.direct+hard.charged <= 80 && hard.comments <= 10)}}, nil
}

func (u usage) String() string {
	return fmt.Sprintf("%d that cost quota: %d on comments, %d by the catch-up", u.direct+u.charged, u.comments, u.charged)
}

// openToGreen counts the requests for a pull request whose builds leave the queue, and then end, this far apart.
func (b *bench) openToGreen(ctx context.Context, s size, apart time.Duration) (used usage, err error) {
	err = b.withWorld(ctx, s, "", func(w *world) error {
		// Between the ends of builds that take hours, the catch-up has time to see each change alone.
		w.flags = []string{"--resync", "500ms"}
		if err := w.startEmpty(); err != nil {
			return err
		}
		p := pull{w, w.fakeGitHub.repositories[0], 1}
		teams := len(p.Access.Teams())
		if err := await(w.ctx, "the start's reading of the teams", func() bool { return w.fakeGitHub.used().teams >= teams }); err != nil {
			return err
		}
		before := w.fakeGitHub.used()
		sha := strings.Repeat("c0", 20)
		w.fakeJenkins.hold(sha)
		started, err := p.trigger(variants, func() string {
			p.github.OpenPR(github.NewPR{Author: author, Fork: true, SHA: sha})
			return sha
		})
		if err != nil {
			return err
		}
		for _, build := range started.builds {
			if err := pause(w.ctx, apart); err != nil {
				return err
			}
			w.fakeJenkins.release(build)
		}
		for _, build := range slices.Backward(started.builds) {
			if err := errors.Join(pause(w.ctx, apart), w.fakeJenkins.end(build, "SUCCESS")); err != nil {
				return err
			}
		}
		if err := errors.Join(started.awaitGreen(), started.awaitStatus("success", "", started.builds...)); err != nil {
			return err
		}
		err = pause(w.ctx, 3*time.Second) // for a request that comes late
		after := w.fakeGitHub.used()
		used = usage{direct: after.direct - before.direct, comments: after.comments - before.comments, charged: after.charged - before.charged}
		return err
	})
	return used, err
}
