package ci_test

import (
	"strconv"
	"testing"
	"time"
)

const (
	stagedJobs   = linkAxis + "jobs: [{name: build, matrix: {link: [shared, static]}}, {name: test, needs: [build], parameters: {UPSTREAM: '{needs.build}'}"
	stagedByLink = stagedJobs + ", matrix: {link: [shared, static]}}]"
	umbrellaJob  = "jobs: [{name: umbrella, parameters: {RESUME: '{previous}'}}]"
)

func (s *story) number(variant string) string { return strconv.Itoa(s.build(variant).shown.Number) }

// wantParameter checks what the latest build of a variant got.
func (s *story) wantParameter(variant, name, value string) {
	s.t.Helper()
	got, sent := s.build(variant).shown.Parameters[name]
	if !sent || got != value {
		s.t.Errorf("%s got %s=%q (sent: %v), want %q", variant, name, got, sent, value)
	}
}

func TestAVariantIsToldThePassingBuildOfItsNeed(t *testing.T) {
	s := newStory(t, stagedByLink).open()
	s.end("build/static", "FAILURE")
	s.say("author", "@bot run ci [failed]")
	s.pass()
	s.pass()
	s.wantParameter("test/static", "UPSTREAM", s.number("build/static"))
	s.wantParameter("test/shared", "UPSTREAM", s.number("build/shared"))
	s.say("author", "@bot run ci [build]")
	s.pass()
	s.wantGate(success) // a new number is no new definition
}

func TestWithoutExactlyOnePassingBuildOfItsNeedARunIsAnError(t *testing.T) {
	s := newStory(t, manual+stagedJobs+"}]").open()
	s.wantReply(s.say("author", "@bot run ci [test]"), "needs a passing build of build")
	s.say("admin", "@bot override "+sha(1)+" [build] no machines")
	s.say("author", "@bot run ci [test]")
	s.wantStatus("test", errored, "there is none")
	s.wantBuilds(0)

	s.say("admin", "@bot override cancel")
	s.say("author", "@bot run ci [build/static, test]")
	s.end("build/static", "SUCCESS")
	s.wantParameter("test", "UPSTREAM", s.number("build/static"))

	s.say("author", "@bot run ci [build/shared, test]")
	s.end("build/shared", "SUCCESS")
	s.wantStatus("test", errored, "2 have passed")
	s.wantBuilds(3)
}

func TestALostRequestIsRepeatedWithTheSameBuildNumber(t *testing.T) {
	s := newStory(t, manual+stagedByLink).open()
	s.say("author", "@bot run ci [build/static]")
	s.pass()
	first := s.number("build/static")
	s.refuses("start", cutOff)
	s.say("author", "@bot run ci [test/static]")
	s.recovers()
	s.say("author", "@bot run ci [build/static]")
	s.crash()
	s.wait(10 * time.Minute)
	s.wantRunning("build/static test/static")
	s.wantParameter("test/static", "UPSTREAM", first)
}

func TestARequestWithNoAnswerIsFoundByItsBuildNumber(t *testing.T) {
	s := newStory(t, umbrellaJob)
	s.declares("HEAD_SHA", "RESUME")
	s.open().end("umbrella", "FAILURE")
	s.losesAnswers("start")
	s.say("author", "@bot run ci")
	s.wait(time.Hour)
	s.wantParameter("umbrella", "RESUME", "1")
	s.wantRun("umbrella", building)
	s.wantBuilds(2)
}

func TestPreviousIsTheLastFinishedBuildWithTheSameInputs(t *testing.T) {
	for name, c := range map[string]struct {
		between func(*story)
		want    string
	}{
		"nothing":           {func(*story) {}, "1"},
		"a later failure":   {func(s *story) { s.say("author", "@bot run ci"); s.end("umbrella", "FAILURE") }, "2"},
		"a restarted build": {func(s *story) { s.say("author", "@bot run ci") }, "1"},
		"a trial": {func(s *story) {
			s.say("committer", "@bot try [umbrella] with -DX=1")
			s.wantParameter("umbrella", "RESUME", "")
			s.end("umbrella", "FAILURE")
		}, "1"},
		"a push":             {func(s *story) { s.push(sha(2)) }, ""},
		"another base":       {func(s *story) { s.changeBase("v1") }, ""},
		"a push to the base": {func(s *story) { s.pushToBase(sha(7)) }, ""},
		"another flag":       {func(s *story) { s.editConfig(manual + "cmake: {Y: 1}\n" + umbrellaJob) }, ""},
		"gate.maxAge":        {func(s *story) { s.wait(time.Hour) }, ""},
	} {
		t.Run(name, func(t *testing.T) {
			s := newStory(t, manual+"options: {cmake: [X]}\ngate: {maxAge: 1h}\n"+umbrellaJob).open()
			s.say("author", "@bot run ci")
			s.wantParameter("umbrella", "RESUME", "")
			s.end("umbrella", "FAILURE")
			c.between(s)
			s.say("author", "@bot run ci")
			s.wantParameter("umbrella", "RESUME", c.want)
		})
	}
}

func TestTextThatOnlyLooksLikeABuildNumberIsLeftAlone(t *testing.T) {
	s := newStory(t, "axes: {previous: {old: {}}}\njobs: [{name: a, matrix: {previous: [old]}, parameters: {P: '{previous}'}}, {name: b, parameters: {P: '${previous}'}}]").open()
	s.wantParameter("a/old", "P", "old")
	s.wantParameter("b", "P", "${previous}")

	s = newStory(t, umbrellaJob)
	s.github.pr.Base = "{previous}"
	s.open().wantParameter("umbrella", "BASE_REF", "{previous}")
}

func TestPreviousIsABuildWithTheSameCompanions(t *testing.T) {
	s := newCompanionStory(t, manual+umbrellaJob)
	s.declares("HEAD_SHA", "CI_BOT_RUN", "OMR_SHA", "RESUME")
	for _, c := range []struct{ say, previous string }{{"@bot run ci", ""}, {pinOMR, ""}, {"@bot run ci", "2"}, {"@bot run ci without org/omr", "1"}} {
		s.say("author", c.say)
		s.wantParameter("umbrella", "RESUME", c.previous)
		s.end("umbrella", "FAILURE")
	}
}

func TestARetryForFlakesIsResumedOnlyIfItPassed(t *testing.T) {
	for name, c := range map[string]struct {
		result   string
		found    finding
		previous string
	}{
		"it left the flaky test out": {"SUCCESS", passedTests(), "1"},
		"it failed":                  {"FAILURE", compileError, "1"},
		"it passed":                  {"SUCCESS", passedTests("a"), "2"},
	} {
		t.Run(name, func(t *testing.T) {
			s := newStory(t, retryFlakes+umbrellaJob).open()
			s.end("umbrella", "FAILURE")
			s.examine("umbrella", knownFlakes("a"))
			s.end("umbrella", c.result)
			s.examine("umbrella", c.found)
			s.say("author", "@bot run ci")
			s.wantParameter("umbrella", "RESUME", c.previous)
		})
	}
}

func TestAChainOfResumedBuildsIsAsOldAsItsFirst(t *testing.T) {
	s := newStory(t, "gate: {maxAge: 1h}\n"+umbrellaJob).open()
	for _, previous := range []string{"1", "", "3"} {
		s.end("umbrella", "FAILURE")
		s.wait(40 * time.Minute)
		s.say("author", "@bot run ci")
		s.wantParameter("umbrella", "RESUME", previous)
	}
}
