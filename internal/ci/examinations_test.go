package ci_test

import (
	"testing"
	"time"
)

const (
	withArtifacts = "jobs: [{name: unit, artifacts: [{path: lib.so, exports: [run]}]}]"
	twoRetries    = "failures: {retries: 2}\n"
)

func TestABuildThatSucceedsHasNotPassedUntilItsArtifactsMeetTheRules(t *testing.T) {
	for name, c := range map[string]struct {
		found finding
		want  statusState
		text  string
	}{
		"they do":             {artifactOf(100), success, "Passed"},
		"they break one":      {brokenRule, failing, "does not export run"},
		"they cannot be read": {unreadable, errored, "does not show the file"},
	} {
		t.Run(name, func(t *testing.T) {
			s := newStory(t, withArtifacts).open()
			s.pass()
			s.wantGate(pending)
			s.examine("unit", c.found)
			s.wantStatus("unit", c.want, c.text)
		})
	}
}

func TestTheArtifactsOfACancelledRunDecideNothing(t *testing.T) {
	s := newStory(t, withArtifacts).open()
	s.pass()
	s.say("author", "@bot cancel")
	s.examine("unit", artifactOf(100))
	s.wantStatus("unit", errored, "Cancelled")
}

func TestAFailureShowsBeforeItsLogIsReadAndIsExplainedAfter(t *testing.T) {
	s := newStory(t, oneJob).open()
	s.end("unit", "FAILURE")
	s.wantStatus("unit", failing)
	s.wantRun("unit", examining)
	s.examine("unit", finding{Excerpt: []string{"error: 'x' was not declared"}})
	s.wantSummary("error: 'x' was not declared")
}

func TestAFailureOfTheInfrastructureIsRetriedAsOftenAsTheConfigSays(t *testing.T) {
	s := newStory(t, twoRetries+oneJob).open()
	for range 3 {
		s.wantRunning("unit")
		s.end("unit", "FAILURE")
		s.examine("unit", lostAgent)
	}
	s.wantBuilds(3)
	s.wantGate(failing)
	s.wantSummary("started again", "Agent went offline")
}

func TestNoOtherFailureIsRetried(t *testing.T) {
	s := newStory(t, twoRetries+oneJob).open()
	s.end("unit", "FAILURE")
	s.examine("unit", compileError)
	s.wantBuilds(1)
}

func TestNothingIsRetriedUnlessTheConfigSaysSo(t *testing.T) {
	s := newStory(t, oneJob).open()
	s.end("unit", "FAILURE")
	s.examine("unit", lostAgent)
	s.wantBuilds(1)
}

func TestATimeoutIsNotRetried(t *testing.T) {
	s := newStory(t, twoRetries+oneHourJob).open()
	s.wait(2 * time.Hour)
	s.examine("unit", lostAgent)
	s.wantBuilds(1)
}

func TestAVariantThatIsNoLongerWantedIsNotRetried(t *testing.T) {
	for name, meanwhile := range map[string]func(*story){
		"cancelled":  func(s *story) { s.say("author", "@bot cancel") },
		"overridden": func(s *story) { s.say("admin", "@bot override [unit] no machine") },
		"closed":     (*story).close,
	} {
		t.Run(name, func(t *testing.T) {
			s := newStory(t, twoRetries+oneJob).open()
			s.end("unit", "FAILURE")
			meanwhile(s)
			s.examine("unit", lostAgent)
			s.wantBuilds(1)
		})
	}
}

func TestOnABranchAVariantWaitsForTheRetryOfItsNeed(t *testing.T) {
	s := newBranchStory(t, "master", twoRetries+unitNeedsLint).open()
	s.end("lint", "FAILURE")
	s.examine("lint", lostAgent)
	s.end("lint", "SUCCESS")
	s.wantRunning("unit")
}
