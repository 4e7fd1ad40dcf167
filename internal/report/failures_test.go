package report

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"ci-bot/internal/build"
	"ci-bot/internal/ci"
)

// failedWith is a pull request on which every variant failed with this report, and on which the test "flake" is known to be flaky.
func failedWith(w Writer, report ci.Report) (ci.State, map[string]ci.Evidence) {
	state, _ := ended(w, 1, build.Failed, "")
	for _, r := range state.Runs {
		r.Origin, r.Report = ci.Origin{}, &report
	}
	proof := ci.FailureHistory{Proven: []ci.Sighting{{Subject: ci.PR("a/b", 7), Author: "other"}}}
	return state, map[string]ci.Evidence{"": {Compared: true, BasePassed: true, Failures: map[ci.FailureKey]ci.FailureHistory{{Test: "flake", Signature: "f"}: proof}}}
}

func TestAnEntryOpensWithTheCauseThatMatters(t *testing.T) {
	w := writer(t, 1, "job")
	state, evidence := failedWith(w, ci.Report{Cause: "flake FAILED", Stage: "Test", Excerpt: []string{"own log"}, FailedTests: 3,
		TestFailures: []ci.TestFailure{{Name: "flake", Cause: "timed out", Signature: "f"}, {Name: "sum", Cause: "1 != 2", Signature: "s"}, {Name: "mean", Signature: "m"}},
		Children: []ci.ChildBuild{{Job: "elsewhere", Number: 4},
			{Job: "arm", Number: 3, Report: &ci.Report{Cause: "a.cc:1: error: no x", Signature: "x", Stage: "Build", Excerpt: []string{"child's log"}}}}})
	const want = "#### ❌ `job0`\n\n> `sum: 1 != 2`\n\nFailed in the stage `Test`.\n\n" +
		"**New in this PR**: `master` passes. Fix it and push.\n\nFailed tests: `sum`, `mean`.\n\n" +
		"**Flaky**: on #7 the same failure went away with no new commit.\n\nFailed tests: `flake`.\n\n" +
		"<details open><summary>From the log</summary>\n\n````text\nown log\n````\n\n</details>\n\n" +
		"##### Child build [`elsewhere #4`](<http://jenkins.invalid/elsewhere/4>)\n\n" +
		"**Unknown**: this build is outside its parent's folder, so ci-bot does not read it. Read the log.\n\n" +
		"##### Child build [`arm #3`](<http://jenkins.invalid/arm/3>)\n\n> `a.cc:1: error: no x`\n\nFailed in the stage `Build`.\n\n" +
		"**New in this PR**: `master` passes. Fix it and push.\n\n" +
		"<details open><summary>From the log</summary>\n\n````text\nchild's log\n````\n\n</details>\n\n"
	state.Facts.Base, state.Runs[0].Base = "master", "master"
	if got := w.failures(state, evidence, maxSummary); got != want {
		t.Errorf("got:\n%s\nwant:\n%s", got, want)
	}
	if summary := w.Summary(state, nil, evidence); strings.Contains(summary, "try again") {
		t.Errorf("a rerun is advised:\n%s", summary)
	}
}

func TestALoneTestWithNoMessageTakesTheLogsCause(t *testing.T) {
	w := writer(t, 1, "job")
	state, _ := failedWith(w, ci.Report{Cause: "1 != 2", TestFailures: []ci.TestFailure{{Name: "sum", Signature: "s"}}})
	if got := w.FailedRun(state, state.Runs[0], ci.Evidence{}).Cause; got != "sum: 1 != 2" {
		t.Error(got)
	}
}

// filledWith is a report that has this text in every field that comes from a build, also in each child's.
func filledWith(text string, tests, children int) ci.Report {
	report := ci.Report{Cause: text, Signature: "s", OtherError: true, Stage: text, Agent: text, Excerpt: slices.Repeat([]string{text}, 30), Tests: []string{text}, FailedTests: tests}
	for i := range tests {
		report.TestFailures = append(report.TestFailures, ci.TestFailure{Name: fmt.Sprint(i, text), Cause: text, Signature: "t"})
	}
	child := report
	child.Infrastructure = text
	for i := range children {
		report.Children = append(report.Children, ci.ChildBuild{Job: "child", Number: i, Report: &child})
	}
	return report
}

func TestAPrivateLogShowsNowhere(t *testing.T) {
	w := writer(t, 1, "job")
	w.Project.Failures.Excerpts = false
	state, evidence := failedWith(w, filledWith("private", 2, 1))
	state.Runs[0].Origin = ci.Origin{Retries: 1, RetriedFor: "private", ForFlakes: &ci.FlakeRetry{Tests: []ci.PlacedTest{{Name: "private"}}}}
	failed := w.FailedRun(state, state.Runs[0], evidence[""])
	if shown := w.Summary(state, nil, evidence) + fmt.Sprint(failed); strings.Contains(shown, "private") || !strings.Contains(shown, "jenkins.invalid/child/0") {
		t.Error(shown)
	}
}

func TestEveryVariantKeepsAVerdictAmongManyTestsAndChildren(t *testing.T) {
	w := writer(t, 40, "job")
	state, evidence := failedWith(w, filledWith(strings.Repeat("x", 400), ci.MaxTestFailures, 10))
	summary := w.Summary(state, nil, evidence)
	if entries := strings.Count(summary, "#### ❌"); len(summary) > 65000 || entries != 40 {
		t.Errorf("%d bytes, %d entries", len(summary), entries)
	}
}
