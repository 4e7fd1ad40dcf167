package ci_test

import (
	"testing"
	"time"

	"ci-bot/internal/ci"
)

const branchJobs = `jobs: [{name: unit}, {name: quick, runOn: [pulls]}, {name: long, runOn: [pushes]}, {name: nightly, runOn: [], schedule: "0 2 * * *"}]`

// takeErrands gives the story's subject these errands, whomever they were for.
func (s *story) takeErrands(errands []ci.Directive) {
	for _, errand := range errands {
		s.state.Comments = append(s.state.Comments, errand.Errand)
	}
	s.observed.Receive(nil, true)
	s.decide()
}

func TestRunOnSaysWhereAJobStartsAndIsRequired(t *testing.T) {
	for running, s := range map[string]*story{
		"quick unit": newStory(t, "branches: [master]\n"+branchJobs),
		"long unit":  newBranchStory(t, "master", branchJobs),
	} {
		s.open().wantRunning(running)
		s.end("unit", "SUCCESS")
		s.wantGate(pending)
		s.pass()
		s.wantGate(success)
	}
	newBranchStory(t, "gh-readonly-queue/master/pr-1-abc", branchJobs).open().wantRunning("quick unit")

	s := newStory(t, manual+"branches: [master]\n"+branchJobs).open()
	s.wantReply(s.say("author", "@bot run ci [long]"), "Only for committers")
	s.say("committer", "@bot run ci [long]")
	s.wantRunning("long")
}

func TestAnErrandWaitsForGitHubToShowItsCommitAsTheTip(t *testing.T) {
	s := newStory(t, manual+"branches: [master]\n"+multibranchJob).open()
	s.say("committer", "@bot run ci on master")

	branch := newBranchStory(t, "master", multibranchJob)
	branch.github.pr.Tip, branch.github.pr.Overtaken = sha(2), true
	branch.githubLags(2 * time.Second)
	branch.github.pr.Tip, branch.github.pr.Overtaken = sha(1), false
	branch.takeErrands(s.repository.errands)
	branch.wait(10 * time.Second)
	branch.wantRunning("unit")
}

func TestACommitterBuildsABranchsTipFromAnywhere(t *testing.T) {
	s := newStory(t, manual+"branches: [master, 'gh-readonly-queue/**']\n"+branchJobs).open()
	s.wantReply(s.say("author", "@bot run ci on master"), "may not build `master`")
	s.wantReply(s.say("committer", "@bot run ci on v1.x", onAnIssue), "`on v1.x` cannot be obeyed")
	s.wantReply(s.say("committer", "@bot run ci on gh-readonly-queue/master/pr-1-abc"), "cannot be obeyed")
	s.refuses("read base", notFound)
	s.wantReply(s.say("committer", "@bot run ci on master"), "GitHub has no branch `master`")
	s.recovers()
	want(t, "errands", len(s.repository.errands), 0)

	branch := newBranchStory(t, "master", branchJobs).open()
	branch.end("unit", "SUCCESS")
	branch.end("long", "FAILURE")
	s.wantReply(s.say("committer", "@bot run ci [failed, nightly] on master", onAnIssue), "Asked for on `master` at 9999999 : [nightly, whatever has not passed there]")
	s.wantBuilds(0)
	want(t, "the errand's subject", s.repository.errands[0].To, ci.Branch("a/b", "master", sha(9)))
	branch.takeErrands(s.repository.errands)
	branch.wantRunning("long nightly")
	branch.wantAudit("committer: run (asked for on an issue or a pull request)")
}

func TestAScheduleComesDueOnceHoweverLongCIBotWasDown(t *testing.T) {
	s := newBranchStory(t, "master", branchJobs)
	tips := map[string]string{"master": sha(1), "gh-readonly-queue/master/pr-1-abc": sha(2)}
	errands, schedules, again := ci.Schedules{}.Due(s.project, "a/b", tips, beginning, beginning.Add(time.Hour))
	want(t, "errands before the time", len(errands), 0)
	want(t, "the next time", again, beginning.Add(2*time.Hour))

	restarted := beginning.Add(72 * time.Hour).In(time.FixedZone("", 5*3600))
	errands, schedules, again = schedules.Due(s.project, "a/b", tips, restarted, restarted)
	want(t, "errands after three days", len(errands), 1)
	want(t, "the next time", again, beginning.Add(74*time.Hour))
	none, _, _ := schedules.Due(s.project, "a/b", tips, restarted, restarted.Add(time.Hour))
	want(t, "errands an hour later", len(none), 0)

	s.takeErrands(errands) // on a head from before ci-bot's first start
	s.wantRunning("nightly")
	want(t, "it goes behind a later run", s.run("nightly").PlaceInLine().After(s.run("nightly").Slot.Since.Add(24*time.Hour)), true)
	s.wantAudit("ci-bot: schedule (the job's schedule is 0 2 * * *)")
}

func TestARefusedBranchIsAnsweredWithThoseThatCanBeBuilt(t *testing.T) {
	for branches, reply := range map[string]string{
		"[master, 'gh-readonly-queue/**', 'release/*']": "as the branches that can be built are `master`, `release/*`.",
		"['gh-readonly-queue/**']":                      "as this project builds no branch on request.",
	} {
		s := newStory(t, manual+"branches: "+branches+"\n"+oneJob).open()
		s.wantReply(s.say("committer", "@bot run ci on main"), "`on main` cannot be obeyed, "+reply)
	}
}
