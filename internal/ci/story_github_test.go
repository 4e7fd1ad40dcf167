package ci_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"ci-bot/internal/authz"
	"ci-bot/internal/call"
	"ci-bot/internal/ci"
	"ci-bot/internal/report"
	"ci-bot/internal/standin/git"
)

// fakeGitHub is the GitHub of a story. A story may set its fields, which sends no delivery.
type fakeGitHub struct {
	pr         ci.Facts
	baseTip    string
	files      []string
	moreFiles  bool // there are more than GitHub lists
	committers map[string]bool

	graph     git.Graph              // the history; a story adds the commits that it needs
	mergedPRs map[string]ci.MergedPR // by the commit that each brought to its base

	companion ci.CompanionFacts // what every other repository's pull request shows

	lagging     ci.Facts // what readings show until lagEnds
	lagEnds     time.Time
	checks      map[string]ci.CheckResult
	peers       []*story
	comments    int
	undelivered []*ci.Comment

	// What ci-bot has done there.
	replies map[comment]string
	notices []string
	merged  []string // commits

	hasQueue bool // the base requires the merge queue
	queue    ci.QueuePlace
	enqueued []string // commits
}

func newFakeGitHub() fakeGitHub {
	return fakeGitHub{
		pr:      ci.Facts{SHA: sha(1), Base: "master", BaseSHA: sha(8), Author: "author", CreatedAt: beginning, UpdatedAt: beginning},
		baseTip: sha(9), files: []string{"src/a.cc"}, committers: map[string]bool{"committer": true},
		checks: map[string]ci.CheckResult{}, replies: map[comment]string{}, mergedPRs: map[string]ci.MergedPR{},
	}
}

// askGitHub returns nil for a request that is not for GitHub.
func (s *story) askGitHub(request call.Request) any {
	g := &s.github
	switch r := request.(type) {
	case ci.ReadLogin:
		return "robot"
	case ci.ReadFacts:
		if s.now.Before(g.lagEnds) {
			return g.lagging
		}
		return g.pr
	case ci.ReadTip:
		return g.baseTip
	case ci.ReadRole:
		if g.committers[r.Question.Login] {
			return authz.Answer{Permission: "write"}
		}
		if r.Question.Login == "triager" {
			return authz.Answer{Permission: "triage"}
		}
		return authz.Answer{Permission: "read"}
	case ci.ReadCompanion:
		return g.companion
	case ci.ReadAccess:
		return r.Login != "admin"
	case ci.ReadChecks:
		return ci.Checks{Statuses: ci.CheckList{Results: maps.Clone(g.checks)}}
	case ci.ReadFiles:
		return ci.Files{Names: g.files, CutShort: g.moreFiles}
	case ci.CompareCommits:
		c := g.graph.Compare(r.Base, r.Head)
		return ci.Comparison{Status: ci.Relation(c.Status()), AheadBy: len(c.Ahead), BehindBy: c.BehindBy, Files: ci.Files{Names: c.FileNames(), CutShort: g.moreFiles}}
	case ci.ListCommits:
		commits, found := g.graph.FirstParents(r.Base, r.Head)
		return ci.Commits{SHAs: commits, Diverged: !found}
	case ci.FindMergedPR:
		return g.mergedPRs[r.SHA]
	case ci.FetchCommands:
		s.observed.Receive(nil, g.undelivered != nil)
		s.state.Comments, g.undelivered = append(s.state.Comments, g.undelivered...), nil
		return struct{}{}
	case ci.ReadFailedPulls:
		return s.failedPulls()
	case ci.ReadPeers:
		// Whether GitHub shows the gate open is left to this subject, so that the rules alone must heed its peers.
		return ci.Peers{States: s.peerStates(), Green: s.writer().Gate([]ci.State{s.state}).State == report.Success}
	case ci.Enqueue:
		g.queue.Queued, g.enqueued = true, append(g.enqueued, r.SHA)
		return struct{}{}
	case ci.Dequeue:
		s.leaveQueue("manual")
		return struct{}{}
	case ci.ReadQueue:
		g.queue.Merged = g.pr.Merged
		return g.queue
	case ci.MergePR:
		g.merged = append(g.merged, r.SHA)
		s.markMerged("robot")
		return struct{}{}
	}
	return nil
}

func (s *story) peerStates() (states []ci.State) {
	for _, peer := range s.github.peers {
		states = append(states, peer.state)
	}
	return states
}

func (s *story) writer() report.Writer {
	return report.Writer{Project: s.project, Login: "robot", Now: s.now, Link: func(job string, _ int) string { return "https://ci.example.org/" + job }}
}

// publish posts the replies and notices that are ready.
func (s *story) publish() {
	for _, c := range s.state.Comments {
		switch {
		case c.Stage != ci.Answered:
		case c.Notice != nil:
			s.github.notices = append(s.github.notices, s.writer().Reply(c, s.state))
		default:
			s.github.replies[comment(c.ID)] = s.writer().Reply(c, s.state)
		}
	}
}

// newBranchStory is a project before sha(1) is pushed to one of its branches, which open then does.
func newBranchStory(t *testing.T, branch, spec string) *story {
	s := newStory(t, "branches: [master, 'gh-readonly-queue/**']\n"+spec)
	s.state.Subject = ci.Branch("a/b", branch, sha(1))
	s.github.pr = ci.Facts{SHA: sha(1), Tip: sha(1), Base: "master", BaseSHA: sha(1)}
	return s
}

// open delivers the news of the subject's first head.
func (s *story) open() *story {
	s.hint(ci.HintHead)
	return s
}

// findOld has a first start of ci-bot come across the pull request, which is a day old.
func (s *story) findOld() *story {
	s.github.pr.CreatedAt = beginning.Add(-24 * time.Hour)
	s.hint(ci.HintFacts)
	return s
}

// sharesHeadWith makes another story's subject one that has the same head.
func (s *story) sharesHeadWith(peer *story) {
	if peer.state.Subject.Number != 0 {
		peer.state.Subject.Number = 2
	}
	s.github.peers = append(s.github.peers, peer)
}

// change changes the subject a moment from now, and delivers the news.
func (s *story) change(hint ci.Hint, edit func(pr *ci.Facts)) {
	s.wait(2 * time.Second)
	before := s.github.pr.SHA
	edit(&s.github.pr)
	s.github.pr.UpdatedAt = s.now.Truncate(time.Second)
	if before == s.github.pr.SHA {
		before = ""
	}
	s.hint(hint, ci.HintExpect(s.github.pr, before))
}

func (s *story) push(to string) {
	s.change(ci.HintHead, func(pr *ci.Facts) { pr.SHA = to; clear(s.github.checks) })
}
func (s *story) changeBase(to string) { s.change(ci.HintFacts, func(pr *ci.Facts) { pr.Base = to }) }
func (s *story) markReady()           { s.change(ci.HintHead, func(pr *ci.Facts) { pr.Draft = false }) }
func (s *story) close()               { s.change(ci.HintFacts, func(pr *ci.Facts) { pr.Closed = true }) }
func (s *story) reopen()              { s.change(ci.HintHead, func(pr *ci.Facts) { pr.Closed = false }) }
func (s *story) deleteBranch()        { s.close() }
func (s *story) dropGroup()           { s.hint(ci.HintDropped) }

// label applies a label to the pull request, and delivers the news.
func (s *story) label(name string) {
	s.change(ci.HintFacts, func(pr *ci.Facts) { pr.Labels = append(slices.Clip(pr.Labels), name) })
}

// unlabel removes a label from the pull request, and delivers the news.
func (s *story) unlabel(name string) {
	s.change(ci.HintFacts, func(pr *ci.Facts) {
		pr.Labels = slices.DeleteFunc(slices.Clone(pr.Labels), func(label string) bool { return strings.EqualFold(label, name) })
	})
}

// pushToBranch moves the story's branch on to a later head, which is a subject of its own.
func (s *story) pushToBranch() {
	s.github.pr.Tip, s.github.pr.Overtaken = sha(2), true
	s.hint(ci.HintFacts)
}

// pushToBase moves the tip of the pull request's base.
func (s *story) pushToBase(to string) {
	s.github.baseTip = to
	s.hint(ci.HintBaseMoved)
}

// pushAndPushBack pushes a commit and restores the head, both before ci-bot reads the pull request.
func (s *story) pushAndPushBack(other string) {
	pr := &s.github.pr
	between := *pr
	between.SHA, between.UpdatedAt, pr.UpdatedAt = other, s.now.Add(-time.Second), s.now
	s.hint(ci.HintHead, ci.HintExpect(between, pr.SHA), ci.HintExpect(*pr, other))
}

// githubLags makes readings show the pull request as it is now, for this long.
func (s *story) githubLags(length time.Duration) {
	s.github.lagging, s.github.lagEnds = s.github.pr, s.now.Add(length)
}

func (s *story) mergeByHand(login string) {
	s.change(ci.HintFacts, func(*ci.Facts) { s.markMerged(login) })
}

func (s *story) markMerged(login string) {
	pr, at := &s.github.pr, s.now.Truncate(time.Second)
	pr.Closed, pr.Merged, pr.MergedBy, pr.MergedAt, pr.UpdatedAt = true, true, login, at, at
}

// check sets another system's status on the head, and delivers the news.
func (s *story) check(name string, state report.State) {
	s.checkUndelivered(name, state)
	s.hint(ci.HintChecks)
}

func (s *story) checkUndelivered(name string, state report.State) {
	s.github.checks[strings.ToLower(name)] = map[report.State]ci.CheckResult{success: ci.CheckPassed, pending: ci.CheckPending, failing: ci.CheckFailed}[state]
}

// comment identifies a comment that was written in a story.
type comment string

// circumstance is something unusual about a comment.
type circumstance func(*ci.Comment)

func edited(c *ci.Comment)         { c.Edited = true }
func onAnIssue(c *ci.Comment)      { c.OnIssue = true }
func inMissedReview(c *ci.Comment) { c.Unverified = true }

func writtenAt(at time.Time) circumstance { return func(c *ci.Comment) { c.CreatedAt = at } }

// afterCommands says how many commands the writer gave in the hour before.
func afterCommands(count int) circumstance { return func(c *ci.Comment) { c.Earlier = count } }

// say writes a comment a moment from now, and delivers it.
func (s *story) say(login, body string, circumstances ...circumstance) comment {
	return s.deliver(s.write(login, body, circumstances...))
}

// write writes a comment a moment from now. Until it is delivered, only a listing shows it.
func (s *story) write(login, body string, circumstances ...circumstance) comment {
	s.wait(2 * time.Second)
	s.github.comments++
	c := &ci.Comment{ID: fmt.Sprint("comment/", s.github.comments), Author: login, CreatedAt: s.now.Truncate(time.Second), Commands: s.project.Vocabulary.Parse(body)}
	for _, apply := range circumstances {
		apply(c)
	}
	s.github.undelivered = append(s.github.undelivered, c)
	return comment(c.ID)
}

func (s *story) deliver(id comment) comment {
	var rest []*ci.Comment
	for _, c := range s.github.undelivered {
		if comment(c.ID) == id {
			s.state.Comments = append(s.state.Comments, c)
		} else {
			rest = append(rest, c)
		}
	}
	s.github.undelivered = rest
	s.observed.Receive(nil, true)
	s.decide()
	return id
}

// pushUndelivered is a push that neither a reading nor a delivery shows until deliver is called.
func (s *story) pushUndelivered(to string) (deliver func()) {
	s.wait(2 * time.Second)
	before, at := s.github.pr.SHA, s.now.Truncate(time.Second)
	return func() {
		s.github.pr.SHA, s.github.pr.UpdatedAt = to, at
		s.hint(ci.HintHead, ci.HintExpect(s.github.pr, before))
	}
}
