package ci_test

import (
	"strings"
	"testing"
	"time"
)

func minutes(milliseconds int64) int {
	return int((time.Duration(milliseconds) * time.Millisecond).Round(time.Minute).Minutes())
}

// playResults builds one commit again and again, with these results.
func playResults(t *testing.T, results string) *story {
	s := newStory(t, manual+oneJob).open()
	for result := range strings.FieldsSeq(results) {
		s.say("author", "@bot run ci")
		s.wait(10 * time.Minute)
		if s.end("unit", result); result != "SUCCESS" {
			s.examine("unit", compileError)
		}
	}
	return s
}

func TestMachineHoursAreOfAllBuildsAndDurationsOfThoseThatPassedOrFailed(t *testing.T) {
	tally := playResults(t, "ABORTED FAILURE FAILURE SUCCESS").tally()
	want(t, "passes, failures and errors", [3]int64{tally.Passed, tally.Failed, tally.Errors}, [3]int64{1, 2, 1})
	want(t, "machine minutes", minutes(tally.UsedMS), 40)
	want(t, "minutes of passes and failures", minutes(tally.JudgedMS), 30)
	want(t, "wasted minutes", minutes(tally.WastedMS), 0)
}

func TestACancelledBuildsTimeIsWastedUntilItWasAskedToStop(t *testing.T) {
	s := newStory(t, oneJob).open()
	s.jenkins.ignoresSignals = true
	s.wait(10 * time.Minute)
	s.say("author", "@bot cancel")
	s.wait(2 * time.Minute)
	s.end("unit", "ABORTED")
	want(t, "wasted minutes", minutes(s.tally().WastedMS), 10)
}

func TestEachFailureOfAVariantThatAlsoPassedOnThatCommitIsOneFlake(t *testing.T) {
	for results, flakes := range map[string]int64{
		"FAILURE FAILURE": 0, "FAILURE SUCCESS": 1, "SUCCESS FAILURE": 1, "FAILURE FAILURE SUCCESS SUCCESS": 2, "ABORTED SUCCESS": 0,
	} {
		want(t, results, playResults(t, results).tally().Flaky, flakes)
	}
}

func TestABrokenArtifactRuleIsNeverAFlake(t *testing.T) {
	s := newStory(t, withArtifacts).open()
	s.pass()
	s.examine("unit", brokenRule)
	s.say("author", "@bot run ci")
	s.pass()
	s.examine("unit", artifactOf(100))
	tally := s.tally()
	want(t, "passes, failures and flakes", [3]int64{tally.Passed, tally.Failed, tally.Flaky}, [3]int64{1, 1, 0})
	want(t, "builds measured, and their bytes", [2]int64{tally.Sized, tally.Bytes}, [2]int64{1, 100})
}

func TestTheWaitForAMachineIsTheTimeInLineAndInJenkinssQueue(t *testing.T) {
	s := newStory(t, "jobs: [{name: gpu, maxConcurrent: 1}]")
	s.jenkins.machinesBusy = true
	s.othersHoldSlots(1)
	s.open().wait(10 * time.Minute)
	s.othersHoldSlots(0)
	s.wait(5 * time.Minute)
	s.build("gpu").leaveQueue()
	s.pass()
	want(t, "minutes waited", minutes(s.tally().WaitedMS), 15)
}

func TestAPipelinesTimeWithNoMachineCountsAsWaitingAndNotAsMachineHours(t *testing.T) {
	s := newStory(t, oneJob).open()
	noGPU := machineWait{why: "no GPU", since: s.now}
	s.wait(time.Minute)
	s.build("unit").listedAs(noGPU)
	s.wantRun("unit", queued)
	s.wait(19 * time.Minute)
	noGPU.onMachine = true
	s.build("unit").listedAs(noGPU)
	s.wantStatus("unit", pending, "no GPU")
	s.wait(10 * time.Minute)
	s.pass()
	want(t, "minutes waited", minutes(s.tally().WaitedMS), 20)
	want(t, "machine minutes", minutes(s.tally().UsedMS), 10)
}
