package demo

import (
	"context"
	"fmt"
	"time"

	"ci-bot/internal/config"
	"ci-bot/internal/standin/github"
)

// The people of the demo, and ci-bot's own account.
const (
	author    = "author"
	committer = "committer"
	admin     = "ci-admin"
	stranger  = "stranger"
	outsider  = "outsider"
	bot       = "ci-bot"
)

// The pull requests of the demo, by number.
const (
	ownNumber = iota + 1
	forkNumber
	troubledNumber
)

var (
	ownPR  = github.NewPR{Author: author, Title: "Add a fused attention operator"}
	forkPR = github.NewPR{Author: outsider, Title: "Speed up the CSV reader", Fork: true}
	// These two are drafts, so that only what shows their troubles is built.
	troubledPR  = github.NewPR{Author: author, Title: "Rework the sparse operators", Draft: true}
	bystanderPR = github.NewPR{Author: committer, Title: "Fix a typo", Draft: true}
)

const troubles = "@bot run ci [centos-gpu, unix-cpu, miscellaneous/shared, edge]"

// buildMaster gives pull requests a base to be compared with.
func (p *playground) buildMaster(ctx context.Context) error {
	sha := p.github.PushBranch("master")
	return await(ctx, "master to be built", func() bool { return p.github.Statuses(sha)[config.GateStatus].State == "success" })
}

// openTroubled opens the third pull request, and a fourth that shares one of its failures.
func (p *playground) openTroubled() {
	p.github.Comment(p.github.OpenPR(troubledPR), author, troubles)
	p.github.Comment(p.github.OpenPR(bystanderPR), committer, "@bot run ci [centos-gpu]")
}

func await(ctx context.Context, what string, happened func() bool) error {
	for !happened() {
		select {
		case <-ctx.Done():
			return fmt.Errorf("the demo stopped while waiting for %s: %w", what, ctx.Err())
		case <-time.After(10 * time.Millisecond):
		}
	}
	return nil
}
