package ci_test

import (
	"testing"
	"time"
)

// recognisable has the ways in which a job's parameters let ci-bot know its build.
var recognisable = map[string][]string{"by CI_BOT_RUN": {"CI_BOT_RUN", "HEAD_SHA"}, "by parameters and cause": {"HEAD_SHA"}}

func TestARequestThatTookEffectWithNoAnswerIsFoundAndNotRepeated(t *testing.T) {
	for name, parameters := range recognisable {
		t.Run(name, func(t *testing.T) {
			s := newStory(t, oneJob)
			s.declares(parameters...)
			s.losesAnswers("start")
			s.open().wait(time.Hour)
			s.wantRun("unit", building)
			s.wantBuilds(1)
		})
	}
}

func TestARequestWithNoAnswerIsRepeatedOnlyOnceItCanNoLongerLand(t *testing.T) {
	for said, c := range map[string]struct {
		failure failure
		wait    time.Duration
	}{"5m": {cutOff, 5 * time.Minute}, "30s": {failedAtOnce, 30 * time.Second}} {
		t.Run(said, func(t *testing.T) {
			s := newStory(t, oneJob)
			s.refuses("start", c.failure)
			s.open().recovers()
			s.wait(c.wait - time.Second)
			s.wantStatus("unit", pending, "tries again in "+said)
			s.wantBuilds(0)
			s.wait(5 * time.Second)
			s.wantBuilds(1)
		})
	}
}

func TestARequestThatLandsMinutesAfterACrashIsNotRepeated(t *testing.T) {
	s := newStory(t, oneJob)
	s.answersAfter("start", time.Hour)
	s.refuses("start", cutOff)
	s.open().wait(8 * time.Minute)
	s.recovers()
	s.crash()
	s.wait(4 * time.Minute)
	s.requestLands()
	s.wait(time.Hour)
	s.wantRun("unit", building)
	s.wantBuilds(1)
}

func TestARequestThatLandsAfterItWasRepeatedIsKnownAsASecondBuildAndNeverCredited(t *testing.T) {
	s := newStory(t, oneJob)
	s.refuses("start", cutOff)
	s.open().recovers()
	s.wait(6 * time.Minute)
	first, second := s.build("unit"), s.requestLands()
	want(t, "the first is to be stopped", first.isSecondBuild(), false)
	want(t, "the second is to be stopped", second.isSecondBuild(), true)
	second.end("SUCCESS")
	s.wantGate(pending)
}

func TestARequestThatLandsAfterItsCancelIsStopped(t *testing.T) {
	s := newStory(t, oneJob)
	s.refuses("start", cutOff)
	s.open().say("author", "@bot cancel")
	s.wait(time.Minute)
	b := s.requestLands()
	s.wait(time.Minute)
	b.wantState(stopped)
}

func TestAPersonsEqualBuildIsNotTakenForALostRequest(t *testing.T) {
	for name, parameters := range recognisable {
		t.Run(name, func(t *testing.T) {
			s := newStory(t, oneJob)
			s.declares(parameters...)
			s.refuses("start", cutOff)
			s.open().jenkinsBuilds("unit", byAPerson).end("SUCCESS")
			s.wait(time.Minute)
			s.wantRun("unit", starting)
		})
	}
}

func TestARunIsAnErrorOnceJenkinsHasTakenNoneOfSixRequests(t *testing.T) {
	s := newStory(t, oneJob)
	s.refuses("start", failedAtOnce)
	s.open().wait(time.Hour)
	s.wantStatus("unit", errored)
	want(t, "requests", s.count("start"), 6)
}

func TestARunWaitsForAsLongAsJenkinsIsDown(t *testing.T) {
	for _, call := range []string{"read job", "start"} {
		s := newStory(t, oneJob)
		s.refuses(call, unavailable)
		s.open().wait(48 * time.Hour)
		s.recovers()
		s.wait(2 * time.Minute)
		s.wantRunning("unit")
	}
}

func TestADenialToStartIsWaitedOutForTenMinutes(t *testing.T) {
	for _, call := range []string{"read job", "start"} {
		s := newStory(t, oneJob)
		s.refuses(call, denied)
		s.open().wait(10*time.Minute - time.Second)
		s.wantStatus("unit", pending, "401")
		s.wait(3 * time.Minute)
		s.wantStatus("unit", errored, "Gave up after 10m. 401")
	}
}

func TestASlowReadIsUsed(t *testing.T) {
	s := newStory(t, "jobs: [{name: unit, paths: {include: ['src/**']}}]")
	s.answersAfter("read files", 40*time.Second)
	s.answersAfter("read job", 50*time.Second)
	s.open().wait(91 * time.Second)
	s.wantBuilds(1)
}
