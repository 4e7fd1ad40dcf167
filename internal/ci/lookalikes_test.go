package ci_test

import (
	"testing"
	"time"
)

// In these stories the job has no CI_BOT_RUN, and ci-bot has also asked it for a lookalike: a build that has all of a
// run's parameters, and one more.

const twoVariantsInOneJob = "jobs: [{name: asan, jenkins: {path: unix}, parameters: {SANITIZER: address}}, {name: unit, jenkins: {path: unix}}]"

// newLookalikeStory has a job that takes a companion, and otherwise builds the commit sha(9) of that repository.
func newLookalikeStory(t *testing.T) *story {
	s := newStory(t, withCompanions+oneJob)
	s.declares("HEAD_SHA", "OMR_SHA", "JOBS")
	s.jenkins.defaults = map[string]string{"OMR_SHA": sha(9), "JOBS": "4"}
	return s
}

func TestABuildWithACompanionIsNotTakenForALostRequestWithout(t *testing.T) {
	s := newLookalikeStory(t)
	s.refuses("start", cutOff)
	s.open().recovers()
	s.jenkinsBuilds("unit", forAnotherPull, withParameter("OMR_SHA", sha(5))).end("SUCCESS")
	s.wait(time.Minute)
	s.wantGate(pending)
	s.wait(5 * time.Minute)
	s.wantRunning("unit")
	s.wantBuilds(2)
}

func TestABuildWithACompanionIsNotTakenForOneWhoseQueueIDItGot(t *testing.T) {
	s := newLookalikeStory(t)
	s.jenkins.machinesBusy = true
	s.open().jenkinsForgetsAll()
	s.jenkins.machinesBusy = false
	other := s.jenkinsBuilds("unit", forAnotherPull, withParameter("OMR_SHA", sha(5)))
	other.changed()
	s.wait(time.Minute)
	other.wantState(running)
	other.end("SUCCESS")
	s.wantStatus("unit", errored, "vanished")
}

func TestAVariantDoesNotTakeTheBuildOfAnotherInItsJob(t *testing.T) {
	s := newStory(t, twoVariantsInOneJob)
	s.declares("HEAD_SHA", "SANITIZER")
	s.jenkins.defaults = map[string]string{"SANITIZER": "none"}
	s.refuses("start", cutOff)
	s.open().recovers()
	s.jenkinsBuilds("asan", forAnotherPull)
	s.jenkinsBuilds("asan", forAnotherPull)
	s.wait(time.Minute)
	s.pass()
	s.wantStatus("asan", success)
	s.wantStatus("unit", pending)
}

func TestABuildThatGotTheDefaultsIsFoundAndNotRepeated(t *testing.T) {
	s := newLookalikeStory(t)
	s.refuses("start", cutOff)
	s.open().recovers()
	s.jenkins.defaults = map[string]string{"OMR_SHA": sha(9), "JOBS": "8"} // ci-bot never sets JOBS
	b := s.requestLands()
	s.jenkins.defaults = map[string]string{"OMR_SHA": sha(8), "JOBS": "8"}
	s.wait(time.Hour)
	s.wantBuilds(1)
	b.end("SUCCESS")
	s.wantGate(success)
}

func TestARepeatedRequestIsJudgedByTheDefaultsOfItsOwnTime(t *testing.T) {
	s := newLookalikeStory(t)
	s.refuses("start", cutOff)
	s.open().recovers()
	s.jenkins.defaults = map[string]string{"OMR_SHA": sha(8)}
	s.wait(6 * time.Minute)
	s.pass()
	s.wantGate(success)
}

func TestTheFirstRequestsBuildIsStillKnownAfterTheDefaultHasChanged(t *testing.T) {
	s := newLookalikeStory(t)
	s.refuses("start", cutOff)
	s.open()
	s.jenkins.defaults = map[string]string{"OMR_SHA": sha(8)}
	s.wait(6 * time.Minute)
	s.recovers()
	s.jenkins.defaults = map[string]string{"OMR_SHA": sha(9)} // Jenkins filled it in before it waited for the queue's lock
	s.requestLands()
	s.wait(10 * time.Minute)
	s.wantBuilds(1)
}

func TestARepeatedRequestHasNoIDEvenIfTheJobNowDeclaresOne(t *testing.T) {
	s := newLookalikeStory(t)
	s.refuses("start", cutOff)
	s.open().declares("HEAD_SHA", "OMR_SHA", "CI_BOT_RUN")
	s.wait(6 * time.Minute)
	s.jenkinsBuilds("unit", forAnotherPull, withParameter("OMR_SHA", sha(5))).end("SUCCESS")
	s.wait(time.Minute)
	s.wantGate(pending)
}

func TestTwoPathsCanNameOneJob(t *testing.T) {
	s := newStory(t, `jobs: [{name: unit, jenkins: {path: "unix-{base}"}},
    {name: asan, trigger: manual, jenkins: {path: unix-master}, parameters: {SANITIZER: address}}]`)
	s.declares("HEAD_SHA", "SANITIZER")
	s.refuses("start", cutOff)
	s.open().jenkinsBuilds("asan", forAnotherPull).end("SUCCESS")
	s.wait(time.Minute)
	s.wantStatus("unit", pending)
}

func TestADefaultThatAPluginWorksOutAnewDoesNotHideTheBuild(t *testing.T) {
	s := newStory(t, withCompanions+oneJob)
	s.declares("HEAD_SHA")
	s.alsoDeclaresOfPlugin("OMR_SHA")
	s.jenkins.defaults, s.jenkins.rewrites = map[string]string{"OMR_SHA": sha(9)}, map[string]string{"OMR_SHA": sha(8)}
	s.open().pass()
	s.wantGate(success)
}

func TestDefaultsThatAreReadWhileTheJobIsRedefinedAreReadAgain(t *testing.T) {
	s := newLookalikeStory(t)
	s.jenkins.redefining = true
	s.open().wantBuilds(0)
	s.jenkins.redefining = false
	s.wait(time.Minute)
	s.pass()
	s.wantGate(success)
}

func TestABuildWaitsUntilTheDefaultsCanBeRead(t *testing.T) {
	s := newLookalikeStory(t)
	s.refuses("read defaults", unavailable)
	s.open().wait(time.Hour)
	s.wantBuilds(0)
	s.wantStatus("unit", pending, "503")
	s.recovers()
	s.wait(3 * time.Minute)
	s.wantRunning("unit")
}

func TestDefaultsAreReadOnlyWhereThereCanBeALookalike(t *testing.T) {
	for name, declared := range map[string][]string{"an id": {"HEAD_SHA", "OMR_SHA", "CI_BOT_RUN"}, "no companion": {"HEAD_SHA", "JOBS"}} {
		s := newStory(t, withCompanions+oneJob)
		s.declares(declared...)
		s.open().wantRunning("unit")
		want(t, "reads of the defaults in a job with "+name, s.count("read defaults"), 0)
	}
}

func TestARenumberedBuildIsFoundThoughItHasTheQueueIDOfAnotherVariant(t *testing.T) {
	s := newStory(t, twoVariantsInOneJob)
	s.declares("HEAD_SHA", "SANITIZER")
	s.jenkins.machinesBusy = true
	asan, unit := s.open().build("asan"), s.build("unit")
	asan.begin()
	asan.shown.QueueID, unit.deleted = unit.shown.QueueID, true // as after a crash
	asan.changed()
	s.wait(time.Second)
	s.wantRun("asan", building)
}

func TestARenumberedBuildIsPreferredToOneThatSeemsAltered(t *testing.T) {
	for name, takesQueueID := range map[string]bool{"with its queue id": true, "with another": false} {
		t.Run(name, func(t *testing.T) {
			s := newStory(t, manual+twoVariantsInOneJob)
			s.declares("HEAD_SHA", "SANITIZER")
			s.jenkins.machinesBusy = true
			s.open().say("author", "@bot run ci [asan]")
			own, other := s.build("asan"), s.jenkinsBuilds("unit", forAnotherPull, withParameter("SANITIZER", ""))
			other.begin()
			own.begin()
			if takesQueueID {
				other.shown.QueueID = own.shown.QueueID
			}
			own.shown.QueueID = 200
			own.changed()
			s.wait(time.Minute)
			other.wantState(running)
			own.end("SUCCESS")
			s.wantStatus("asan", success)
		})
	}
}
