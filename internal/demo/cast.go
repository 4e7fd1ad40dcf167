package demo

import (
	"context"
	"fmt"
	"slices"
	"strings"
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
	appSlug   = "ci-bot"
	bot       = appSlug + "[bot]"
)

// The pull requests of the demo, by number.
const (
	ownNumber = iota + 1
	forkNumber
	troubledNumber
	bystanderNumber
)

var (
	ownPR  = github.NewPR{Author: author, Title: "Add a fused attention operator"}
	forkPR = github.NewPR{Author: outsider, Title: "Speed up the CSV reader", Fork: true}
	// These two are drafts, so that only what shows their troubles is built.
	troubledPR  = github.NewPR{Author: author, Title: "Rework the sparse operators", Draft: true}
	bystanderPR = github.NewPR{Author: committer, Title: "Fix a typo", Draft: true}
)

const troubles = "@bot run ci [centos-gpu, unix-cpu, miscellaneous/shared, edge, " + withFlakyTest + ", " + withChild + "]"

// buildMaster gives pull requests a base to be compared with.
func (p *playground) buildMaster(ctx context.Context) error {
	sha := p.github.PushBranch("master")
	return await(ctx, "master to be built", func() bool { return p.github.Statuses(sha)[config.GateStatus].State == "success" })
}

// openTroubled opens the third pull request, and a fourth that shares two of its failures. The fourth's author
// reruns one of them, and so shows that it is a flake.
func (p *playground) openTroubled(ctx context.Context) {
	p.github.Comment(p.github.OpenPR(troubledPR), author, troubles)
	p.github.Comment(p.github.OpenPR(bystanderPR), committer, "@bot run ci [centos-gpu, "+withFlakyTest+"]")
	p.group.Go(func() error {
		explained := func(c github.Comment) bool { return strings.Contains(c.Body, flakyTest.Name) }
		// The wait fails only if the demo is stopped.
		if await(ctx, "the flake", func() bool { return slices.ContainsFunc(p.github.Comments(bystanderNumber), explained) }) == nil {
			p.github.Comment(bystanderNumber, committer, "@bot run ci ["+withFlakyTest+"]")
		}
		return nil
	})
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
