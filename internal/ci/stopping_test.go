package ci_test

import (
	"testing"
	"time"
)

const oneHourJob = "jobs: [{name: unit, timeout: 1h}]"

func TestATimedOutBuildIsAnErrorAtOnceAndHasTimeForItsPostSteps(t *testing.T) {
	s := newStory(t, oneHourJob).open()
	s.jenkins.ignoresSignals = true
	s.wait(time.Hour + time.Second)
	s.wantStatus("unit", errored, "Timed out after 1h")
	s.wait(time.Hour)
	s.wantSignals("stop at 1h, term at 1h2m, kill at 1h3m")
}

func TestATimeoutCountsFromTheBuildsStart(t *testing.T) {
	s := newStory(t, oneHourJob)
	s.jenkins.machinesBusy = true
	s.open().wait(2 * time.Hour)
	s.build("unit").leaveQueue()
	s.wait(2 * time.Hour)
	s.wantSignals("stop at 3h")
}

func TestABuildThatEndedInTimeDoesNotTimeOutDuringADenial(t *testing.T) {
	s := newStory(t, oneHourJob).open()
	s.refuses("look", denied)
	s.end("unit", "SUCCESS")
	s.wait(2 * time.Hour)
	s.recovers()
	s.wait(2 * time.Minute)
	s.wantStatus("unit", success)
}

func TestABuildTimesOutEvenWhileJenkinsIsDown(t *testing.T) {
	s := newStory(t, oneHourJob).open()
	s.refuses("look", unavailable)
	s.wait(time.Hour + time.Minute)
	s.wantStatus("unit", errored, "Timed out")
}

func TestACancelledBuildGetsStopThenTermThenKill(t *testing.T) {
	s := newStory(t, oneJob).open()
	s.jenkins.ignoresSignals = true
	s.say("author", "@bot cancel")
	s.wantRun("unit", stopping)
	s.wait(time.Hour)
	s.wantSignals("stop at 2s, term at 2m2s, kill at 2m32s")
	s.wantRun("unit", settled)
}

func TestACancelledBuildsResultIsIgnored(t *testing.T) {
	s := newStory(t, oneJob).open()
	s.jenkins.ignoresSignals = true
	s.say("author", "@bot cancel")
	s.end("unit", "SUCCESS")
	s.wantStatus("unit", errored, "Cancelled")
}

func TestABuildThatMayNotBeStoppedIsLeftAfterTenMinutes(t *testing.T) {
	for _, call := range []string{"look", "stop"} {
		s := newStory(t, oneJob).open()
		s.refuses(call, denied)
		s.say("author", "@bot cancel")
		s.wait(9 * time.Minute)
		s.wantRun("unit", stopping)
		s.wait(4 * time.Minute)
		s.wantStatus("unit", errored, "the build goes on: 401")
	}
}

func TestWithoutARunIDABuildSharedWithAPersonIsNotStopped(t *testing.T) {
	s := newStory(t, oneJob)
	s.declares("HEAD_SHA")
	s.open().build("unit").share()
	s.wantReply(s.say("author", "@bot cancel"), "the build goes on")
	s.wantRunning("unit")
}

func TestWithoutARunIDARerunIsNotMergedIntoTheQueueItemThatIsBeingCancelled(t *testing.T) {
	s := newStory(t, oneJob)
	s.declares("HEAD_SHA")
	s.jenkins.machinesBusy = true
	s.open().say("author", "@bot cancel\n@bot run ci")
	s.wait(time.Minute)
	s.build("unit").wantState(inQueue)
	s.wantBuilds(2)
}
