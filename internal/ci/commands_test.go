package ci_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"ci-bot/internal/ci"
)

func TestEachCommandNeedsItsRole(t *testing.T) {
	people := []string{"stranger", "author", "committer", "admin"}
	for command, least := range map[string]string{
		"help": "stranger", "run ci": "author", "cancel": "author", "hold": "author", "unhold": "author",
		"ok " + sha(1): "committer", "merge": "committer", "merge cancel": "committer",
		"override [unit] down": "admin", "override cancel": "admin",
	} {
		for rank, login := range people {
			s := newStory(t, oneJob).open()
			refused := strings.Contains(s.reply(s.say(login, "@bot "+command)), "may not use")
			want(t, login+" is refused "+command, refused, rank < slices.Index(people, least))
		}
	}
}

func TestOnlyThoseWhomAJobNamesMayStartOrStopIt(t *testing.T) {
	s := newStory(t, manual+"jobs: [{name: deploy, who: committer}, {name: unit}]").open()
	s.wantReply(s.say("author", "@bot run ci"), "Only for committers : [deploy]")
	s.wantRunning("unit")
	s.say("committer", "@bot run ci [deploy]")
	s.say("author", "@bot cancel")
	s.wantRunning("deploy")
}

func TestHelpComesThoughRolesAreRefusedFasterThanThePullRequestIsRead(t *testing.T) {
	s := newStory(t, oneJob).open()
	s.refuses("read role", denied)
	s.answersAfter("read pull request", 100*time.Millisecond)
	help := s.say("visitor", "@bot help")
	s.wait(time.Minute)
	s.wantReply(help, "Who may")
}

func TestAStrangerGetsOneRefusalAndTheHelpOnce(t *testing.T) {
	s := newStory(t, manual+oneJob).open()
	s.wantReply(s.say("stranger", "@bot run ci"), "may not use")
	s.wantNoReply(s.say("Stranger", "@bot cancel"))
	s.wantReply(s.say("Stranger", "@bot help"), "Who may")
	s.wantNoReply(s.say("stranger", "@bot help"))

	s.wantReply(s.say("visitor", "@bot help"), "Who may")
	s.wantReply(s.say("visitor", "@bot run ci"), "may not use")
	s.wantNoReply(s.say("visitor", "@bot help\n@bot run ci"))
	s.wantBuilds(0)
}

func TestCommandsForOthersAndTheBotsOwnCommentsAreIgnored(t *testing.T) {
	s := newStory(t, manual+oneJob).open()
	s.wantNoReply(s.say("author", "@somebody run ci"))
	s.wantNoReply(s.say("robot", "@bot run ci"))
	s.wantBuilds(0)
	s.say("author", "@robot run ci")
	s.wantBuilds(1)
}

func TestCommandsWorkOnOpenPullRequestsOnly(t *testing.T) {
	s := newStory(t, manual+oneJob)
	s.wantReply(s.say("committer", "@bot run ci", onAnIssue), "pull requests only")
	s.open().close()
	s.wantReply(s.say("committer", "@bot run ci"), "is closed")
	s.wantBuilds(0)
}

func TestACommandFirstSeenAfterAnEditIsAskedForAgain(t *testing.T) {
	s := newStory(t, manual+oneJob).open()
	s.wantReply(s.say("author", "@bot run ci", edited), "give the command again")
	s.wantBuilds(0)
}

func TestAReviewFoundByTheCatchUpMayStartBuildsButNotMerge(t *testing.T) {
	s := newStory(t, manual+oneJob).open()
	s.wantReply(s.say("committer", "@bot run ci\n@bot merge "+sha(1), inMissedReview), "give the command again")
	s.wantRunning("unit")
	s.pass()
	s.wantNotMerged()
}

func TestRunStopsABuildAndStartsItAgain(t *testing.T) {
	s := newStory(t, oneJob).open()
	old := s.build("unit")
	s.wantReply(s.say("author", "@bot run ci"), "triggered : [unit]")
	old.wantState(stopped)
	s.wantRunning("unit")
}

func TestRunLetsAQueuedBuildKeepItsPlace(t *testing.T) {
	s := newStory(t, oneJob)
	s.jenkins.machinesBusy = true
	s.wantReply(s.open().say("author", "@bot run ci"), "keeping its place")
	s.build("unit").wantState(inQueue)
	s.wantBuilds(1)
}

func TestRunRestartsABuildThatLeftTheQueueUnseen(t *testing.T) {
	s := newStory(t, oneJob)
	s.jenkins.watcherBlind = true
	old := s.open().build("unit")
	s.wantReply(s.say("author", "@bot run ci"), "triggered : [unit]")
	old.wantState(stopped)
	s.wantRunning("unit")
}

func TestFailedMeansWhatEndedWithoutPassing(t *testing.T) {
	s := newStory(t, "jobs: [{name: aborted}, {name: broken}, {name: good}, {name: slow}]").open()
	s.end("aborted", "ABORTED")
	s.end("broken", "FAILURE")
	s.end("good", "SUCCESS")
	s.wantReply(s.say("author", "@bot run ci [failed]"), "triggered : [aborted, broken]")
	s.wantBuilds(6)
}

func TestCancelStopsABuildAndMakesItsStatusAnError(t *testing.T) {
	s := newStory(t, twoJobs).open()
	s.wantReply(s.say("author", "@bot cancel [unit]"), "Cancelled : [unit]")
	s.wantRunning("lint")
	s.wantStatus("unit", errored, "Cancelled by author")
}

func TestCancelTakesABuildOutOfTheQueue(t *testing.T) {
	s := newStory(t, oneJob)
	s.jenkins.machinesBusy = true
	s.open().say("author", "@bot cancel")
	s.build("unit").wantState(stopped)
}

func TestAReplyClaimsOnlyWhatJenkinsAccepted(t *testing.T) {
	s := newStory(t, manual+oneJob).open()
	s.refuses("start", unavailable)
	s.wantReply(s.say("author", "@bot run ci"), "Still waiting : [unit]", "503")
	s.refuses("start", notFound)
	s.say("author", "@bot cancel")
	s.wantReply(s.say("author", "@bot run ci"), "Not started : [unit]", "404")
}

func TestAReplyClaimsNoStopThatJenkinsHasNotAccepted(t *testing.T) {
	s := newStory(t, oneJob).open()
	s.refuses("stop", unavailable)
	s.wantReply(s.say("author", "@bot cancel"), "To be stopped as soon as Jenkins answers")
}

func TestACommandWaitsWhileGitHubCannotBeAsked(t *testing.T) {
	for _, call := range []string{"read role", "read pull request"} {
		t.Run(call, func(t *testing.T) {
			s := newStory(t, manual+oneJob).open()
			s.refuses(call, unavailable)
			c := s.say("committer", "@bot run ci")
			s.wait(time.Hour)
			s.wantNoReply(c)
			s.crash()
			s.recovers()
			s.wait(2 * time.Minute)
			s.wantReply(c, "triggered : [unit]")
			s.wantBuilds(1)
		})
	}
}

func TestARateLimitIsWaitedOutWithNoFurtherRequest(t *testing.T) {
	s := newStory(t, manual+oneJob).open()
	s.refuses("read role", s.rateLimited(10*time.Minute))
	s.say("committer", "@bot run ci")
	s.recovers()
	s.wait(9 * time.Minute)
	s.wantBuilds(0)
	s.wait(time.Minute)
	s.wantBuilds(1)
}

func TestAnAuthorsCancelWorksWhileGitHubIsLimiting(t *testing.T) {
	s := newStory(t, oneJob).open()
	s.refuses("read pull request", s.rateLimited(time.Hour))
	s.refuses("read role", s.rateLimited(time.Hour))
	s.say("author", "@bot cancel")
	s.wantRunning("")
}

func TestACommandThatIsFoundLateDoesNotUndoALaterOne(t *testing.T) {
	for _, c := range []struct{ late, later, running string }{{"run ci", "cancel", ""}, {"cancel", "run ci", "unit"}} {
		s := newStory(t, oneJob).open()
		late := s.write("author", "@bot "+c.late)
		s.say("author", "@bot "+c.later)
		s.wantReply(s.deliver(late), "a later command")
		s.wantRunning(c.running)
	}
}

func TestACancelThatIsFoundLateDoesNotUndoALaterPush(t *testing.T) {
	s := newStory(t, oneJob).open()
	late := s.write("author", "@bot cancel")
	s.push(sha(2))
	s.wantReply(s.deliver(late), "commit came first")
	s.wantRunning("unit")
}

const fiveAnHour = "access: {commandsPerHour: 5}\n" + manual + oneJob

func TestAnAuthorOverTheHourlyLimitIsToldOnce(t *testing.T) {
	s := newStory(t, fiveAnHour).open()
	s.wantReply(s.say("author", "@bot run ci", afterCommands(5)), "5 commands an hour")
	s.wantNoReply(s.say("author", "@bot run ci", afterCommands(6)))
	s.wantBuilds(0)
}

func TestTheHourlyLimitSparesCommittersAndTheLastCommandWithinIt(t *testing.T) {
	s := newStory(t, fiveAnHour).open()
	s.say("author", "@bot run ci", afterCommands(4))
	s.say("committer", "@bot run ci", afterCommands(50))
	s.wantBuilds(2)
}

func TestAnAuthorOverTheHourlyLimitMayStillHold(t *testing.T) {
	s := newStory(t, fiveAnHour).open()
	over := afterCommands(5)
	s.say("author", "@bot run ci", over)
	s.wantReply(s.say("author", "@bot run ci\n@bot hold", over), "stays closed")
	s.wantNoReply(s.say("author", "@bot hold for a new reason", over))
	s.say("author", "@bot unhold", over)
	want(t, "holds", s.holds(), "author (for a new reason)")
	s.wantBuilds(0)
}

func TestTheAuditRecordHasEachCommandRefusalAndMergeWithItsRule(t *testing.T) {
	s := newStory(t, oneJob).open()
	s.say("author", "@bot merge")
	s.say("admin", "@bot override "+sha(1)+" [unit] no devices")
	s.say("committer", "@bot merge "+sha(1))
	s.wait(time.Minute)
	s.wantAudit(
		"author: merge REFUSED (needs the role committer, and has author)",
		"admin: override (admin by login)",
		"committer: merge (committer by permission write)",
		"committer: merged (the gate was open; committer by permission write)",
	)
	want(t, "kept beyond the retention", s.auditKinds(ci.Entry.Lasting), "override, merged")
	want(t, "shown to admins as exceptions", s.auditKinds(ci.Entry.Exception), "override")
}
