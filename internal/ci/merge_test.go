package ci_test

import (
	"strings"
	"testing"
	"time"

	"ci-bot/internal/ci"
)

// mergeStory is a pull request whose builds are under way, and which a committer has asked to merge.
func mergeStory(t *testing.T, spec string) *story {
	s := newStory(t, spec).open()
	s.wantReply(s.say("committer", "@bot merge "+sha(1)), "will be merged")
	return s
}

func TestMergeMergesTheHeadOnceTheGateIsGreen(t *testing.T) {
	s := mergeStory(t, twoJobs)
	s.end("lint", "SUCCESS")
	s.wait(time.Hour)
	s.wantNotMerged()
	s.end("unit", "SUCCESS")
	s.wait(time.Hour)
	s.wantMerged(sha(1))
	s.wantNoNotice()
}

func TestARequestToMergeIsWithdrawn(t *testing.T) {
	for name, withdraw := range map[string]func(*story){
		"by merge cancel":      func(s *story) { s.wantReply(s.say("committer", "@bot merge cancel"), "withdrawn") },
		"by a push":            func(s *story) { s.push(sha(2)); s.wantNotice("not merged", "newer commit") },
		"by a new base branch": func(s *story) { s.changeBase("release"); s.wantNotice("not merged", "base branch") },
		"by a close":           func(s *story) { s.close(); s.reopen(); s.wantNotice("not merged", "closed") },
	} {
		t.Run(name, func(t *testing.T) {
			s := mergeStory(t, oneJob)
			withdraw(s)
			s.pass()
			s.wantGate(success)
			s.wantNotMerged()
		})
	}
}

func TestAMergeThatIsFoundLateDoesNotUndoItsCancel(t *testing.T) {
	s := newStory(t, oneJob).open()
	late := s.write("committer", "@bot merge "+sha(1))
	s.say("committer", "@bot merge cancel")
	s.wantReply(s.deliver(late), "a later command")
	s.pass()
	s.wantNotMerged()
}

func TestAllThatAMergeRestsOnIsReadAgainBeforeIt(t *testing.T) {
	for name, changeUndelivered := range map[string]func(*story){
		"the head":               func(s *story) { s.github.pr.SHA = sha(2) },
		"the base":               func(s *story) { s.github.pr.Base = "release" },
		"a conflict":             func(s *story) { s.github.pr.Conflict = true },
		"a required check":       func(s *story) { s.checkUndelivered("CLA", failing) },
		"the committer's rights": func(s *story) { s.github.committers["committer"] = false },
		"the comments":           func(s *story) { s.write("author", "@bot hold") },
	} {
		t.Run(name, func(t *testing.T) {
			s := mergeStory(t, requireCLA+oneJob)
			s.check("CLA", success)
			changeUndelivered(s)
			s.pass()
			s.wait(time.Hour)
			s.wantNotMerged()
		})
	}
}

func TestAMergeWaitsOnlyForAnUnjudgedCommandThatMayStopIt(t *testing.T) {
	for command, waits := range map[string]bool{
		"hold": true, "merge cancel": true, "cancel the merge please": true, "override cancel [a]": true,
		"help": false, "hlep": false, "retest": false, "hold cancel": false, "override [a] down": false,
	} {
		s := newStory(t, oneJob).open()
		s.say("admin", "@bot merge "+sha(1))
		s.refuses("read role", s.rateLimited(time.Hour))
		s.say("somebody", "@bot "+command)
		s.pass()
		want(t, "the merge waits for "+command, s.count("merge") == 0, waits)
	}
}

func TestAMergeWaitsForPullRequestsThatShareTheHead(t *testing.T) {
	s, other := mergeStory(t, oneJob), newStory(t, oneJob).open()
	s.sharesHeadWith(other)
	s.pass()
	s.wait(time.Minute)
	s.wantNotMerged()
	other.pass()
	s.wait(time.Minute)
	s.wantMerged(sha(1))
}

func TestAMergeThatGitHubRefusesForNowIsTriedAgainForAWhile(t *testing.T) {
	for name, c := range map[string]struct {
		refusal         failure
		still, noLonger time.Duration
	}{
		"five minutes if the base was modified": {baseModified, 4 * time.Minute, 8 * time.Minute},
		"a day if a check has yet to end":       {checkAwaited, 23 * time.Hour, 25 * time.Hour},
	} {
		t.Run(name, func(t *testing.T) {
			s := mergeStory(t, oneJob)
			s.refuses("merge", c.refusal)
			s.pass()
			s.wait(c.still)
			s.wantSummary("The merge is waiting")
			s.wait(c.noLonger - c.still)
			s.wantNotice("not merged")
		})
	}
}

func TestAMergeGoesThroughOnceGitHubNoLongerRefusesIt(t *testing.T) {
	for _, refusal := range []failure{baseModified, checkAwaited, unavailable} {
		s := mergeStory(t, oneJob)
		s.refuses("merge", refusal)
		s.pass()
		s.recovers()
		s.wait(time.Minute)
		s.wantMerged(sha(1))
	}
}

func TestAnyOtherRefusalIsToldOnceAndEndsTheRequest(t *testing.T) {
	s := mergeStory(t, oneJob)
	s.refuses("merge", reviewMissing)
	s.pass()
	s.recovers()
	s.wait(time.Hour)
	s.wantNotice("A review is required")
	s.wantNotMerged()
}

func TestAMergeWhoseAnswerIsLostIsNotRepeated(t *testing.T) {
	s := mergeStory(t, oneJob)
	s.losesAnswers("merge")
	s.pass()
	s.wait(time.Hour)
	s.wantMerged(sha(1))
	s.wantNoNotice()
}

func TestAConflictFromAPushToTheBaseEndsARequestToMergeAtOnce(t *testing.T) {
	s := mergeStory(t, oneJob)
	s.github.pr.Conflict = true
	s.pushToBase(sha(7))
	s.wait(5 * time.Second)
	s.wantNotice("conflicts")
}

func TestOtherPullRequestsAreCheckedForAConflictAfterAQuarterOfTheirQuietTime(t *testing.T) {
	s := newStory(t, manual+oneJob).open()
	s.wait(4 * time.Hour)
	before := s.count("read pull request")
	s.pushToBase(sha(7))
	s.wait(59 * time.Minute)
	s.pushToBase(sha(6))
	want(t, "readings within the hour", s.count("read pull request")-before, 0)
	s.wait(2 * time.Minute)
	want(t, "readings after it", s.count("read pull request")-before, 1)
}

func TestAMergeByHandIsPointedOutOnlyIfTheGateWasClosed(t *testing.T) {
	s := newStory(t, twoJobs).open()
	s.end("lint", "SUCCESS")
	s.say("author", "@bot hold")
	s.mergeByHand("admin")
	s.wantNotice("`admin` merged", "Not passed: `unit`.", "Held by `author`")

	s = newStory(t, twoJobs).open()
	s.pass()
	s.mergeByHand("admin")
	s.wantNoNotice()
}

func TestACommandWithNoIDIsForTheHeadThatWasSeenBeforeIt(t *testing.T) {
	nothing := func(*story) {}
	for name, c := range map[string]struct {
		author          string
		before, between func(*story) // before the comment is written, and between that and its delivery
		obeyed          bool
	}{
		"another's, once a build has ended": {"author", (*story).pass, nothing, true},
		"another's, before that":            {"author", nothing, (*story).pass, false},
		"one's own, at once":                {"admin", nothing, nothing, true},
		"one's own, with a push in between": {"admin", nothing, func(s *story) { s.push(sha(2)) }, false},
		"a head that passed before is pushed back": {"author",
			func(s *story) { s.pass(); s.push(sha(2)); s.pass() }, func(s *story) { s.push(sha(1)) }, false},
		"another head came and went between two readings": {"author", (*story).pass, func(s *story) { s.pushAndPushBack(sha(2)) }, false},
	} {
		for command, confirmation := range map[string]string{"merge": "will be merged", "override [unit] why not": "overrode"} {
			t.Run(name+": "+strings.Fields(command)[0], func(t *testing.T) {
				s := newStory(t, requireCLA+oneJob) // the check keeps the gate closed, so that nothing is merged
				s.github.pr.Author = c.author
				c.before(s.open())
				written := s.write("admin", "@bot "+command)
				c.between(s)
				if s.deliver(written); c.obeyed {
					s.wantReply(written, confirmation)
				} else {
					s.wantReply(written, "a push may have slipped in")
				}
			})
		}
	}
}

func TestWhatMayBeMeantToStopAMergeWithdrawsTheRequest(t *testing.T) {
	for body, login := range map[string]string{
		"@bot don't merge": "author", "@bot hodl": "author", "@bot unmerge": "committer", "@bot stop merge": "committer", "@bot abort the merge": "committer",
		"@bot merge abort": "committer", "Please don't @bot merge": "committer", "@bot cancel auto-merge": "committer", "@bot\nhold": "author",
	} {
		t.Run(body, func(t *testing.T) {
			s := mergeStory(t, oneJob)
			s.say(login, body)
			s.pass()
			s.wait(time.Hour)
			s.wantNotMerged()
		})
	}
}

func TestARemarkByOthersLeavesARequestToMerge(t *testing.T) {
	s := mergeStory(t, oneJob)
	s.say("stranger", "@bot don't merge")
	s.say("author", "Can somebody @bot merge this?")
	s.pass()
	s.wait(time.Hour)
	s.wantMerged(sha(1))
}

func TestAMergeWaitsUntilGitHubCanShowAChangedCheck(t *testing.T) {
	s := mergeStory(t, requireCLA+oneJob)
	s.check("CLA", success)
	s.wait(time.Minute)
	s.hint(ci.HintChecks) // the delivery is ahead of what a reading shows
	s.pass()
	s.wait(2 * time.Second)
	s.checkUndelivered("CLA", failing)
	s.wait(5 * time.Second)
	s.wantGate(failing)
	s.wantNotMerged()
}

func TestAPasserByWhoseRoleIsUnknownDelaysNoMerge(t *testing.T) {
	s := mergeStory(t, "access: {committers: {users: [committer], teams: [a/core]}}\n"+oneJob)
	s.refuses("read role", denied)
	s.say("stranger", "@bot run ci")
	s.say("stranger", "@bot run ci")
	s.pass()
	s.wait(time.Hour)
	s.wantMerged(sha(1))
}

func TestAHoldOnAClosedPullRequestStandsWhenItIsReopened(t *testing.T) {
	s := newStory(t, oneJob).open()
	s.close()
	s.say("author", "@bot hold")
	s.reopen()
	want(t, "holds", s.holds(), "author")
}
