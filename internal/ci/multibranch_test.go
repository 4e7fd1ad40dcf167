package ci_test

import (
	"testing"
	"time"
)

// newJobStory is a new pull request whose multibranch job does not exist yet.
func newJobStory(t *testing.T) *story {
	s := newStory(t, multibranchJob)
	s.jenkins.jobsMissing = true
	return s.open()
}

func TestJenkinsGetsFifteenSecondsToCreateAJobBeforeAScan(t *testing.T) {
	s := newJobStory(t)
	s.wait(14 * time.Second)
	want(t, "calls to scan after 14 s", s.count("scan"), 0)
	s.wait(1500 * time.Millisecond)
	want(t, "calls to scan after 15 s", s.count("scan"), 1)
}

func TestARunGoesOnAsSoonAsItsJobIsThereThoughTheScanIsNotOver(t *testing.T) {
	s := newJobStory(t)
	s.wait(17 * time.Second)
	s.wantStatus("unit", pending, "scanning")
	s.jenkins.jobsMissing = false
	s.wait(3 * time.Second)
	s.wantRunning("unit")
}

func TestAJobThatNoScanFindsIsAnError(t *testing.T) {
	s := newJobStory(t)
	s.wait(5 * time.Minute)
	s.wantStatus("unit", errored, "found no job PR-1")
}

func TestTheBuildThatJenkinsStartsForANewJobIsAdopted(t *testing.T) {
	s := newJobStory(t)
	s.jenkins.scanFindsJobs, s.jenkins.scanBuilds = true, true
	s.wait(time.Minute)
	s.pass()
	s.wantGate(success)
	s.wantBuilds(1)
}

func TestAnAdoptedBuildTimesOut(t *testing.T) {
	s := newStory(t, "jobs: [{name: unit, timeout: 10m, jenkins: {path: 'unit/{ref}'}}]")
	b := s.jenkinsBuilds("unit")
	s.answersAfter("read job", 2*time.Minute) // so that adopting it is the last thing that ci-bot does
	s.open().wait(3 * time.Minute)
	s.wantStatus("unit", pending, "Building")
	s.wantBuilds(1)
	s.wait(8 * time.Minute)
	s.wantStatus("unit", errored, "Timed out")
	b.wantState(stopped)
}

func TestTheBuildThatAScanStartsForACancelledRunIsStopped(t *testing.T) {
	s := newJobStory(t)
	s.jenkins.scanFindsJobs, s.jenkins.scanBuilds = true, true
	s.wait(16 * time.Second)
	s.say("author", "@bot cancel")
	s.wait(time.Minute)
	s.build("unit").wantState(stopped)
}

func TestAQueuedBuildThatJenkinsStartedIsAdoptedAcrossARestart(t *testing.T) {
	s := newStory(t, multibranchJob)
	s.jenkins.machinesBusy, s.jenkins.watcherBlind = true, true
	b := s.jenkinsBuilds("unit")
	s.open()
	b.leaveQueue()
	s.jenkinsRestarts()
	s.pass()
	s.wait(5 * time.Minute)
	s.wantGate(success)
	s.wantBuilds(1)
}

func TestABuildOfAnotherCommitOrAReplayIsNotAdoptedInPlaceOfANewOne(t *testing.T) {
	for _, unfit := range []trait{ofCommit(sha(5)), asAReplay} {
		s := newStory(t, multibranchJob)
		other := s.jenkinsBuilds("unit", unfit)
		s.open().wantBuilds(2)
		other.end("SUCCESS")
		s.wantGate(pending)
	}
}

func TestAMultibranchBuildCountsOnlyIfJenkinsNamesItsRevision(t *testing.T) {
	s := newStory(t, multibranchJob).open()
	s.build("unit").hideRevision()
	s.pass()
	s.wantStatus("unit", errored, "which commit")
}

func TestBuildNowReplacesAMultibranchVariantsResult(t *testing.T) {
	s := newStory(t, multibranchJob).open()
	s.pass()
	b := s.jenkinsBuilds("unit", byAPerson).sighted()
	s.wantGate(pending)
	b.end("FAILURE")
	s.wantGate(failing)
}

func TestAReplayNeverCounts(t *testing.T) {
	s := newStory(t, multibranchJob).open()
	s.end("unit", "FAILURE")
	s.jenkinsBuilds("unit", asAReplay).sighted().end("SUCCESS")
	s.wantGate(failing)
}

func TestARebuildThatFailedUnseenIsFoundBeforeAMerge(t *testing.T) {
	s := newStory(t, multibranchJob).open()
	s.pass()
	s.jenkinsBuilds("unit", byAPerson).end("FAILURE")
	s.say("committer", "@bot merge")
	s.wait(time.Minute)
	s.wantGate(failing)
	s.wantNotMerged()
}

const jenkinsTriggers = "trigger: jenkins\n"

func TestWithTriggerJenkinsBuildsAreAdoptedAndNotStarted(t *testing.T) {
	for _, job := range []string{oneJob, multibranchJob} {
		s := newStory(t, jenkinsTriggers+job).open()
		s.wait(time.Minute)
		s.wantGate(pending, "@bot run ci")
		s.jenkinsBuilds("unit").end("SUCCESS")
		s.wait(time.Minute)
		s.wantGate(success)
		s.wantBuilds(1)
	}
}

func TestWithTriggerJenkinsAnOldPullRequestsNewestFinishedBuildIsAdopted(t *testing.T) {
	s := newStory(t, jenkinsTriggers+twoJobs)
	s.jenkinsBuilds("unit").end("SUCCESS")
	s.jenkinsBuilds("unit").end("FAILURE")
	s.jenkinsBuilds("lint").end("SUCCESS")
	s.findOld().wait(time.Minute)
	s.wantStatus("lint", success)
	s.wantStatus("unit", failing)
}

func TestWithTriggerJenkinsAPushStopsTheAdoptedBuild(t *testing.T) {
	s := newStory(t, jenkinsTriggers+oneJob).open()
	b := s.jenkinsBuilds("unit").sighted()
	s.push(sha(2))
	b.wantState(stopped)
}

func TestABuildFromBeforeTheBaseBranchChangedIsNotAdopted(t *testing.T) {
	s := newStory(t, jenkinsTriggers+multibranchJob).open()
	s.jenkinsBuilds("unit").end("SUCCESS")
	s.changeBase("release")
	s.wait(time.Hour)
	s.wantGate(pending)
}

func TestOnlyAWholeBuildOfTheHeadIsAdopted(t *testing.T) {
	for name, c := range map[string]struct {
		trait trait
		want  statusState
	}{
		"with a default":              {withParameter("TESTS", "all"), success},
		"with a value of one's own":   {withParameter("TESTS", "none"), noStatus},
		"without the config's value":  {withParameter("MODE", "quick"), noStatus},
		"of another commit":           {withParameter("HEAD_SHA", sha(5)), noStatus},
		"for another base branch":     {withParameter("BASE_REF", "release"), noStatus},
		"a Replay or a stage restart": {asAReplay, noStatus},
	} {
		t.Run(name, func(t *testing.T) {
			s := newStory(t, jenkinsTriggers+"parameters: {MODE: full}\n"+oneJob)
			s.jenkins.defaults = map[string]string{"TESTS": "all"}
			s.jenkinsBuilds("unit", c.trait).end("SUCCESS")
			s.open().wantStatus("unit", c.want)
		})
	}
}

func TestDefaultsAreNotReadForABuildThatJenkinsStartedByItself(t *testing.T) {
	s := newStory(t, jenkinsTriggers+multibranchJob)
	s.jenkinsBuilds("unit", withParameter("TESTS", "all")).end("SUCCESS")
	s.open().wantGate(success)
	want(t, "readings of defaults", s.count("read defaults"), 0)
}
