package ci_test

import (
	"testing"
	"time"

	"ci-bot/internal/ci"
)

const (
	nightly          = `jobs: [{name: unit, runOn: [], schedule: "0 0 * * *"}]`
	unitUsesLint     = "jobs: [{name: lint}, {name: unit, needs: [lint], parameters: {UP: '{needs.lint}'}}]"
	retriesOnce      = "failures: {retries: 1}\n"
	retriesNothing   = "failures: {retries: 0}\n"
	twoDaysAndAnHour = 49 * time.Hour
)

// scheduleComesDue has the time of each schedule come, with the story's head as the tip.
func (s *story) scheduleComesDue() *story {
	errands, _, _ := ci.Schedules{}.Due(s.project, "a/b", map[string]string{"master": sha(1)}, s.now.Add(-24*time.Hour), s.now)
	s.takeErrands(errands)
	return s
}

func TestAScheduledRunWaitsBehindPeoplesAndSpendsNoBudget(t *testing.T) {
	s := newBranchStory(t, "master", nightly)
	s.store.load = ci.Load{Today: 100, Waiting: []string{"unit"}}
	s.scheduleComesDue().wait(twoDaysAndAnHour)
	s.wantBuilds(0)
	s.wantRun("unit", held) // or it would count as waiting for a machine itself
	s.wantStatus("unit", pending, "people")
	s.store.load.Waiting = nil
	s.wait(time.Minute)
	s.wantRunning("unit")
	want(t, "builds taken from the budget", s.store.load.Today, 100)
}

func TestACommandTakesOverAScheduledRunThatWaits(t *testing.T) {
	s, pr := newBranchStory(t, "master", nightly), newStory(t, "branches: [master]\n"+nightly)
	s.store.load.Waiting = []string{"unit"}
	s.scheduleComesDue()
	pr.say("committer", "@bot run ci [unit] on master")
	s.takeErrands(pr.repository.errands)
	s.wantBuilds(1)
}

func TestScheduledRunsDoNotPileUpDuringAPause(t *testing.T) {
	for moves, builds := range map[bool]int{true: 0, false: 1} {
		s := newBranchStory(t, "master", nightly)
		s.say("admin", "@bot pause down")
		s.scheduleComesDue()
		if moves { // the delivery of that push is for the new head
			s.github.pr.Tip, s.github.pr.Overtaken = sha(2), true
		}
		s.wait(twoDaysAndAnHour)
		s.say("admin", "@bot resume")
		s.wait(time.Minute)
		s.wantBuilds(builds)
	}
}

func TestAScheduledRunIsRetriedAndTheRetryGivesWayToo(t *testing.T) {
	s := newBranchStory(t, "master", retriesOnce+nightly).scheduleComesDue() // on a head from before ci-bot's first start
	s.store.load.Waiting = []string{"unit"}
	s.fail("unit", lostAgent)
	s.wantBuilds(1)
	s.store.load.Waiting = nil
	s.wait(time.Minute)
	s.wantBuilds(2)
}

func TestASearchAsksForNothingDuringAPauseAndGoesLastAfterIt(t *testing.T) {
	s := newRedStory(t, 4, finds+oneJob)
	s.say("admin", "@bot pause down")
	s.endAll(brokenFrom(2, compileError)).wait(time.Hour)
	want(t, "builds taken from the budget", s.store.load.Today, 0)
	want(t, "what it waits for", s.store.breakages[0].WaitsFor, "pause")
	for range 400 {
		r := &ci.Run{Variant: "unit"}
		r.AskedAt, s.repository.waiting = s.now, append(s.repository.waiting, r)
	}
	s.say("admin", "@bot resume")
	s.wait(399 * ci.ReleaseGap)
	s.wantBuilds(1)
	s.wait(2 * time.Minute)
	s.endAll(brokenFrom(2, compileError)).wantFindings("from #102")
}

func TestARetryOnTheBrokenBaseIsAVictimEvenAfterTheMend(t *testing.T) {
	s := newStory(t, retriesOnce+reruns+oneJob).open()
	s.mendBase()
	s.wait(time.Minute)
	s.fail("unit", lostAgent)
	want(t, "the retry's base", s.run("unit").BaseSHA, sha(9))
	s.fail("unit", compileError)
	s.wantBuilds(3)
	want(t, "the rerun's base", s.run("unit").BaseSHA, sha(7))
}

// recoverFromMendedBase mends the base, which had compileError, and has an admin recover.
func (s *story) recoverFromMendedBase() {
	s.github.baseTip = sha(7)
	s.repository.evidence.Failures = map[ci.FailureKey]ci.FailureHistory{{Signature: compileError.Signature}: {OnBase: sha(9), FixedIn: sha(7), FixedLater: true}}
	s.say("admin", "@bot recover")
}

func TestABuildOfTheBrokenBaseIsNotUsedAfterTheMend(t *testing.T) {
	for name, mend := range map[string]func(*story){"a victim": (*story).mendBase, "recover": (*story).recoverFromMendedBase} {
		t.Run(name, func(t *testing.T) {
			s := newStory(t, retriesNothing+reruns+unitUsesLint)
			s.declares("CI_BOT_RUN", "HEAD_SHA", "UP")
			s.open().end("lint", "SUCCESS")
			old := s.run("lint").Number
			s.fail("unit", compileError)
			mend(s)
			s.wantRunning("lint")
			want(t, "the base", s.run("lint").BaseSHA, sha(7))
			s.end("lint", "SUCCESS")
			s.wantRunning("unit")
			want(t, "it has a new build of lint", s.run("lint").Number != old, true)
		})
	}
}

func TestWhatWaitedForARecoveredRunGetsTodaysBase(t *testing.T) {
	s := newStory(t, retriesNothing+unitNeedsLint).open()
	s.fail("lint", compileError)
	s.recoverFromMendedBase()
	s.pass()
	want(t, "the base", s.run("unit").BaseSHA, sha(7))
}

func TestARestrictedJobIsNotRepeatedWithACompanionThatCameLater(t *testing.T) {
	for name, happen := range map[string]func(*story){
		"a victim": func(s *story) { s.fail("unit", compileError); s.mendBase() },
		"recover":  func(s *story) { s.fail("unit", compileError); s.recoverFromMendedBase() },
		"a retry":  func(s *story) { s.fail("unit", lostAgent) },
	} {
		for who, builds := range map[string]int{"author": 3, "committer": 2} {
			t.Run(name+" for "+who, func(t *testing.T) {
				s := newStory(t, manual+retriesOnce+reruns+"companions: {o/omr: OMR_SHA}\njobs: [{name: lint}, {name: unit, who: "+who+"}]").open()
				s.declares("CI_BOT_RUN", "HEAD_SHA", "OMR_SHA")
				s.github.companion = ci.CompanionFacts{Head: sha(5)}
				s.say("committer", "@bot run ci [unit]")
				s.say("author", "@bot run ci [lint] with o/omr#1")
				happen(s)
				s.wantBuilds(builds)
			})
		}
	}
}
