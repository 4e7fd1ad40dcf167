package e2e

import (
	"fmt"
	"strings"
	"testing"

	"ci-bot/internal/standin/github"
	"ci-bot/internal/standin/jenkins"
	"ci-bot/internal/view"
)

const retriesFlakes = "  failures: {retries: 1, retryOn: [flaky]}\n" + oneJob

func withTests(statuses map[string]string) jenkins.Output {
	return jenkins.Output{Tests: statuses, Log: "[Pipeline] node\nRunning on linux-7 in /ws\n[Pipeline] {\n[Pipeline] sh\n+ make test\nmake: *** [test] Error 1"}
}

// proveFlaky has a test fail and then pass on one commit of another author's pull request.
func (w *world) proveFlaky(fail func(pull)) {
	pr := w.open(github.NewPR{Author: "other"})
	fail(pr)
	pr.awaitSummary("Failed tests")
	pr.say("other", "@bot run ci")
	w.end(pr.sha(), "unit", "SUCCESS", jenkins.Output{})
	await(w.t, "the proof", func() bool { return strings.Contains(w.page("/api/v1"+ofProject+"/flaky-tests"), `"total":1`) })
}

func TestAKnownFlakeIsRetriedAndHidesNothing(t *testing.T) {
	w := running(t, retriesFlakes)
	flake := func(pr pull) { w.end(pr.sha(), "unit", "FAILURE", withTests(map[string]string{"test_net": "FAILED"})) }
	w.proveFlaky(flake)

	lucky, skipping, broken := w.openPR(), w.openPR(), w.openPR()
	flake(lucky)
	flake(skipping)
	w.end(broken.sha(), "unit", "FAILURE", withTests(map[string]string{"test_net": "FAILED", "test_sum": "FAILED"}))
	w.end(lucky.sha(), "unit", "SUCCESS", withTests(map[string]string{"test_net": "PASSED"}))
	w.end(skipping.sha(), "unit", "SUCCESS", withTests(map[string]string{"test_net": "SKIPPED"}))
	lucky.awaitStatus("unit", "success", "Passed on a retry for known flakes")
	lucky.awaitSummary("after known flakes: `tests.test_net`", "the gate is open")
	skipping.awaitSummary("**Not tested again**")
	broken.awaitSummary("**New in this PR**", "Failed tests: `tests.test_sum`.", "**Flaky**: on #1")
	w.awaitBuilds(7)
	w.neverGreen(skipping.sha())
	w.neverGreen(broken.sha())

	a := w.api()
	failure := read[items[view.Commit]](a, ofProject+"/pulls/4/commits", 200).Items[0].Runs[0].Failure
	equal(t, "verdicts", fmt.Sprintln(failure.Excused, failure.Verdicts[0].Kind, failure.Verdicts[1].Kind, failure.Verdicts[1].Tests[0].Name), "false new flaky tests.test_net\n")
	contains(t, read[items[view.Commit]](a, ofProject+"/pulls/2/commits", 200).Items[0].Runs[0].RetryReason, "test_net")
	await(t, "the second pull request to count", func() bool { return read[items[view.FlakyTest]](a, ofProject+"/flaky-tests", 200).Items[0].Pulls == 2 })
	equal(t, "the agent", read[items[view.Agent]](a, ofProject+"/agents", 200).Items[0].Name, "linux-7")
}

func TestAChildsFlakeMustPassInThatChild(t *testing.T) {
	w := running(t, retriesFlakes)
	w.jenkins.SetJob("ci/arm", jenkins.Job{})
	w.jenkins.SetJob("ci/x86", jenkins.Job{})
	// viaChild ends the pull request's build as its one child does, whose log is all that tells of the test.
	viaChild := func(pr pull, job, result, log string) {
		await(t, "a build", func() bool {
			for _, b := range w.jenkins.Builds() {
				if b.Result == "" && b.Parameters["HEAD_SHA"] == pr.sha() {
					number := w.jenkins.StartChild(b.Job, b.Number, job)
					w.jenkins.SetOutput(job, number, jenkins.Output{Log: log})
					return w.jenkins.Finish(job, number, result) && w.jenkins.Finish(b.Job, b.Number, result)
				}
			}
			return false
		})
	}
	flake := func(pr pull) {
		viaChild(pr, "ci/arm", "FAILURE", "[ RUN      ] Net.Sends\nnet.cc:7: Failure\ntimed out\n[  FAILED  ] Net.Sends (3 ms)")
	}
	w.proveFlaky(flake)

	same, other := w.openPR(), w.openPR()
	flake(same)
	flake(other)
	viaChild(same, "ci/arm", "SUCCESS", "[       OK ] Net.Sends (3 ms)")
	viaChild(other, "ci/x86", "SUCCESS", "[       OK ] Net.Sends (3 ms)")
	same.awaitStatus(gate, "success", "")
	other.awaitStatus("unit", "error", "does not show that the flaky tests ran")
	contains(t, read[items[view.Commit]](w.api(), ofProject+"/pulls/2/commits", 200).Items[0].Runs[1].Failure.Children[0].Verdicts[0].Text, "Flaky")
}
