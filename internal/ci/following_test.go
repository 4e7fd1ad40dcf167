package ci_test

import (
	"testing"
	"time"
)

func TestAStatusFollowsJenkinssResult(t *testing.T) {
	for result, state := range map[string]statusState{"SUCCESS": success, "FAILURE": failing, "UNSTABLE": failing, "ABORTED": errored, "NOT_BUILT": errored} {
		s := newStory(t, oneJob).open()
		s.end("unit", result)
		s.wantStatus("unit", state)
	}
}

func TestAJobMayCountUnstableAsAPass(t *testing.T) {
	s := newStory(t, "jobs: [{name: unit, unstable: pass}]").open()
	s.end("unit", "UNSTABLE")
	s.wantGate(success)
}

func TestAStatusSaysWhyABuildWasAborted(t *testing.T) {
	s := newStory(t, oneJob).open()
	s.build("unit").abort("Aborted by admin")
	s.wantStatus("unit", errored, "Aborted by admin")
}

func TestABuildCancelledInJenkinssQueueIsAnError(t *testing.T) {
	s := newStory(t, oneJob)
	s.jenkins.machinesBusy = true
	s.open().build("unit").cancelInQueue()
	s.wantStatus("unit", errored, "Cancelled")
}

func TestAResultIsFoundWithinFourMinutesWithNoHint(t *testing.T) {
	s := newStory(t, oneJob).open()
	s.jenkins.watcherBlind = true
	s.end("unit", "FAILURE")
	s.wait(4 * time.Minute)
	s.wantStatus("unit", failing)
}

func TestAPassWithNoDurationMustStandForThirtySeconds(t *testing.T) {
	s := newStory(t, oneJob).open()
	s.build("unit").setOwnResult("SUCCESS")
	s.wait(29 * time.Second)
	s.wantGate(pending)
	s.wait(5 * time.Second)
	s.wantGate(success)
}

func TestAPassWithNoDurationGivesWayToTheTrueResult(t *testing.T) {
	s := newStory(t, oneJob).open()
	s.build("unit").setOwnResult("SUCCESS")
	s.end("unit", "FAILURE")
	s.wait(time.Minute)
	s.wantGate(failing)
}

func TestABuildWhoseParametersJenkinsChangedIsAnErrorAndIsStopped(t *testing.T) {
	for name, parameters := range recognisable {
		t.Run(name, func(t *testing.T) {
			s := newStory(t, oneJob)
			s.declares(parameters...)
			s.jenkins.rewrites = map[string]string{"HEAD_SHA": ""}
			s.open().wantStatus("unit", errored, "changed the parameter HEAD_SHA")
			s.build("unit").wantState(stopped)
		})
	}
}

func TestABuildIsFollowedThroughARestartOfJenkins(t *testing.T) {
	for name, startUnseen := range map[string]bool{"seen to start": false, "last seen in the queue": true} {
		t.Run(name, func(t *testing.T) {
			s := newStory(t, oneJob)
			s.jenkins.watcherBlind = startUnseen
			s.open().jenkinsRestarts()
			s.pass()
			s.wait(5 * time.Minute)
			s.wantGate(success)
			s.wantBuilds(1)
		})
	}
}

func TestAnotherBuildWithTheSameNumberOrQueueIDIsNotCredited(t *testing.T) {
	for name, wasQueued := range map[string]bool{"the number": false, "the queue id": true} {
		t.Run(name, func(t *testing.T) {
			s := newStory(t, oneJob)
			s.declares("HEAD_SHA")
			s.jenkins.machinesBusy = wasQueued
			s.open().wait(time.Second)
			s.jenkinsForgetsAll()
			s.jenkins.machinesBusy = false
			s.jenkinsBuilds("unit", byAPerson).end("SUCCESS")
			s.wait(time.Minute)
			s.wantStatus("unit", errored, "vanished")
		})
	}
}

func TestADeletedBuildIsAnErrorAfterAboutFiveSeconds(t *testing.T) {
	s := newStory(t, oneJob).open()
	s.build("unit").delete()
	s.wait(3 * time.Second)
	s.wantStatus("unit", pending)
	s.wait(3 * time.Second)
	s.wantStatus("unit", errored, "vanished")
	s.wantBuilds(1)
}

func TestABuildWhoseJobIsGoneIsAnErrorAfterThirtySeconds(t *testing.T) {
	s := newStory(t, oneJob).open()
	s.deleteJobs()
	s.wait(29 * time.Second)
	s.wantStatus("unit", pending)
	s.wait(15 * time.Second)
	s.wantStatus("unit", errored, "vanished with its job")
}

func TestAHiddenJobHasItsTimeToReappearAfterAnotherDenial(t *testing.T) {
	s := newStory(t, oneJob).open()
	s.refuses("look", denied)
	s.end("unit", "SUCCESS")
	s.wait(time.Minute)
	s.recovers()
	s.deleteJobs()
	s.wait(25 * time.Second)
	s.wantStatus("unit", pending, "404")
}

func TestABuildsResultOutlastsANightOfDenials(t *testing.T) {
	s := newStory(t, oneJob).open()
	s.refuses("look", denied)
	s.end("unit", "SUCCESS")
	s.wait(23 * time.Hour)
	s.wantStatus("unit", pending, "401")
	s.recovers()
	s.wait(2 * time.Minute)
	s.wantStatus("unit", success)
}

func TestABuildThatJenkinsRefusesToShowForADayIsAnError(t *testing.T) {
	s := newStory(t, oneJob).open()
	s.refuses("look", denied)
	s.wait(24*time.Hour + 10*time.Minute)
	s.wantStatus("unit", errored, "401")
}

func TestAStatusSaysWhyABuildHasWaitedLongForAMachine(t *testing.T) {
	for name, c := range map[string]struct {
		queued, stuck bool
		after         time.Duration
		before        string
	}{
		"a pipeline":     {false, false, 10 * time.Second, "Building"},
		"a queued build": {true, false, 5 * time.Minute, "Waiting to start"},
		"a queued build that no machine can take": {true, true, 10 * time.Second, "Waiting to start"},
	} {
		t.Run(name, func(t *testing.T) {
			s := newStory(t, oneJob)
			s.jenkins.machinesBusy = c.queued
			b := s.open().build("unit")
			noGPU := machineWait{why: "no GPU", since: s.now, stuck: c.stuck}
			s.wait(c.after - time.Second)
			b.listedAs(noGPU)
			s.wantStatus("unit", pending, c.before)
			s.wait(2 * time.Second)
			b.listedAs(noGPU)
			s.wantStatus("unit", pending, "no GPU")
		})
	}
}
