package demo

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	"ci-bot/internal/build"
	"ci-bot/internal/config"
	"ci-bot/internal/report"
	"ci-bot/internal/standin/github"
	"ci-bot/internal/standin/jenkins"
)

// broken is the variant that fails on master, and on what is merged with it, from the culprit until the mend.
const broken = "unix-gpu/shared"

const brokenLog = `[2026-03-02T11:20:14.310Z] [87/1408] Building CXX object CMakeFiles/mxnet.dir/src/operator/nn/cudnn/cudnn_ops.cc.o
[2026-03-02T11:20:14.977Z] ../src/operator/nn/cudnn/cudnn_ops.cc:31:10: fatal error: cudnn_frontend.h: No such file or directory
[2026-03-02T11:20:14.977Z] compilation terminated.
[2026-03-02T11:20:21.046Z] ERROR: script returned exit code 1`

var (
	culpritPR = github.NewPR{Author: committer, Title: "Use the cuDNN frontend"}
	victimPR  = github.NewPR{Author: author, Title: "Document the sparse formats", Draft: true}
)

// breakage holds the commits of master that break it and mend it. Each is empty until it has been made.
type breakage struct {
	sync.Mutex
	culprit, mend string
}

// isBroken reports whether a build has the culprit and lacks the mend.
func (p *playground) isBroken(b jenkins.Build) bool {
	p.breakage.Lock()
	defer p.breakage.Unlock()
	has := func(sha string) bool { return sha != "" && p.github.Contains(b.Parameters[config.ParamBaseSHA], sha) }
	return b.Parameters[config.ParamVariant] == broken && has(p.breakage.culprit) && !has(p.breakage.mend)
}

// breakMaster merges the culprit, whose own builds have passed, and pushes three more commits at once.
func (s *story) breakMaster() (tip string) {
	s.breakage.Lock()
	defer s.breakage.Unlock()
	s.github.MergeBy(s.pr, committer)
	s.breakage.culprit = s.github.Branch("master")
	tip = s.breakage.culprit
	for range 3 {
		tip = s.github.Commit([]string{tip})
	}
	s.github.PushBranchCommit("master", tip)
	return tip
}

func (s *story) mendMaster() string {
	s.breakage.Lock()
	defer s.breakage.Unlock()
	s.breakage.mend = s.github.PushBranch("master")
	return s.breakage.mend
}

// tellBreakage breaks master, and shows the culprit's comment, a victim's summary, and its rerun after the mend.
func (s *story) tellBreakage(ctx context.Context) {
	s.open(culpritPR, "which passes, but will break master")
	s.gate(ctx, report.Success, "")
	if s.err != nil {
		return
	}
	culprit := s.pr
	s.say("\n== #%d is merged, three more commits follow, and master fails at %s", culprit, build.Short(s.breakMaster()))
	var told int
	s.await(ctx, "the culprit to be told", func() bool {
		told = slices.IndexFunc(s.github.Comments(culprit), func(c github.Comment) bool { return strings.Contains(c.Body, "from this pull request, broke") })
		return told >= 0
	})
	s.read = told
	s.say("\n== ci-bot comments on #%d", culprit)
	s.expectComment(ctx, "cudnn_frontend.h")

	s.open(victimPR, "which builds into that error")
	s.github.Comment(s.pr, author, "@bot run ci ["+broken+"]")
	s.show(ctx, "a breakage of `master`", fmt.Sprintf("from #%d", culprit), "ci-bot will run it again")
	s.say("\n== master is mended at %s, and ci-bot reruns the victim", build.Short(s.mendMaster()))
	s.show(ctx, "was started again by ci-bot, since `master` is mended", "✅")
}
