package ci_test

import (
	"testing"
	"time"

	"ci-bot/internal/ci"
)

const retryFlakes = "failures: {retries: 3, retryOn: [infrastructure, flaky]}\n"

// knownFlakes is the report on a build in which only these tests failed, all known to be flaky.
func knownFlakes(names ...string) finding {
	return with(failedTests(names...), func(f *finding) { f.KnownFlakes = true })
}

// passedTests is the report on a retry in whose own build these tests passed.
func passedTests(names ...string) (found finding) {
	for _, name := range names {
		found.Retested = append(found.Retested, ci.PlacedTest{Name: name})
	}
	return found
}

func TestARetryForFlakesPassesOnlyIfThoseTestsRanAndPassed(t *testing.T) {
	for name, c := range map[string]struct {
		found finding
		want  statusState
		text  string
	}{
		"they did":                  {passedTests("a", "b"), success, "Passed on a retry"},
		"one did not run":           {passedTests("a"), errored, "does not show that the flaky tests ran"},
		"one passed in a child":     {finding{Retested: []ci.PlacedTest{{Name: "a"}, {Name: "b", Job: "child"}}}, errored, "does not show"},
		"the report cannot be read": {with(passedTests("a", "b"), func(f *finding) { f.Unread = "it is gone" }), errored, "it is gone"},
	} {
		t.Run(name, func(t *testing.T) {
			s := failedStory(t, retryFlakes+oneJob, knownFlakes("a", "b"))
			s.wantSummary("`unit` was started again by ci-bot after known flakes: `a`, `b`.")
			s.pass()
			s.wantGate(pending)
			s.examine("unit", c.found)
			s.wantStatus("unit", c.want, c.text)
			s.wantBuilds(2)
		})
	}
	s := failedStory(t, retryFlakes+oneJob, knownFlakes("a", "b"))
	s.pass()
	s.examine("unit", passedTests("a"))
	s.wantVerdict("unit", seen(nil), "Not tested again", "`b`", "still run. Then comment `@bot run ci [failed]`.")
}

func TestALostAgentDoesNotFreeARetryFromItsFlakyTests(t *testing.T) {
	s := failedStory(t, retryFlakes+oneJob, knownFlakes("a"))
	s.end("unit", "FAILURE")
	s.examine("unit", lostAgent)
	s.wantSummary("known flakes: `a`, and then a failure of the infrastructure")
	s.pass()
	s.examine("unit", passedTests())
	s.wantGate(failing)
}

func TestWhichFailuresAreRetried(t *testing.T) {
	const onlyFlaky = "failures: {retries: 1, retryOn: [Flaky]}\n"
	inChildren := func(reports ...*finding) (found finding) {
		for _, report := range reports {
			found.Children = append(found.Children, ci.ChildBuild{Job: "child", Report: report})
		}
		return found
	}
	for name, c := range map[string]struct {
		config string
		found  finding
		builds int
	}{
		"five flakes":                        {onlyFlaky, knownFlakes("a", "b", "c", "d", "e"), 2},
		"six flakes":                         {onlyFlaky, knownFlakes("a", "b", "c", "d", "e", "f"), 1},
		"a test that is not known":           {onlyFlaky, failedTests("a"), 1},
		"a flake, by default":                {twoRetries, knownFlakes("a"), 1},
		"a lost agent, if it is not listed":  {onlyFlaky, lostAgent, 1},
		"a lost agent beside a failed test":  {retryFlakes, with(failedTests("a"), func(f *finding) { f.Infrastructure = "Agent went offline" }), 1},
		"a test that only repeats the fault": {retryFlakes, with(failedTests("a"), func(f *finding) { f.Infrastructure = "why a failed" }), 2},
		"a child's lost agent":               {retryFlakes, inChildren(&lostAgent, &finding{OnlyChildren: true}), 2},
		"that, beside another child's error": {retryFlakes, inChildren(&lostAgent, &compileError), 1},
		"that, beside a child not read":      {retryFlakes, inChildren(&lostAgent, nil), 1},
		"children of which none was found":   {retryFlakes, finding{OnlyChildren: true, MoreChildren: true}, 1},
	} {
		t.Run(name, func(t *testing.T) { failedStory(t, c.config+oneJob, c.found).wantBuilds(c.builds) })
	}
}

func TestFlakesAreRetriedOnceForEachVariantAndThreeTimesForEachHead(t *testing.T) {
	s := newStory(t, retryFlakes+"jobs: [{name: a}, {name: b}, {name: c}, {name: d}]").open()
	flake := func(variant string, builds int) {
		t.Helper()
		s.end(variant, "FAILURE")
		s.examine(variant, knownFlakes("test"))
		s.wantBuilds(builds)
	}
	flake("a", 5)
	flake("a", 5)
	s.say("author", "@bot run ci [a]")
	s.crash()
	flake("a", 6)
	flake("b", 7)
	flake("c", 8)
	flake("d", 8)
	s.push(sha(2))
	flake("a", 13)
}

func TestOnlyProofFromElsewhereMakesAllFailuresFlaky(t *testing.T) {
	evidence := seen(map[string]history{"flake": knownFlake, "here": proven(onPR(1, "author")), "lasting": {OnBase: sha(9), Proven: knownFlake.Proven}})
	for name, c := range map[string]struct {
		found finding
		want  bool
	}{
		"a known flake":             {failedTests("flake"), true},
		"beside a new failure":      {failedTests("flake", "real"), false},
		"flaky only here":           {failedTests("here"), false},
		"the base has it now":       {failedTests("lasting"), false},
		"not every test is listed":  {with(failedTests("flake"), func(f *finding) { f.FailedTests = 2 }), false},
		"beside some unknown error": {with(failedTests("flake"), func(f *finding) { f.OtherError, f.Signature = true, "" }), false},
		"a log that cannot be read": {unreadable, false},
	} {
		s := failedStory(t, oneJob, c.found)
		want(t, name, s.state.AllFlaky(s.run("unit"), evidence), c.want)
	}
}

func TestARetryForFlakesIsNotAdoptedPastItsCheck(t *testing.T) {
	s := newStory(t, "trigger: jenkins\n"+retryFlakes+multibranchJob)
	s.jenkinsBuilds("unit").end("FAILURE")
	s.open().examine("unit", knownFlakes("a"))
	s.pass()
	s.examine("unit", passedTests())
	s.push(sha(2))
	s.push(sha(1))
	s.wait(time.Minute)
	s.wantGate(failing)
}

func TestARunThatMayAdoptADroppedRetrysBuildIsHeldToItsTests(t *testing.T) {
	s := newStory(t, retryFlakes+multibranchJob).open()
	s.end("unit", "FAILURE")
	s.examine("unit", knownFlakes("a"))
	s.close()
	s.reopen()
	s.wait(time.Minute)
	s.pass()
	s.wantGate(pending)
	s.examine("unit", passedTests())
	s.wantStatus("unit", errored, "does not show that the flaky tests ran")
}

func TestAnOlderPassIsNotAdoptedPastAFailedRerun(t *testing.T) {
	s := newStory(t, "trigger: jenkins\n"+retryFlakes+multibranchJob)
	s.jenkinsBuilds("unit").end("SUCCESS")
	s.open().say("committer", "@bot run ci")
	s.end("unit", "FAILURE")
	s.examine("unit", compileError)
	s.push(sha(2))
	s.push(sha(1))
	s.wait(time.Minute)
	s.wantGate(failing)
}
