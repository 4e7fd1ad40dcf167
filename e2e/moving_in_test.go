package e2e

import (
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"ci-bot/internal/standin/github"
	"ci-bot/internal/standin/jenkins"
	"ci-bot/internal/testenv"
)

// exampleWorld is a world with the config of one of the examples, for the stand-in's repository.
func exampleWorld(t *testing.T, name string) *world {
	t.Parallel()
	text := string(testenv.Must(os.ReadFile(filepath.Join(testenv.Root(t), "examples", name)))(t))
	equal(t, name+" has under 60 lines", strings.Count(text, "\n") < 60, true)
	_, spec, _ := strings.Cut(text, "\nspec:\n")
	return newWorld(t, regexp.MustCompile(`(?m)^  repository: .*\n`).ReplaceAllString(spec, ""))
}

// declare gives Jenkins jobs that take these parameters, beside CI_BOT_RUN and CI_BOT_VARIANT.
func (w *world) declare(jobs []string, parameters ...string) {
	for _, job := range jobs {
		w.jenkins.SetJob(job, jenkins.Job{Parameters: jenkins.Strings(append([]string{"CI_BOT_RUN", "CI_BOT_VARIANT"}, parameters...)...)})
	}
}

func TestADayOfNodeJS(t *testing.T) {
	w := exampleWorld(t, "nodejs.yaml")
	w.declare([]string{"node-test-pull-request", "node-test-v8", "node-stress"}, "PR_ID", "COMMIT_SHA_CHECK", "RESUME_FROM", "RUN_TESTS", "RUN_TIMES")
	w.github.SetPermission("triager", "triage")
	pr := w.open(github.NewPR{Fork: true, Age: 49 * time.Hour})
	w.start()
	w.awaitFirstRound()

	// The author cannot start CI. A triager's label does, and is taken off.
	contains(t, pr.say("author", "@bot run ci"), "Only for triagers")
	w.github.Label(pr.number, "triager", "request-ci")
	contains(t, pr.awaitLabelReplies(1), "triggered : [test-pull-request]")
	pr.awaitLabels()
	first := w.awaitBuilds(1)[0]
	equal(t, "the commit", first.Parameters["COMMIT_SHA_CHECK"], pr.sha())
	equal(t, "the build to resume", first.Parameters["RESUME_FROM"], "")
	w.finish("", "FAILURE")
	pr.awaitStatus(gate, "failure", "")

	// Is the test flaky? A stress run says so, and opens no gate. The umbrella job then resumes.
	pr.say("triager", "@bot try [stress] with test=parallel/test-fs-watch times=500")
	stress := w.awaitBuilds(2)[1]
	equal(t, "the stress run", stress.Parameters["RUN_TESTS"]+" "+stress.Parameters["RUN_TIMES"], "parallel/test-fs-watch 500")
	w.finish("", "SUCCESS")
	w.github.Label(pr.number, "triager", "resume-ci")
	equal(t, "the build to resume", w.awaitBuilds(3)[2].Parameters["RESUME_FROM"], strconv.Itoa(first.Number))

	// A committer blocks it meanwhile. The triager cannot merge, and the committer's merge waits for the label to go.
	w.github.Label(pr.number, "committer", "blocked")
	contains(t, pr.say("triager", "@bot merge"), "may not use")
	w.finish("", "SUCCESS")
	pr.awaitStatus("test-pull-request", "success", "")
	pr.say("committer", "@bot merge "+pr.sha())
	pr.awaitStatus(gate, "pending", "blocked")
	w.neverGreen(pr.sha())
	w.github.Unlabel(pr.number, "committer", "blocked")
	await(t, "the merge", func() bool { return w.github.PR(pr.number).Merged })

	// Today's pull request touches V8, so it needs that job too. It passes both, and must still wait.
	young := w.openPR()
	w.github.Label(young.number, "triager", "v8 engine")
	w.github.Label(young.number, "triager", "request-ci")
	contains(t, young.awaitLabelReplies(1), "triggered : [test-pull-request, test-v8]")
	w.awaitBuilds(5)
	w.finish("", "SUCCESS")
	young.awaitStatus("test-pull-request", "success", "Passed")
	young.awaitStatus("test-v8", "success", "Passed")
	young.awaitStatus(gate, "pending", "48h")
	w.neverGreen(young.sha())
}

func TestADayOfCeph(t *testing.T) {
	w := exampleWorld(t, "ceph.yaml")
	w.declare([]string{"ceph-signed", "ceph-make-check", "ceph-api", "ceph-docs", "ceph-perf"}, "PULL_ID", "PULL_COMMIT", "MERGE_WITH")
	w.start()
	w.awaitFirstRound()
	pr := w.openPR()
	w.github.SetFiles(pr.number, github.File{Name: "src/osd/OSD.cc"})
	pr.awaitStatus("make-check/arm64", "pending", "Building")
	pr.awaitStatus("docs", "success", "Skipped")
	w.awaitBuilds(4)
	w.finish("make-check/arm64", "FAILURE")
	w.finish("", "SUCCESS")
	pr.awaitStatus(gate, "failure", "")

	// The fault was the base's, and is mended there. A quoted phrase starts nothing.
	mended := w.github.PushBranch("master")
	pr.comment("committer", "> jenkins retest this please\n\nNo need for all of it. Try `jenkins test make check arm64`")
	contains(t, pr.say("author", "Jenkins test make check arm64."), "triggered : [make-check/arm64]")
	equal(t, "the base to merge with", w.awaitBuilds(5)[4].Parameters["MERGE_WITH"], mended)
	w.finish("", "SUCCESS")
	pr.awaitStatus(gate, "success", "")

	contains(t, pr.say("committer", "jenkins test classic,crimson perf"), "triggered : [perf/classic, perf/crimson]")
	contains(t, pr.say("author", "jenkins test apii"), "nearest: `api`")
	contains(t, pr.say("passer-by", "jenkins retest this please"), "may not use")
	contains(t, pr.say("author", "@bot help"), "`jenkins test make check` means `run ci [make-check/x86_64]`")
	w.awaitBuilds(7)
	equal(t, "the gate", pr.status(gate).State, "success")

	out, _, _ := invocation{}.run(t, "plan", "--config", w.config, "jenkins test make check")
	contains(t, out, "make-check/x86_64 -> ceph-make-check", "Would start 1 of 7")
}

func TestADayOfTensorRTLLM(t *testing.T) {
	w := exampleWorld(t, "tensorrt-llm.yaml")
	w.declare([]string{"llm/test", "llm/post-merge"}, "HEAD_SHA", "STAGE_LIST", "GPU_TYPE")
	w.start()
	w.awaitFirstRound()
	pr := w.openPR()
	contains(t, pr.say("author", "/bot run"), "Only for committers")

	// Two stages pass, which opens no gate.
	pr.say("committer", `/bot run --stage-list "A10-PyTorch-1, H100_PCIe-CPP-1"`)
	equal(t, "the stages", w.awaitBuilds(1)[0].Parameters["STAGE_LIST"], "A10-PyTorch-1,H100_PCIe-CPP-1")
	w.finish("", "SUCCESS")
	contains(t, pr.say("committer", "/bot run"), "triggered : [test]")
	equal(t, "the stages of a full run", w.awaitBuilds(2)[1].Parameters["STAGE_LIST"], "")
	contains(t, pr.say("committer", "/bot kill"), "Cancelled : [test]")
	w.awaitAborted(1)

	// The long tests were asked for, so their failure keeps the gate closed.
	contains(t, pr.say("committer", "/bot run --post-merge"), "triggered : [test, post-merge]")
	w.awaitBuilds(4)
	w.finish("post-merge", "FAILURE")
	w.finish("", "SUCCESS")
	pr.awaitStatus("test", "success", "")
	pr.awaitStatus(gate, "failure", "post-merge")
	w.neverGreen(pr.sha())

	w.github.Push(pr.number)
	pr.say("committer", "/bot run --post-merge")
	w.awaitBuilds(6)
	w.finish("", "SUCCESS")
	pr.awaitStatus(gate, "success", "")
}
