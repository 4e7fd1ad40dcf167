package ci_test

import "testing"

const unitNeedsLint = "jobs: [{name: lint}, {name: unit, needs: [lint]}]"

func TestAVariantWaitsForItsNeedToPass(t *testing.T) {
	s := newStory(t, unitNeedsLint).open()
	s.wantRunning("lint")
	s.wantStatus("unit", pending, "Waiting for lint")
	s.end("lint", "SUCCESS")
	s.wantRunning("unit")
}

func TestAVariantWhoseNeedFailedStaysPendingUntilARerunPasses(t *testing.T) {
	s := newStory(t, unitNeedsLint).open()
	s.end("lint", "FAILURE")
	s.wantStatus("unit", pending, "lint, which has not passed")
	s.say("author", "@bot run ci [failed]")
	s.wantRunning("lint")
	s.end("lint", "SUCCESS")
	s.wantRunning("unit")
}

func TestAVariantNeedsOnlyThoseThatShareItsAxisValues(t *testing.T) {
	s := newStory(t, linkAxis+"jobs: [{name: build, matrix: {link: [shared, static]}}, {name: test, needs: [build], matrix: {link: [shared, static]}}]").open()
	s.end("build/static", "SUCCESS")
	s.wantRunning("build/shared test/static")
}

func TestANeedThatWasNeverStartedHoldsNothingBack(t *testing.T) {
	s := newStory(t, manual+unitNeedsLint).open()
	s.say("author", "@bot run ci [unit]")
	s.wantRunning("unit")
}

func TestAFailedNeedDoesNotHoldBackAVariantThatIsAskedForByName(t *testing.T) {
	s := newStory(t, unitNeedsLint).open()
	s.end("lint", "FAILURE")
	s.wantReply(s.say("author", "@bot run ci [un*]"), "Waiting for lint", "by name")
	s.wantRunning("")
	s.say("author", "@bot run ci [unit]")
	s.wantRunning("unit")
}

func TestAnOverriddenNeedCountsAsPassed(t *testing.T) {
	s := newStory(t, unitNeedsLint).open()
	s.end("lint", "FAILURE")
	s.say("admin", "@bot override [lint] the linter is broken")
	s.wantRunning("unit")
}

const oneAtATime = linkAxis + "jobs: [{name: gpu, maxConcurrent: 1, matrix: {link: [shared, static]}}]"

func TestAJobHasNoMoreBuildsAtOnceThanMaxConcurrent(t *testing.T) {
	s := newStory(t, oneAtATime).open()
	s.wantRunning("gpu/shared")
	s.wantStatus("gpu/static", pending, "its turn")
	s.end("gpu/shared", "FAILURE")
	s.wantRunning("gpu/static")
}

func TestABuildThatIsBeingStoppedKeepsItsSlot(t *testing.T) {
	s := newStory(t, oneAtATime).open()
	s.jenkins.ignoresSignals = true
	s.say("author", "@bot cancel [gpu/shared]")
	s.wantRunning("gpu/shared")
	s.end("gpu/shared", "ABORTED")
	s.wantRunning("gpu/static")
}

func TestARunThatWaitsForItsNeedTakesNoSlot(t *testing.T) {
	s := newStory(t, linkAxis+"jobs: [{name: build, matrix: {link: [shared, static]}}, {name: gpu, needs: [build], maxConcurrent: 1, matrix: {link: [shared, static]}}]").open()
	s.end("build/static", "SUCCESS")
	s.wantRunning("build/shared gpu/static")
}

func TestRaisingMaxConcurrentLetsAWaitingRunStart(t *testing.T) {
	s := newStory(t, "jobs: [{name: gpu, maxConcurrent: 1}]")
	s.othersHoldSlots(1)
	s.open().wantRun("gpu", held)
	s.editConfig("jobs: [{name: gpu, maxConcurrent: 2}]")
	s.wantRunning("gpu")
}
