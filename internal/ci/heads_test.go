package ci_test

import (
	"testing"
	"time"
)

func TestOpeningAPullRequestBuildsEachVariantButManualOnes(t *testing.T) {
	s := newStory(t, linkAxis+"jobs: [{name: unit, matrix: {link: [shared, static]}}, {name: soak, trigger: manual}]").open()
	s.wantRunning("unit/shared unit/static")
	s.wantStatus("unit/shared", pending, "Building")
	s.wantStatus("soak", noStatus)
}

func TestAManualProjectBuildsOnCommandOnly(t *testing.T) {
	s := newStory(t, manual+oneJob).open()
	s.push(sha(2))
	s.wantBuilds(0)
	s.say("author", "@bot run ci")
	s.wantRunning("unit")
}

func TestADraftIsBuiltOnceItIsReady(t *testing.T) {
	s := newStory(t, oneJob)
	s.github.pr.Draft = true
	s.open().wantBuilds(0)
	s.markReady()
	s.wantRunning("unit")
}

func TestARepeatedDeliveryStartsNothingMore(t *testing.T) {
	s := newStory(t, oneJob).open()
	s.end("unit", "FAILURE")
	s.open().wantBuilds(1)
}

func TestAFirstStartBuildsAnOldPullRequestOnlyOnceItGetsAPush(t *testing.T) {
	s := newStory(t, oneJob).findOld()
	s.wait(time.Hour)
	s.wantBuilds(0)
	s.push(sha(2))
	s.wantRunning("unit")
}

func TestAPushStopsTheOldBuildAndBuildsTheNewHead(t *testing.T) {
	s := newStory(t, oneJob).open()
	old := s.build("unit")
	s.push(sha(2))
	old.wantState(stopped)
	s.wantRunning("unit")
	want(t, "HEAD_SHA", s.build("unit").parameter("HEAD_SHA"), sha(2))
}

func TestTheResultOfASupersededBuildIsIgnored(t *testing.T) {
	s := newStory(t, oneJob).open()
	s.jenkins.ignoresSignals = true
	old := s.build("unit")
	s.push(sha(2))
	old.end("SUCCESS")
	s.wantGate(pending)
}

func TestClosingStopsTheBuildsAndReopeningStartsThemAgain(t *testing.T) {
	s := newStory(t, oneJob).open()
	s.close()
	s.wantRunning("")
	s.reopen()
	s.wantRunning("unit")
}

func TestGitHubIsReadAgainUntilItAgreesWithTheDelivery(t *testing.T) {
	s := newStory(t, oneJob).open()
	s.githubLags(time.Minute)
	s.push(sha(2))
	s.wait(90 * time.Second)
	want(t, "HEAD_SHA", s.build("unit").parameter("HEAD_SHA"), sha(2))
}

func TestGitHubIsReadAgainForTwoMinutesAtMost(t *testing.T) {
	s := newStory(t, oneJob).open()
	s.githubLags(time.Hour)
	s.push(sha(2))
	s.wait(3 * time.Minute)
	readings := s.count("read pull request")
	s.wait(30 * time.Minute)
	want(t, "readings", s.count("read pull request"), readings)
}

func TestAllRunsOfOnePushGetTheBasesTipOfThatTime(t *testing.T) {
	s := newStory(t, "jobs: [{name: lint}, {name: unit, needs: [lint]}]").open()
	s.pushToBase(sha(7))
	s.pass()
	want(t, "BASE_SHA of lint", s.build("lint").parameter("BASE_SHA"), sha(9))
	want(t, "BASE_SHA of unit", s.build("unit").parameter("BASE_SHA"), sha(9))
}

func TestWithNoRightToReadBranchesABuildGetsGitHubsOlderBase(t *testing.T) {
	s := newStory(t, oneJob)
	s.refuses("read base", denied)
	s.open().wait(time.Minute)
	want(t, "BASE_SHA", s.build("unit").parameter("BASE_SHA"), s.github.pr.BaseSHA)
}

const docsJob = "jobs: [{name: docs, paths: {include: ['docs/**'], exclude: ['docs/old/**']}}]"

func TestAJobWithPathsIsSkippedOnlyIfSurelyNoneOfItsFilesChanged(t *testing.T) {
	for name, c := range map[string]struct {
		files []string
		more  bool
		want  statusState
	}{
		"an included file":             {[]string{"a.cc", "docs/a.md"}, false, pending},
		"other files":                  {[]string{"a.cc"}, false, success},
		"an excluded file":             {[]string{"docs/old/a.md"}, false, success},
		"more files than GitHub lists": {[]string{"a.cc"}, true, pending},
		"no files listed":              {nil, false, pending},
	} {
		t.Run(name, func(t *testing.T) {
			s := newStory(t, docsJob)
			s.github.files, s.github.moreFiles = c.files, c.more
			s.open().wantStatus("docs", c.want)
			s.wantGate(c.want)
		})
	}
}

func TestASkippedJobRunsAndCountsOnceACommandNamesIt(t *testing.T) {
	s := newStory(t, docsJob).open()
	s.say("author", "@bot run ci [all]")
	s.wantBuilds(0)
	s.say("author", "@bot run ci [docs]")
	s.end("docs", "FAILURE")
	s.wantGate(failing)
}

func TestAJobIsSkippedForOtherBranchesThanItsOwn(t *testing.T) {
	s := newStory(t, "jobs: [{name: unit, branches: [release]}]").open()
	s.say("author", "@bot run ci [unit]")
	s.wantStatus("unit", success, "Skipped", "master")
	s.wantBuilds(0)
}

func TestALayerOfAStackGoesByTheStacksBase(t *testing.T) {
	s := newStory(t, "jobs: [{name: unit, branches: [release]}]")
	s.github.pr.StackBase = "release"
	s.open().wantRunning("unit")
}

func TestANewRequiredJobClosesTheGateAndIsNotBuiltUnasked(t *testing.T) {
	s := newStory(t, oneJob).open()
	s.pass()
	s.editConfig(twoJobs)
	s.wantGate(pending, "@bot run ci [lint]")
	s.wantBuilds(1)
}

func TestChangingAVariantsFlagsVoidsItsPassAndStopsItsBuild(t *testing.T) {
	s := newStory(t, twoJobs).open()
	s.end("lint", "SUCCESS")
	s.editConfig("cmake: {FAST: on}\n" + twoJobs)
	s.wantGate(pending, "Not run: lint, unit")
	s.wantRunning("")
}

func TestRemovingAJobStopsItsBuild(t *testing.T) {
	s := newStory(t, twoJobs).open()
	s.editConfig(oneJob)
	s.wantRunning("unit")
}

func TestRenamingAnAxisVoidsItsPasses(t *testing.T) {
	for name, older := range map[string]bool{"stored by this version": false, "stored by an older one": true} {
		t.Run(name, func(t *testing.T) {
			s := newStory(t, "axes: {link: {shared: {}}}\njobs: [{name: unit, matrix: {link: [shared]}}]").open()
			s.pass()
			if older {
				s.storeAsAnOlderVersion("unit/shared")
			}
			s.wantGate(success)
			s.editConfig("axes: {kind: {shared: {}}}\njobs: [{name: unit, matrix: {kind: [shared]}}]")
			s.wantGate(pending)
		})
	}
}

func TestACommandThatMetALaggingHeadGoesOnToTheNewOne(t *testing.T) {
	s := newStory(t, manual+oneJob).open()
	deliver := s.pushUndelivered(sha(2))
	s.say("author", "@bot run ci")
	deliver()
	s.wait(time.Minute)
	want(t, "commit", s.build("unit").parameter("HEAD_SHA"), sha(2))
	s.wantRunning("unit")
}
