package ci_test

import (
	"testing"
	"time"
)

const (
	fullWhenRun = linkAxis + "jobs: [{name: lint}, {name: full, required: whenRun, matrix: {link: [shared, static]}}]"
	v8ByLabel   = "jobs: [{name: lint}, {name: v8, pullLabels: [v8 engine, deps]}]"
)

// failedFull is a pull request on which lint has passed, and full/static was asked for and has failed.
func failedFull(t *testing.T) *story {
	s := newStory(t, fullWhenRun).open()
	s.pass()
	s.wantGate(success)
	s.say("committer", "@bot run ci [full/static]")
	s.wantGate(pending, "full/static")
	s.end("full/static", "FAILURE")
	return s
}

func TestAVariantThatWasAskedForMustPassBeforeAMerge(t *testing.T) {
	s := failedFull(t)
	s.say("committer", "@bot merge")
	s.wait(time.Hour)
	s.wantGate(failing, "full/static")
	s.wantNotMerged()
	s.say("author", "@bot run ci [failed]")
	s.wantRunning("full/static")
	s.pass()
	s.wait(time.Minute)
	s.wantMerged(sha(1))
}

func TestAVariantThatWasAskedForIsRequiredOnLaterHeadsButNotStarted(t *testing.T) {
	s := failedFull(t)
	s.push(sha(2))
	s.wantRunning("lint")
	s.pass()
	s.wantGate(pending, "Not run: full/static", "@bot run ci [full/static]")
	s.wantSummary("`full/static` (asked for)", "a committer can comment `@bot cancel [full/static]`")
}

func TestOnlyACommittersCancelByNameEndsARequirement(t *testing.T) {
	s := failedFull(t)
	s.wantReply(s.say("author", "@bot cancel [full/static]"), "Still required : [full/static]")
	s.say("committer", "@bot cancel [full/static]", inMissedReview)
	for _, list := range []string{"", "[all]", "[failed]", "[link=static]", "[*/static]", "[full] except [full/static]"} {
		s.say("committer", "@bot cancel "+list)
	}
	s.wantGate(failing)
	s.say("committer", "@bot merge")
	s.wantReply(s.say("committer", "@bot cancel [full]"), "No longer required : [full/static]", "will be merged now")
	s.wait(time.Minute)
	s.wantMerged(sha(1))
}

func TestACommitterCanEndARequirementOnTheirOwnPullRequest(t *testing.T) {
	s := failedFull(t)
	s.github.committers["author"] = true
	s.say("author", "@bot cancel [full/static]")
	s.wantGate(success)
	s.say("author", "@bot run ci [failed]")
	s.wantRunning("")
	s.say("author", "@bot run ci [full/static]")
	s.wantGate(pending)
}

func TestRequestsAndWithdrawalsCountInTheOrderInWhichTheyWereWritten(t *testing.T) {
	s := failedFull(t)
	cancel := s.write("committer", "@bot cancel [full/static]")
	s.say("author", "@bot run ci [full/static]")
	s.deliver(cancel)
	s.wantGate(pending, "full/static")

	run := s.write("author", "@bot run ci [full]")
	s.say("committer", "@bot cancel [full]")
	s.deliver(run)
	s.wantGate(success)

	run = s.write("author", "@bot run ci [full/shared]")
	s.say("author", "@bot cancel")
	s.deliver(run)
	s.wantGate(pending, "Not run: full/shared")
}

func TestACommandThatIsNotAllowedMakesNothingRequired(t *testing.T) {
	s := newStory(t, "jobs: [{name: lint}, {name: full, required: whenRun, who: committer}]").open()
	s.pass()
	s.say("author", "@bot run ci [full]")
	s.wantGate(success)
}

func TestAMergeWaitsForARequestThatWasLostOrCannotBeJudgedYet(t *testing.T) {
	s := newStory(t, "access: {committers: {users: [committer], teams: [a/core]}}\n"+fullWhenRun).open()
	s.say("committer", "@bot merge "+sha(1))
	s.refuses("read role", unavailable)
	s.write("member", "@bot run ci [full]")
	s.pass()
	s.wait(time.Hour)
	s.wantNotMerged()
	s.recovers() // and GitHub says that they are no member
	s.wait(time.Hour)
	s.wantMerged(sha(1))
}

func TestPathsDoNotExcuseAVariantThatWasAskedFor(t *testing.T) {
	s := newStory(t, "jobs: [{name: lint}, {name: full, required: whenRun, paths: {include: [docs/]}}]").open()
	s.say("author", "@bot run ci [full]")
	s.push(sha(2))
	s.pass()
	s.wantGate(pending, "Not run: full")
}

func TestFailedIncludesAManualJobThatFailedButNotOneThatWasCancelled(t *testing.T) {
	const jobs = "jobs: [{name: lint}, {name: never, trigger: manual}, {name: stress, trigger: manual}, {name: soak, trigger: manual"
	s := newStory(t, jobs+"}]").open()
	s.say("author", "@bot run ci [soak, stress]")
	s.say("author", "@bot cancel [stress]")
	s.end("soak", "FAILURE")
	s.pass()
	s.wantGate(success)
	s.say("author", "@bot retest")
	s.wantRunning("soak")
	s.editConfig(jobs + ", required: whenRun}]")
	s.wantGate(pending, "soak")
}

func TestALabelStartsItsJobAndKeepsItRequired(t *testing.T) {
	s := newStory(t, v8ByLabel).open()
	s.pass()
	s.wantStatus("v8", success, "Skipped", "v8 engine or deps")
	s.wantGate(success)
	s.label("V8 Engine")
	s.wantRunning("v8")
	s.unlabel("v8 engine")
	s.wantGate(pending, "v8")
	s.push(sha(2))
	s.wantRunning("lint v8")
}

func TestUnderAManualTriggerALabelStartsNothing(t *testing.T) {
	s := newStory(t, manual+v8ByLabel).open()
	s.wantReply(s.say("author", "@bot run ci"), "Not started : [v8]")
	s.pass()
	s.label("deps")
	s.wantGate(pending, "@bot run ci [v8]")
	s.say("author", "@bot run ci")
	s.wantRunning("lint v8")
}

func TestNamingAJobStandsInForItsLabel(t *testing.T) {
	s := newStory(t, v8ByLabel).open()
	s.say("author", "@bot run ci [v8]")
	s.end("v8", "FAILURE")
	s.wantGate(failing, "v8")
}

func TestACancelByNameOutlastsTheLabelUntilItIsAppliedAnew(t *testing.T) {
	s := newStory(t, v8ByLabel).open()
	s.label("deps")
	s.end("v8", "FAILURE")
	s.say("committer", "@bot cancel [v8]")
	s.wantStatus("v8", failing)
	s.push(sha(2))
	s.wantRunning("lint")
	s.wantStatus("v8", success, "cancelled it by name")
	s.unlabel("deps")
	s.label("deps")
	s.wantRunning("lint v8")
}

func TestABranchBuildsAJobWithLabelsButNoneThatMustBeAskedFor(t *testing.T) {
	s := newBranchStory(t, "master", "gate: {minAge: 48h}\njobs: [{name: full, required: whenRun}, {name: v8, pullLabels: [deps]}]").open()
	s.wantGate(pending, "v8")
	s.pass()
	s.wantGate(success)
}

func TestABlockingLabelKeepsTheGateClosed(t *testing.T) {
	s := mergeStory(t, "pullLabels: {block: [blocked]}\n"+oneJob)
	s.github.pr.Labels = []string{"Blocked"} // its delivery is lost
	s.pass()
	s.wait(time.Hour)
	s.wantGate(pending, "Blocked by the label blocked")
	s.wantSummary("Blocked by the label `blocked`")
	s.wantNotMerged()
	s.unlabel("blocked")
	s.wait(time.Minute)
	s.wantMerged(sha(1))
}

func TestAMergeFollowsOnceThePullRequestIsOldEnough(t *testing.T) {
	s := mergeStory(t, "gate: {minAge: 48h}\n"+oneJob)
	s.pass()
	s.wait(beginning.Add(48*time.Hour - time.Second).Sub(s.now))
	s.wantGate(pending, "3 Jan 2030 00:00 UTC")
	want(t, "when the statuses change", s.writer().Expiry(append(s.peerStates(), s.state)), beginning.Add(48*time.Hour))
	s.wantNotMerged()
	s.wait(2 * time.Second)
	s.wantMerged(sha(1))
}

func TestAMergePastALabelOrTheMinimumAgeIsPointedOut(t *testing.T) {
	s := newStory(t, "gate: {minAge: 48h}\npullLabels: {block: [blocked]}\n"+oneJob).open()
	s.pass()
	s.label("blocked")
	s.mergeByHand("committer")
	s.wantNotice("label `blocked`", "long enough")
}

func TestARequestOutlastsAnAxisBeingAddedOrRemoved(t *testing.T) {
	const axes = "axes: {link: {shared: {}, static: {}}, os: {linux: {}}}\n"
	for variant, job := range map[string]string{
		"full":              "{name: full, required: whenRun}",
		"full/linux/static": "{name: full, required: whenRun, matrix: {os: [linux], link: [shared, static]}}",
	} {
		t.Run(variant, func(t *testing.T) {
			s := failedFull(t)
			s.say("committer", "@bot merge")
			s.editConfig(axes + "jobs: [{name: lint}, " + job + "]")
			s.wait(time.Minute)
			s.wantNotMerged()
			s.wantGate(pending, "Not run: "+variant)
			s.wantReply(s.say("committer", "@bot cancel ["+variant+"]"), "No longer required")
			s.wait(time.Minute)
			s.wantMerged(sha(1))
		})
	}
}
