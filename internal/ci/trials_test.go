package ci_test

import (
	"strings"
	"testing"
	"time"

	"ci-bot/internal/build"
	"ci-bot/internal/ci"
)

const (
	withOptions = "options: {cmake: ['USE_*'], parameters: {tests: TEST_FILTER}}\n"
	tryUnit     = "@bot try [unit] with -DUSE_MKL=OFF"
)

// newTrialStory is a project with options, whose jobs declare all that a trial needs.
func newTrialStory(t *testing.T, spec string) *story {
	s := newStory(t, withOptions+spec)
	s.declares("HEAD_SHA", "CI_BOT_RUN", "CMAKE_ARGS", "TEST_FILTER")
	return s
}

func TestATrialIsBuiltWithItsOptionsBesideTheRealRun(t *testing.T) {
	s := newTrialStory(t, "cmake: {'USE_MKL:BOOL': ON, USE_MKL_DNN: ON}\n"+oneJob).open()
	counted := s.build("unit")
	s.wantReply(s.say("committer", tryUnit+" Tests=conv*"), "Started as a trial, which does not count : [unit]")
	trial := s.build("unit")
	want(t, "the flags", trial.parameter("CMAKE_ARGS"), "-DUSE_MKL_DNN=ON -DUSE_MKL=OFF")
	want(t, "the filter", trial.parameter("TEST_FILTER"), "conv*")
	counted.wantState(running)

	trial.end("SUCCESS")
	s.wantStatus("unit", pending)
	s.wantGate(pending)
	counted.end("FAILURE")
	s.wantGate(failing)
	s.wantSummary("| `unit` | `-DUSE_MKL=OFF` `Tests=conv*` | `committer` | ✅ Passed in ", "| ❌ Failed |")
	s.wantAudit("committer: try (committer by permission write)")
}

func TestAFailedTrialClosesNoGateAndIsNotRetriedOrTallied(t *testing.T) {
	s := newTrialStory(t, "failures: {retries: 1}\n"+oneJob).open()
	s.pass()
	s.say("committer", tryUnit)
	s.end("unit", "FAILURE")
	s.examine("unit", finding{Infrastructure: "Agent went offline", Cause: "Agent went offline"})
	s.wantGate(success)
	s.wantSummary("❌ Failed in 2s: `Agent went offline`")
	s.wantReply(s.say("author", "@bot retest"), "Nothing started")
	s.wantBuilds(2)
	tally := s.tally()
	want(t, "passed, failed, flaky and built", [4]int64{tally.Passed, tally.Failed, tally.Flaky, tally.Builds}, [4]int64{1, 0, 0, 2})
	want(t, "seconds of machine time", tally.UsedMS/1000, 4)
}

func TestATrialsSizesStandBesideTheRealRuns(t *testing.T) {
	s := newTrialStory(t, "jobs: [{name: unit, artifacts: [{path: lib.so}]}]").open()
	s.pass()
	s.examine("unit", artifactOf(4000))
	s.say("committer", tryUnit)
	s.pass()
	s.examine("unit", artifactOf(3000))
	s.wantSummary("`lib.so` | 3 kB | 4 kB | -1 kB (-25.0%) |")
	want(t, "bytes in the tally", s.tally().Bytes, 4000)
}

func TestATrialWaitsForANeedAndMeetsNone(t *testing.T) {
	s := newTrialStory(t, "jobs: [{name: unit}, {name: gpu, needs: [unit]}]").open()
	counted := s.build("unit")
	s.wantReply(s.say("committer", "@bot try with -DUSE_MKL=OFF"), "Waiting for unit : the trial of [gpu]")
	s.end("unit", "SUCCESS")
	s.wantRunning("unit")
	counted.end("SUCCESS")
	s.wantRunning("gpu gpu")
}

func TestANewTrialReplacesOnlyThatPersonsLast(t *testing.T) {
	s := newTrialStory(t, manual+oneJob).open()
	s.say("committer", tryUnit)
	first := s.build("unit")
	s.say("admin", tryUnit)
	late := s.write("committer", "@bot try with -DUSE_LATE=ON")
	s.say("Committer", "@bot try with -DUSE_CUDA=OFF")
	first.wantState(stopped)
	s.wantReply(s.deliver(late), "a later command")
	s.wantRunning("unit unit")
	s.wantStatus("unit", noStatus)
}

func TestACancelAPushAndACloseStopATrial(t *testing.T) {
	for name, stop := range map[string]func(*story){
		"cancel": func(s *story) { s.wantReply(s.say("author", "@bot cancel"), "Cancelled : the trial of [unit]") },
		"push":   func(s *story) { s.push(sha(2)) },
		"close":  (*story).close,
	} {
		t.Run(name, func(t *testing.T) {
			s := newTrialStory(t, manual+oneJob).open()
			s.say("committer", tryUnit)
			stop(s)
			s.build("unit").wantState(stopped)
			s.wantBuilds(1)
		})
	}
}

func TestATryAndACancelThatAreFoundLateUndoNothing(t *testing.T) {
	s := newTrialStory(t, manual+oneJob).open()
	try := s.write("committer", tryUnit)
	s.say("author", "@bot cancel")
	s.deliver(try)
	s.wantBuilds(0)

	cancel := s.write("author", "@bot cancel")
	s.say("committer", tryUnit)
	s.deliver(cancel)
	s.wantRunning("unit")
}

func TestATrialThatWasAskedForAfterAnUnseenPushMovesToTheNewHead(t *testing.T) {
	s := newTrialStory(t, manual+oneJob).open()
	deliver := s.pushUndelivered(sha(2))
	s.say("committer", tryUnit)
	deliver()
	s.wantRunning("unit")
	want(t, "the commit", s.build("unit").parameter("HEAD_SHA"), sha(2))
	s.wantStatus("unit", noStatus)
}

func TestATrialTakesTheRolesOfItsOptionsAndOfItsJob(t *testing.T) {
	s := newTrialStory(t, manual+"jobs: [{name: unit}, {name: lint, options: {who: author}}, {name: gpu, who: admin, options: {who: author}}]").open()
	s.wantReply(s.say("author", "@bot try with tests=a"), "Only for committers : the trial of [unit]", "Only for admins : the trial of [gpu]")
	s.wantReply(s.say("passer-by", "@bot try with tests=a"), "may not use `try`")
	s.wantRunning("lint")
}

func TestATrialWaitsForApprovalAndForASlot(t *testing.T) {
	s := newTrialStory(t, manual+"access: {forks: approve}\njobs: [{name: unit, maxConcurrent: 1}]")
	s.github.pr.Fork = true
	s.open().othersHoldSlots(1)
	s.wantReply(s.say("committer", tryUnit), "approval")
	s.wantReply(s.say("committer", "@bot ok "+sha(1)), "Waiting for its turn")
	s.wantBuilds(0)
	s.othersHoldSlots(0)
	s.wantRunning("unit")
}

func TestBadOptionsStartNothing(t *testing.T) {
	const allowed = "A trial may set `-DUSE_*=VALUE`, `tests=VALUE` for `unit`; `-DUSE_*=VALUE`, `count=VALUE`, `tests=VALUE` for `gpu`."
	for comment, reply := range map[string]string{
		"try [unit]":                                   "`try` needs an option",
		"try with -DCMAKE_C_COMPILER=cc":               "`unit` does not take `-DCMAKE_C_COMPILER=cc`. " + allowed,
		"try with -DUSE_X:PATH=a":                      "has a type. Leave that out, as in `-DUSE_X=a`",
		"try again":                                    "To repeat what failed, comment `@bot run ci [failed]`",
		"try with count=3":                             "`unit` does not take `count=3`",
		"try with HEAD_SHA=abc":                        "does not take",
		"try with TEST_FILTER=a":                       "does not take",
		"try with -DUSE_X":                             "needs a value",
		"try with tests=-x":                            "needs a value",
		"try with tests=a;b":                           "needs a value",
		"try with tests=${HOME}":                       "needs a value",
		"try with tests={sha}":                         "needs a value",
		"try with tests=é":                             "needs a value",
		`try with tests="a b"`:                         "needs a value",
		"try with tests=" + strings.Repeat("a", 201):   "needs a value",
		"try with tests=a TESTS=b":                     "Give each option once",
		"try with" + strings.Repeat(" -DUSE_X=ON", 21): "20 options at most",
		"try [unit] with tests=a on master":            "comment `@bot try [unit] with tests=a`",
		"try [nuit] with tests=a":                      "No job or variant matches",
		"run ci [unit] with -DUSE_X=OFF":               "For a trial, comment `@bot try [unit] with -DUSE_X=OFF`",
	} {
		s := newTrialStory(t, manual+"jobs: [{name: unit}, {name: gpu, options: {parameters: {count: TIMES}}}]").open()
		s.wantReply(s.say("committer", "@bot "+comment), reply)
		s.wantBuilds(0)
	}
	s := newStory(t, manual+oneJob).open()
	s.wantReply(s.say("committer", tryUnit), "allows no options")
	s.wantNoReply(s.say("committer", "Let me have @bot try this with -DUSE_X=OFF"))
}

func TestATrialIsAnErrorUnlessItsJobDeclaresItsOptionsAndItsID(t *testing.T) {
	s := newTrialStory(t, manual+oneJob).open()
	s.declares("HEAD_SHA")
	s.wantReply(s.say("committer", tryUnit+" tests=a"), "Not started : the trial of [unit]. Needs an admin: Declare the parameters CI\\_BOT\\_RUN, CMAKE\\_ARGS, TEST\\_FILTER")
	s.declares("HEAD_SHA", "CI_BOT_RUN")
	s.alsoDeclaresChoice("TEST_FILTER", "all")
	s.wantReply(s.say("committer", "@bot try with tests=a"), `Add "a" to the choices`)
	s.wantBuilds(0)
}

func TestATrialsBuildIsNeverAdopted(t *testing.T) {
	// The option is what the job has by default, and no record here has the build, so only its id gives it away.
	for _, spec := range []string{"trigger: jenkins\n" + oneJob, "trigger: jenkins\n" + multibranchJob, multibranchJob} {
		s := newTrialStory(t, spec)
		s.jenkins.defaults = map[string]string{"TEST_FILTER": "all"}
		trial := s.jenkinsBuilds("unit", byAPerson, withParameter("TEST_FILTER", "all"), withParameter("CI_BOT_RUN", build.TrialPrefix+"1"))
		s.open()
		trial.sighted().end("SUCCESS")
		s.wait(time.Minute)
		s.wantGate(pending)
	}
}

func TestARunWithNoIDDoesNotTakeATrialsBuildForItsLostRequest(t *testing.T) {
	s := newStory(t, oneJob)
	s.declares("HEAD_SHA")
	s.refuses("start", cutOff)
	s.open()
	ours := func(b *build.Snapshot) { b.Ours, b.Others = true, false }
	s.jenkinsBuilds("unit", ours, withParameter("CI_BOT_RUN", build.TrialPrefix+"1")).end("SUCCESS")
	s.wait(time.Minute)
	s.wantGate(pending)
}

func TestATrialNeitherScansForAJobNorAdoptsABuild(t *testing.T) {
	s := newTrialStory(t, manual+multibranchJob)
	s.jenkins.jobsMissing = true
	s.wantReply(s.open().say("committer", tryUnit), "does not exist yet")
	s.wait(time.Minute)
	want(t, "scans", s.count("scan"), 0)
}

func TestATrialsEndDoesNotStandForABuildBeforeAMerge(t *testing.T) {
	s := newTrialStory(t, manual+oneJob).open()
	s.say("committer", tryUnit)
	s.pass()
	s.wantReply(s.say("committer", "@bot merge"), "a push may have slipped in")
}

func TestATrialOfABaseCommitIsBuiltAsAPushOfIt(t *testing.T) {
	s := newStory(t, "jobs: [{name: lint}, {name: unit, needs: [lint]}]").open()
	s.startTrial("unit", ci.Trial{BaseCommit: sha(7)})
	b := s.build("unit")
	want(t, "the commit, its base and the pull request", b.parameter("HEAD_SHA")+b.parameter("BASE_SHA")+b.parameter("PR_NUMBER"), sha(7)+sha(7))
	b.end("SUCCESS")
	s.wantStatus("unit", pending, "Waiting for lint")

	s = newStory(t, manual+multibranchJob).open()
	s.declares("CI_BOT_RUN")
	s.startTrial("unit", ci.Trial{BaseCommit: sha(7)})
	s.wantBuilds(0)
}

func (s *story) startTrial(variant string, trial ci.Trial) {
	ci.AddTrial(&s.state, s.variant(variant), trial, s.now)
	s.decide()
}
