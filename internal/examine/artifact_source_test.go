package examine

import (
	"fmt"
	"testing"

	"ci-bot/internal/call"
	"ci-bot/internal/ci"
	"ci-bot/internal/config"
	"ci-bot/internal/matrix"
	standin "ci-bot/internal/standin/jenkins"
	"ci-bot/internal/store"
	"ci-bot/internal/testenv"
)

func library(bytes int) standin.Output {
	return standin.Output{Artifacts: map[string][]byte{"lib.so": make([]byte, bytes)}}
}

// check applies a rule for lib.so, with these further keys, to a build of the parent. It returns the sizes and the problems.
func (f *fixture) check(number int, keys string) (string, error) {
	text := "spec: {repository: a/b, jenkins: {path: " + parentJob + "}, jobs: [{name: unit, artifacts: [{path: lib.so, " + keys + "}]}]}"
	project := matrix.Expand(testenv.Must(config.Parse(config.File{Text: []byte(text)}))(f.t)[0])
	report, err := f.examiner.checkArtifacts(f.t.Context(), project, &store.RunToExamine{Run: *parentRun(number), State: ci.State{Subject: ci.PR("a/b", 1)}})
	return fmt.Sprint(report.Sizes, report.Problems), err
}

func TestARuleChecksTheOneChildThatTheBuildStarted(t *testing.T) {
	f := newFixture(t, standin.Job{})
	const job, rule = "ci/unit-lib", "child: 'ci/{job}-lib'"
	f.end(job, f.start(parentJob, job), "FAILURE", library(1))
	f.Trigger(job, "someone", nil)
	f.end(job, 2, "SUCCESS", library(2))
	want(t, "with no child that passed", testenv.Must(f.check(1, rule))(t),
		"[] [ci/unit-lib » lib.so: the build started no build of that job that succeeded, among the job's latest 100]")

	number := f.start(parentJob, job)
	_, err := f.check(1, rule)
	want(t, "it waits for a child that runs", call.IsTemporary(err), true)
	f.end(job, number, "SUCCESS", library(3))
	want(t, "with one", testenv.Must(f.check(1, rule))(t), "[{ci/unit-lib » lib.so 3 0}] []")

	f.end(job, f.start(parentJob, job), "SUCCESS", library(4))
	want(t, "with two", testenv.Must(f.check(1, rule))(t), "[] [ci/unit-lib » lib.so: the build started 2 builds of that job, and a rule can check only one]")
}

func TestARuleNeverChecksAnEarlierBuildsMatrixRun(t *testing.T) {
	f := newFixture(t, standin.Job{Matrix: true})
	const rule = "configuration: 'os=linux, cc=gcc'"
	f.RunConfiguration(parentJob, 1, "cc=gcc,os=linux", "SUCCESS", library(5))
	f.Trigger(parentJob, "u", nil)
	want(t, "the build's own run", testenv.Must(f.check(1, rule))(t), "[{os=linux, cc=gcc » lib.so 5 0}] []")
	want(t, "an earlier one", testenv.Must(f.check(2, rule))(t), "[] [os=linux, cc=gcc » lib.so: the build ran no such configuration]")
}

func TestARuleWaitsForAChildThatIsStillQueued(t *testing.T) {
	f := newFixture(t, standin.Job{})
	const job, rule = "ci/lib", "child: ci/lib"
	f.SetJob(job, standin.Job{})
	f.HoldQueue(true)
	f.QueueChild(parentJob, 1, job)
	f.Finish(parentJob, 1, "SUCCESS")
	_, err := f.check(1, rule)
	want(t, "it waits", call.IsTemporary(err), true)

	f.HoldQueue(false)
	f.end(job, 1, "SUCCESS", library(3))
	f.HoldQueue(true)
	f.Trigger(job, "someone", nil)
	want(t, "with only another's item queued", testenv.Must(f.check(1, rule))(t), "[{ci/lib » lib.so 3 0}] []")
}

func TestARuleNeverChecksSomebodysRebuildOfAChild(t *testing.T) {
	f := newFixture(t, standin.Job{})
	const job = "ci/lib"
	f.end(job, f.start(parentJob, job), "FAILURE", library(1))
	f.Rebuild(job, 1, "someone")
	f.end(job, 2, "SUCCESS", library(2))
	want(t, "the check", testenv.Must(f.check(1, "child: ci/lib"))(t),
		"[] [ci/lib » lib.so: the build started no build of that job that succeeded, among the job's latest 100]")
}
