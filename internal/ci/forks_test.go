package ci_test

import (
	"testing"
	"time"
)

const approveForks = "access: {forks: approve}\n"

// forkStory is a pull request from a fork, before it is opened.
func forkStory(t *testing.T, author, spec string) *story {
	s := newStory(t, spec)
	s.github.pr.Fork, s.github.pr.Author = true, author
	return s
}

func TestAnOutsidersCommitWaitsForOK(t *testing.T) {
	s := forkStory(t, "author", approveForks+oneJob).open()
	s.wantBuilds(0)
	s.wantStatus("unit", pending, "approval")
	s.wantSummary("@bot ok " + sha(1))
	s.wantReply(s.say("committer", "@bot ok "+sha(1)), "triggered : [unit]")
	s.wantRunning("unit")
}

func TestNothingButACommittersOKWithTheFullIDApproves(t *testing.T) {
	for _, c := range []struct{ login, command, reply string }{
		{"committer", "ok", "full id"},
		{"committer", "ok " + sha(1)[:12], "full id"},
		{"committer", "ok " + sha(2), "not the head"},
		{"committer", "run ci", "approval"},
		{"author", "ok " + sha(1), "may not use"},
	} {
		s := forkStory(t, "author", approveForks+oneJob).open()
		s.wantReply(s.say(c.login, "@bot "+c.command), c.reply)
		s.wantBuilds(0)
	}
}

func TestAnOKApprovesNoLaterCommit(t *testing.T) {
	s := forkStory(t, "author", approveForks+oneJob).open()
	s.say("committer", "@bot ok "+sha(1))
	s.push(sha(2))
	s.wantRunning("")
	s.wantGate(pending, "ok "+sha(2))
}

func TestOnlyAnOutsidersForkUnderForksApproveNeedsApproval(t *testing.T) {
	forkStory(t, "committer", approveForks+oneJob).open().wantRunning("unit")
	forkStory(t, "author", oneJob).open().wantRunning("unit")
	newStory(t, approveForks+oneJob).open().wantRunning("unit")
}

func TestAForkIsNotBuiltWhileGitHubCannotSayWhoItsAuthorIs(t *testing.T) {
	s := forkStory(t, "committer", approveForks+oneJob)
	s.refuses("read role", unavailable)
	s.open().wait(time.Hour)
	s.wantBuilds(0)
	s.recovers()
	s.wait(2 * time.Minute)
	s.wantRunning("unit")
}

func TestTheForkOfAFormerCommitterNeedsApproval(t *testing.T) {
	s := forkStory(t, "committer", approveForks+oneJob).open()
	s.github.committers["committer"] = false
	s.say("committer", "@bot run ci")
	s.wantStatus("unit", pending, "approval")
	s.wantBuilds(1)
}

func TestABuildThatJenkinsStartsForAnUnapprovedCommitIsStopped(t *testing.T) {
	s := forkStory(t, "author", approveForks+multibranchJob).open()
	s.jenkinsBuilds("unit").sighted().wantState(stopped)
	s.wantStatus("unit", pending, "approval")
}

func TestAMultibranchBuildOfACommitPushedAfterTheOKIsStopped(t *testing.T) {
	s := forkStory(t, "author", approveForks+multibranchJob).open()
	s.jenkins.machinesBusy = true
	s.say("committer", "@bot ok "+sha(1))
	s.github.pr.SHA = sha(2) // the push has yet to be delivered
	s.build("unit").leaveQueue()
	s.build("unit").wantState(stopped)
	s.wantGate(pending, "ok "+sha(2))
}
