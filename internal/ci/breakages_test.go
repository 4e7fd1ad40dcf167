package ci_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"ci-bot/internal/ci"
)

const (
	finds  = "breakages: {find: true}\n"
	reruns = "branches: [master]\nbreakages: {rerun: true}\n"
)

var linkError = finding{Signature: "undefined", Cause: "undefined reference to 'y'"}

func failingTests(names ...string) *finding {
	found := &finding{FailedTests: len(names)}
	for _, name := range names {
		found.TestFailures = append(found.TestFailures, ci.TestFailure{Name: name, Signature: name})
	}
	return found
}

// builtCommits lists the commits that the trials were of, by their numbers.
func (s *story) builtCommits() string {
	var numbers []string
	for _, r := range s.runs {
		if r.IsTrial() && r.Number != 0 {
			numbers = append(numbers, r.SHA[6:7])
		}
	}
	return strings.Join(numbers, " ")
}

func TestASearchConfirmsBisectsAndTellsTheCulprit(t *testing.T) {
	s := newRedStory(t, 8, finds+oneJob).endAll(brokenFrom(3, compileError))
	want(t, "commits built", s.builtCommits(), "8 4 2 3 3 3")
	s.wantFindings("began with commit 0000003, from #103")
	want(t, "comments", len(s.store.told), 1)
	s.wantText("the comment", s.store.told[0], []string{"#103: @author", "broke `unit` on `master`", compileError.Cause, "parent, 0000002", "[build 5]", "[build 7]"})
	want(t, "BASE_SHA", s.build("unit").parameter("BASE_SHA"), commit(3))
	want(t, "audit entries", len(s.audit), 6)
	want(t, "builds in the machine hours", s.tally().Builds, 7)
	s.wantGate(failing)
}

func TestWithoutTheKeyARedBranchStartsNothing(t *testing.T) {
	s := newRedStory(t, 8, oneJob).endAll(brokenFrom(3, compileError))
	s.wantBuilds(1)
	want(t, "lists of commits", s.count("list commits"), 0)
}

func TestAFailureThatDoesNotRepeatIsNoBreakageAndStaysRed(t *testing.T) {
	s := newRedStory(t, 8, finds+oneJob)
	s.endNext(brokenFrom(0, compileError))
	s.endAll(brokenFrom(9, compileError)).wantFindings()
	s.wantBuilds(2)
	s.wantGate(failing)
}

func TestFailuresThatCannotBeComparedStartNoSearch(t *testing.T) {
	for _, found := range []finding{genericError, lostAgent} {
		newRedStory(t, 8, finds+oneJob).endAll(brokenFrom(3, found)).wantBuilds(1)
	}
}

func TestAMergeGroupStartsNoSearch(t *testing.T) {
	s := newBranchStory(t, mergeGroup, finds+oneJob).open()
	s.endAll(brokenFrom(0, compileError)).wantBuilds(1)
}

func TestAKnownFlakeMustFailFourTimes(t *testing.T) {
	s := newRedStory(t, 1, finds+oneJob)
	s.store.evidence.Failures = map[ci.FailureKey]ci.FailureHistory{{Signature: compileError.Signature}: {Proven: []ci.Sighting{{Subject: ci.Branch("a/b", "master", sha(7))}}}}
	want(t, "commits built", s.endAll(brokenFrom(1, compileError)).builtCommits(), "1 0 1 1")
	s.wantFindings("began with commit 0000001")
}

func TestWhenOldCommitsFailTooNobodyIsBlamed(t *testing.T) {
	s := newRedStory(t, 4, finds+oneJob).endAll(brokenFrom(0, compileError))
	s.wantFindings("the machines or a dependency changed")
	want(t, "comments", len(s.store.told), 0)
}

func TestACommitThatFailsInAnotherWayIsSkipped(t *testing.T) {
	for other, finding := range map[int]string{4: "began with commit 0000006", 5: "one of the 2 commits after 0000004, up to 0000006"} {
		s := newRedStory(t, 8, finds+oneJob).endAll(func(variant string, n int) *ci.Report {
			if n == other {
				return &linkError
			}
			return brokenFrom(6, compileError)(variant, n)
		})
		s.wantFindings(finding)
	}
}

func TestTwoBreakagesOfDifferentJobsAreKeptApart(t *testing.T) {
	s := newRedStory(t, 8, finds+twoJobs).endAll(func(variant string, n int) *finding {
		return map[string]behaviour{"lint": brokenFrom(2, compileError), "unit": brokenFrom(7, linkError)}[variant](variant, n)
	})
	s.wantFindings("from #102", "from #107")
}

func TestTwoTestsThatBrokeInOneRangeGetACulpritEach(t *testing.T) {
	s := newRedStory(t, 8, finds+oneJob).endAll(func(_ string, n int) *finding {
		switch {
		case n >= 6:
			return failingTests("test_a", "test_b")
		case n >= 2:
			return failingTests("test_a")
		}
		return nil
	})
	s.wantFindings("from #102", "from #106")
	if first, second := s.store.told[0], s.store.told[1]; strings.Contains(first, "test_b") || !strings.Contains(second, "test_b") {
		t.Errorf("the comments mix the tests up: %q", s.store.told)
	}
}

func TestTheCheapestVariantThatShowsAFailureIsSearched(t *testing.T) {
	s := newRedStory(t, 4, finds+twoJobs)
	s.passedOnMaster("unit", commit(0), beginning.Add(-time.Minute), time.Minute)
	s.endAll(brokenFrom(2, compileError)).wantFindings("from #102")
	want(t, "lint has a trial", slices.ContainsFunc(s.runs, func(r *ci.Run) bool { return r.IsTrial() && r.Variant == "lint" }), false)
	s.wantText("the comment", s.store.told[0], []string{"broke `lint`, `unit`"})
}

func TestASlowSiblingHoldsASearchUpOnlyForAWhile(t *testing.T) {
	s := newRedStory(t, 4, finds+twoJobs)
	s.endNext(brokenFrom(2, compileError))
	s.wantBuilds(2)
	s.wait(11 * time.Minute)
	s.wantBuilds(3)
}

func TestAVariantThatCanNeverStartHoldsNoSearchUp(t *testing.T) {
	newRedStory(t, 4, finds+unitNeedsLint).endAll(brokenFrom(2, compileError)).wantFindings("from #102")
}

func TestWhatCannotBeBisectedGetsARange(t *testing.T) {
	for want, begin := range map[string]func() *story{
		"4 commits after 0000000, up to 0000004. No culprit is named, since a multibranch job builds only the branch's tip, and the failing commit could not": func() *story {
			return newRedStory(t, 4, finds+multibranchJob)
		},
		"breakages.find is off": func() *story { return newRedStory(t, 4, "breakages: {rerun: true}\n"+oneJob) },
		"at or before 0000004. No culprit is named, since no earlier pass": func() *story {
			s := newRedStory(t, 4, finds+oneJob)
			clear(s.store.passes)
			return s
		},
		"history was rewritten": func() *story {
			s := newRedStory(t, 4, finds+oneJob)
			s.github.graph.Add(sha(7), []string{commit(0)})
			s.passedOnMaster("unit", sha(7), beginning.Add(-time.Minute), time.Minute)
			return s
		},
	} {
		s := begin().endAll(brokenFrom(2, compileError))
		s.wait(time.Minute)
		s.wantFindings(want)
		if len(s.store.told) > 0 || strings.Trim(s.builtCommits(), "4 ") != "" {
			t.Errorf("%s: it built %s, and told %q", want, s.builtCommits(), s.store.told)
		}
	}
}

func TestALaterHeadLeavesAKnownBreakageAlone(t *testing.T) {
	first := newRedStory(t, 2, finds+oneJob).endAll(brokenFrom(2, compileError))
	later := newRedStory(t, 3, finds+oneJob)
	later.store.breakages = first.store.breakages
	later.endAll(brokenFrom(2, compileError)).wantBuilds(1)
}

func TestAHeadThatIsSeenOnlyAfterItsMendStartsNoSearch(t *testing.T) {
	s := newRedStory(t, 2, finds+oneJob)
	s.github.graph.Add(commit(3), []string{commit(2)})
	s.passedOnMaster("unit", commit(3), beginning.Add(-time.Minute), time.Hour)
	s.pushToBranch()
	s.endAll(brokenFrom(2, compileError)).wantFindings()
	s.wantBuilds(1)
}

func TestAMendEndsTheSearchButALatePassOfAnOlderHeadIsNone(t *testing.T) {
	s := newRedStory(t, 8, finds+oneJob)
	s.endNext(brokenFrom(3, compileError))
	s.endNext(brokenFrom(3, compileError))
	s.store.passes["unit"][0].AskedAt = s.now
	s.passedOnMaster("unit", commit(2), s.now, time.Hour) // its delivery came late
	s.wait(time.Minute)
	s.wantFindings("looking for")
	s.github.graph.Add(commit(9), []string{commit(8)})
	s.passedOnMaster("unit", commit(9), s.now, time.Hour)
	s.wait(time.Minute)
	s.wantFindings("mended before the search ended")
	s.wantRunning("")
	want(t, "time of the next decision", s.wake, time.Time{})
}

func TestASearchWaitsForPeopleAndForTheBudget(t *testing.T) {
	s := newRedStory(t, 8, "breakages: {find: true, buildsPerDay: 2}\n"+oneJob)
	s.store.load.Waiting = []string{"unit"}
	s.endAll(brokenFrom(3, compileError)).wantBuilds(1)
	s.store.load.Waiting = []string{"unit-gpu"}
	s.wait(time.Minute)
	s.endAll(brokenFrom(3, compileError)).wantBuilds(3)
	want(t, "what it waits for", s.store.breakages[0].WaitsFor, ci.BudgetSpent)
	s.editConfig(strings.ReplaceAll(reruns, "rerun", "find") + oneJob)
	s.endAll(brokenFrom(3, compileError)).wantFindings("from #103")
}

func TestAnInsiderWhoHasLostTheirRoleGetsNoRerun(t *testing.T) {
	s := newStory(t, "access: {forks: approve}\n"+reruns+oneJob)
	s.github.pr.Fork, s.github.committers["author"] = true, true
	s.open().fail("unit", compileError)
	s.github.committers["author"] = false
	s.mendBase()
	s.wantBuilds(1)
	s.wantStatus("unit", pending, "approv")
}

func TestASearchSurvivesLostAnswersAndCrashes(t *testing.T) {
	s := newRedStory(t, 8, finds+oneJob)
	for more := true; more; {
		s.losesAnswers("take ticket")
		s.losesAnswers("record breakage")
		s.refuses("list commits", unavailable)
		more = s.endNext(brokenFrom(3, compileError))
		s.wait(time.Second)
		s.recovers()
		s.crash()
		s.wait(time.Minute)
	}
	want(t, "commits built", s.builtCommits(), "8 4 2 3 3 3")
	want(t, "builds taken from the budget", s.store.load.Today, 6)
	s.wantFindings("from #103")
}

func TestPrivateLogsStayOutOfTheCulpritsComment(t *testing.T) {
	s := newRedStory(t, 1, "failures: {excerpts: false}\n"+finds+oneJob).endAll(brokenFrom(1, compileError))
	want(t, "the comment has the error", strings.Contains(s.store.told[0], "declared"), false)
}

// mendBase has master's breakage, which failed with compileError, mended by sha(7).
func (s *story) mendBase() {
	s.wait(2 * time.Second)
	s.github.baseTip = sha(7)
	s.store.breakages = []*ci.Breakage{{State: ci.RangeFound, Branch: "master", Failures: compileError.ComparableFailures(),
		LastPass: ci.BranchBuild{SHA: sha(8), AskedAt: beginning.Add(-time.Hour)}, Mend: ci.BranchBuild{SHA: sha(7), AskedAt: s.now}}}
	s.hint(ci.HintMended)
}

func (s *story) fail(variant string, found finding) {
	s.t.Helper()
	s.end(variant, "FAILURE")
	s.examine(variant, found)
}

func TestAVictimIsRerunOnceOnTheMendedBase(t *testing.T) {
	s := newStory(t, reruns+oneJob).open()
	s.fail("unit", compileError)
	s.mendBase()
	want(t, "BASE_SHA", s.build("unit").parameter("BASE_SHA"), sha(7))
	s.wantGate(pending)
	s.wantSummary("started again by ci-bot, since `master` is mended at 7777777")
	want(t, "audit", s.audit[0].Kind, "victim rerun")
	s.fail("unit", compileError)
	s.hint(ci.HintMended)
	s.wantBuilds(2)
}

func TestAVictimThatFailsAfterTheMendIsRerunToo(t *testing.T) {
	s := newStory(t, reruns+oneJob).open()
	s.mendBase()
	s.fail("unit", compileError)
	s.wantBuilds(2)
}

func TestWhatWaitedForAVictimGetsTheMendedBase(t *testing.T) {
	s := newStory(t, reruns+unitNeedsLint).open()
	s.fail("lint", compileError)
	s.mendBase()
	s.pass()
	want(t, "BASE_SHA", s.build("unit").parameter("BASE_SHA"), sha(7))
}

func TestOnlyVictimsAreRerun(t *testing.T) {
	alsoItsOwn := compileError
	alsoItsOwn.OtherError, alsoItsOwn.TestFailures = true, failingTests("test_a").TestFailures
	for name, before := range map[string]func(*story){
		"another failure":    func(s *story) { s.fail("unit", linkError) },
		"one of its own too": func(s *story) { s.fail("unit", alsoItsOwn) },
		"overridden":         func(s *story) { s.fail("unit", compileError); s.say("admin", "@bot override [unit] known") },
		"closed":             func(s *story) { s.fail("unit", compileError); s.close() },
		"the key is now off": func(s *story) { s.fail("unit", compileError); s.editConfig("branches: [master]\n" + finds + oneJob) },
	} {
		t.Run(name, func(t *testing.T) {
			s := newStory(t, reruns+oneJob).open()
			before(s)
			s.mendBase()
			s.wantBuilds(1)
		})
	}
}

func TestVictimsArePacedAndACommandDoesNotWaitForThem(t *testing.T) {
	s := newStory(t, reruns+twoJobs).open()
	s.fail("lint", compileError)
	s.fail("unit", compileError)
	s.store.load.Reruns = 5
	s.mendBase()
	s.wait(time.Hour)
	s.wantRunning("")
	s.say("author", "@bot run ci [lint]")
	s.wantRunning("lint")
	s.store.load.Reruns = 4
	s.wait(2 * time.Minute)
	s.wantBuilds(4)
}
