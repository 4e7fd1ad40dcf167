package ci_test

import "testing"

const mergeGroup = "gh-readonly-queue/master/pr-1"

func TestABranchIsBuiltWhateverTheTriggerAndThePaths(t *testing.T) {
	s := newBranchStory(t, "master", manual+docsJob).open()
	s.wantRunning("docs")
	s.pass()
	s.wantGate(success)
}

func TestABranchsBuildHasNoPullRequestAndIsItsOwnBase(t *testing.T) {
	b := newBranchStory(t, "master", oneJob).open().build("unit")
	want(t, "PR_NUMBER", b.parameter("PR_NUMBER"), "")
	want(t, "BASE_REF", b.parameter("BASE_REF"), "master")
}

func TestALaterPushToABranchStopsNothingButDeletingItDoes(t *testing.T) {
	s := newBranchStory(t, "master", oneJob).open()
	s.pushToBranch()
	s.wantRunning("unit")
	s.deleteBranch()
	s.wantRunning("")
}

func TestADroppedMergeGroupHasItsBuildsStopped(t *testing.T) {
	s := newBranchStory(t, mergeGroup, oneJob).open()
	s.wantRunning("unit")
	s.dropGroup()
	s.wantRunning("")
}

func TestAMultibranchJobBuildsOnlyABranchsTip(t *testing.T) {
	s := newBranchStory(t, "master", multibranchJob)
	s.pushToBranch()
	s.open().wantStatus("unit", errored, "only its tip")
	s.wantBuilds(0)
}
