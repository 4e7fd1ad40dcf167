package ci_test

import (
	"testing"
	"time"
)

func TestTheGateIsGreenOnlyOnceEveryRequiredVariantHasPassed(t *testing.T) {
	s := newStory(t, manual+twoJobs).open()
	s.wantGate(pending, "Not run", "@bot run ci")
	s.say("author", "@bot run ci")
	s.end("lint", "SUCCESS")
	s.wantGate(pending, "Waiting for unit")
	s.end("unit", "SUCCESS")
	s.wantGate(success)
}

func TestTheGateFailsAsSoonAsARequiredVariantEndsWithoutPassing(t *testing.T) {
	const readFirst = "The summary comment says what to do"
	for result, advice := range map[string]string{"FAILURE": readFirst, "UNSTABLE": readFirst, "ABORTED": "Comment: @bot run ci [failed]"} {
		s := newStory(t, twoJobs).open()
		s.end("unit", result)
		s.wantGate(failing, "Not passed: unit. "+advice)
	}
}

func TestTheSummaryLeavesTheAdviceOnAFailureToItsVerdict(t *testing.T) {
	s := failedStory(t, oneJob, compileError)
	s.wantSummary("- Not passed: `unit`. The verdicts below say what to do.\n")
}

func TestARerunClosesTheGate(t *testing.T) {
	s := newStory(t, oneJob).open()
	s.pass()
	s.say("author", "@bot run ci")
	s.wantGate(pending)
}

func TestTheGateIgnoresOptionalAndManualJobs(t *testing.T) {
	s := newStory(t, "jobs: [{name: unit}, {name: extra, optional: true}, {name: soak, trigger: manual}]").open()
	s.say("author", "@bot run ci [soak]")
	s.end("extra", "FAILURE")
	s.end("soak", "FAILURE")
	s.end("unit", "SUCCESS")
	s.wantGate(success)
}

func TestAPassOlderThanMaxAgeNoLongerCountsAndIsAmongTheFailed(t *testing.T) {
	s := newStory(t, "gate: {maxAge: 24h}\n"+oneJob).open()
	s.pass()
	s.wait(24*time.Hour - time.Minute)
	s.wantGate(success)
	s.wait(time.Minute)
	s.wantGate(pending, "Passed over 24h ago")
	s.say("author", "@bot run ci [failed]")
	s.wantRunning("unit")
}

func TestANewHeadOrBaseBranchVoidsResultsAndOverrides(t *testing.T) {
	for name, change := range map[string]func(*story){
		"a new head":           func(s *story) { s.push(sha(2)) },
		"the head pushed back": func(s *story) { s.push(sha(2)); s.push(sha(1)) },
		"a new base branch":    func(s *story) { s.changeBase("release") },
	} {
		t.Run(name, func(t *testing.T) {
			s := newStory(t, twoJobs).open()
			s.end("lint", "SUCCESS")
			s.say("admin", "@bot override [unit] no machine")
			s.wantGate(success)
			change(s)
			s.wantGate(pending, "Waiting for lint, unit")
		})
	}
}

func TestNewCommitsOnTheBaseVoidNothing(t *testing.T) {
	s := newStory(t, oneJob).open()
	s.pass()
	s.pushToBase(sha(7))
	s.wait(time.Hour)
	s.wantGate(success)
}

const requireCLA = "gate: {require: [CLA]}\n"

func TestTheGateFollowsARequiredCheckInAnyLetterCase(t *testing.T) {
	s := newStory(t, requireCLA+oneJob).open()
	s.pass()
	s.wantGate(pending, "CLA")
	for _, state := range []statusState{failing, pending, success} {
		s.check("cla", state)
		s.wantGate(state)
	}
}

func TestARequiredCheckWhoseDeliveryIsLostIsSeenWithinAnHour(t *testing.T) {
	s := newStory(t, requireCLA+oneJob).open()
	s.pass()
	s.wait(48 * time.Hour)
	s.checkUndelivered("CLA", success)
	s.wait(time.Hour)
	s.wantGate(success)
}

func TestPullRequestsThatShareAHeadAreGreenOnlyTogether(t *testing.T) {
	s, other := newStory(t, oneJob).open(), newStory(t, oneJob).open()
	s.sharesHeadWith(other)
	s.pass()
	s.wantGate(pending, "#2")
	other.close()
	s.wantGate(success)
}

func TestAHeadOfBothABranchAndAPullRequestShowsThePullRequestsGate(t *testing.T) {
	s := newStory(t, oneJob).open()
	s.sharesHeadWith(newBranchStory(t, "master", oneJob).open())
	s.pass()
	s.wantGate(success)
}

func TestAHoldKeepsTheGateClosedThroughPushes(t *testing.T) {
	s := newStory(t, oneJob).open()
	s.say("author", "@bot hold")
	s.push(sha(2))
	s.pass()
	s.wantGate(pending, "Held by author", "@bot unhold")
	s.say("author", "@bot unhold")
	s.wantGate(success)
}

func TestAnAuthorsUnholdLiftsOnlyTheirOwnHold(t *testing.T) {
	s := newStory(t, oneJob).open()
	s.say("author", "@bot hold")
	s.say("committer", "@bot hold")
	s.wantReply(s.say("author", "@bot unhold"), "Still held by `committer`")
	want(t, "holds", s.holds(), "committer")
}

func TestAnUnholdThatIsFoundLateLiftsNoLaterHold(t *testing.T) {
	s := newStory(t, oneJob).open()
	late := s.write("committer", "@bot unhold")
	s.say("author", "@bot hold")
	s.deliver(late)
	want(t, "holds", s.holds(), "author")
}

func TestAnOverrideCountsAsAPassAndStopsNoBuild(t *testing.T) {
	s := newStory(t, requireCLA+oneJob).open()
	s.say("admin", "@bot override "+sha(1)+" [unit, cla] the machines are down")
	s.wantStatus("unit", success, "admin", "the machines are down")
	s.wantGate(success, "overridden")
	s.wantRunning("unit")
}

func TestAnOverrideNeedsAListAndAReason(t *testing.T) {
	for _, rest := range []string{"", " [unit]"} {
		s := newStory(t, oneJob).open()
		s.end("unit", "FAILURE")
		s.wantReply(s.say("admin", "@bot override"+rest), "a list and a reason")
		s.wantGate(failing)
	}
}

func TestAfterOverrideCancelTheGateGoesByRealResults(t *testing.T) {
	s := newStory(t, oneJob).open()
	s.end("unit", "FAILURE")
	s.say("admin", "@bot override [unit] flaky")
	s.wantGate(success)
	s.say("admin", "@bot override cancel")
	s.wantGate(failing)
}
