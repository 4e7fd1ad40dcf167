package e2e

import (
	"net/http"
	"syscall"
	"testing"

	"ci-bot/internal/standin/jenkins"
)

// These tests are about knowing a build again after Jenkins has changed something about it.

func TestAPipelineThatResumesAfterARestartIsStillFollowed(t *testing.T) {
	w := running(t, oneJob)
	passing, pushed := w.openPR(), w.openPR()
	passing.awaitStatus("unit", "pending", "Building")
	pushed.awaitStatus("unit", "pending", "Building")
	first := pushed.sha()
	w.jenkins.Restart()

	w.github.Push(pushed.number)
	await(t, "the superseded build to be stopped", func() bool { return w.buildOf(first).Result == "ABORTED" })
	w.finish("", "SUCCESS")
	passing.awaitStatus(gate, "success", "")
}

func (w *world) buildOf(sha string) (found jenkins.Build) {
	for _, b := range w.jenkins.Builds() {
		if b.Parameters["HEAD_SHA"] == sha {
			found = b
		}
	}
	return found
}

func TestABuildThatStartsAndIsRenumberedUnseenIsFound(t *testing.T) {
	forEachKind(t, func(t *testing.T, w *world, _ string) {
		w.jenkins.HoldQueue(true)
		pr := w.openPR()
		contains(t, pr.say("author", "@bot run ci"), "triggered : [unit]")
		w.bot.Load().end(syscall.SIGTERM)
		w.jenkins.HoldQueue(false)
		w.jenkins.Restart()
		w.start()
		pr.passes(1)
	})
}

func TestABuildWhoseParameterWasChangedIsStopped(t *testing.T) {
	t.Parallel()
	for name, declared := range map[string][]string{"with CI_BOT_RUN": {"HEAD_SHA", "CI_BOT_RUN"}, "without": {"HEAD_SHA"}} {
		t.Run(name, func(t *testing.T) {
			w := running(t, "  jenkins: {path: ci/unit}\n  jobs: [{name: unit, parameters: {GPU: h100}}]\n")
			gpu := jenkins.Parameter{Name: "GPU", Type: "ExtendedChoice", Choices: []string{"a100"}}
			w.jenkins.SetJob("ci/unit", jenkins.Job{Parameters: append(jenkins.Strings(declared...), gpu)})
			w.openPR().awaitStatus("unit", "error", `Jenkins changed the parameter GPU to "". Let the job take "h100"`)
			w.awaitAborted(0)
			w.awaitBuilds(1)
		})
	}
}

func TestABuildThatChangedRequestsWereMergedIntoIsStopped(t *testing.T) {
	w := running(t, "  jenkins: {path: ci/unit}\n  jobs: [{name: a, parameters: {GPU: h100}}, {name: b, parameters: {GPU: b200}}]\n")
	gpu := jenkins.Parameter{Name: "GPU", Type: "ExtendedChoice", Choices: []string{"a100"}}
	w.jenkins.SetJob("ci/unit", jenkins.Job{Parameters: append(jenkins.Strings("HEAD_SHA"), gpu)})
	w.jenkins.HoldQueue(true)
	pr := w.openPR()
	contains(t, pr.awaitStatus("a", "error", "").Description, `Jenkins changed the parameter GPU to "". Let the job take "h100"`)
	contains(t, pr.awaitStatus("b", "error", "").Description, `Jenkins changed the parameter GPU to "". Let the job take "b200"`)
	await(t, "the item to be cancelled", func() bool { return w.toJenkins.count("POST", "/cancelItem") > 0 })
}

// A Jenkinsfile may set currentBuild.result = 'SUCCESS' at its top, and fail later.
func TestAResultThatAPipelineSetEarlyDoesNotPassIt(t *testing.T) {
	w := running(t, oneJob)
	pr := w.openPR()
	pr.awaitStatus("unit", "pending", "Building")
	looks := w.toJenkins.count("GET", "/unit/1/api/")
	w.jenkins.SetResult("ci/unit", 1, "SUCCESS")
	w.jenkins.EndScript("ci/unit", 1)
	await(t, "two looks at the build", func() bool { return w.toJenkins.count("GET", "/unit/1/api/") >= looks+2 })
	w.finish("", "FAILURE")
	pr.awaitStatus("unit", "failure", "")
	w.neverGreen(pr.sha())
}

func TestAnExecutorThatOutlivesItsBuildHidesNoResult(t *testing.T) {
	w := running(t, oneJob)
	pr := w.openPR()
	pr.awaitStatus("unit", "pending", "Building")
	w.jenkins.LeakExecutor("ci/unit", 1)
	pr.passes(1)
}

func TestAPipelineThatWaitsForAMachineSaysWhy(t *testing.T) {
	w := running(t, oneJob)
	pr := w.openPR()
	pr.awaitStatus("unit", "pending", "Building")
	w.jenkins.WaitForLabel("ci/unit", 1, "gpu-lunix")
	pr.awaitStatus("unit", "pending", "Waiting: There are no nodes with the label ‘gpu-lunix’")
	pr.awaitSummary("no nodes with the label")
	w.jenkins.AddMachine("gpu-lunix")
	pr.passes(1)
}

func TestAnAbortedBuildSaysWhy(t *testing.T) {
	w := running(t, oneJob)
	pr := w.openPR()
	w.awaitBuilds(1)
	w.jenkins.Abort("ci/unit", 1, "Aborted by alice")
	pr.awaitStatus("unit", "error", "ABORTED: Aborted by alice")
}

func TestLinksUseJenkinssPublicURL(t *testing.T) {
	t.Parallel()
	w := newWorld(t, oneJob)
	w.flags = []string{"--jenkins-public-url", "https://sso.example.org/ci/"}
	w.start()
	pr := w.openPR()
	equal(t, "link", pr.awaitStatus("unit", "pending", "Building").URL, "https://sso.example.org/ci/job/ci/job/unit/1/")
	pr.awaitSummary("(<https://sso.example.org/ci/job/ci/job/unit/1/>)")
}

func TestDiscardOldBuildsIsNamedAsTheLikelyCause(t *testing.T) {
	t.Parallel()
	for advice, job := range map[string]jenkins.Job{"daysToKeep": {NumToKeep: 1}, "artifactDaysToKeep": {ArtifactNumToKeep: 1}} {
		t.Run(advice, func(t *testing.T) {
			w := running(t, "  jenkins: {path: ci/unit}\n  jobs: [{name: unit, artifacts: [{path: lib.so}]}]\n")
			job.Parameters = standard
			w.jenkins.SetJob("ci/unit", job)
			slow := w.openPR()
			slow.awaitStatus("unit", "pending", "Building")
			w.jenkins.SetOutput("ci/unit", 1, jenkins.Output{Artifacts: map[string][]byte{"lib.so": {1}}})
			w.jenkins.Trigger("ci/unit", "someone", nil)
			w.jenkins.Finish("ci/unit", 2, "SUCCESS")
			w.jenkins.Finish("ci/unit", 1, "SUCCESS")
			slow.awaitSummary("Discard old builds", advice)
			w.neverGreen(slow.sha())
		})
	}
}

func TestAVariantDoesNotPassOnTheBuildOfAnotherInItsJob(t *testing.T) {
	w := running(t, manual+"  jenkins: {path: ci/unit}\n  jobs: [{name: asan, parameters: {ASAN: 'true'}}, {name: unit}]\n")
	w.jenkins.SetJob("ci/unit", jenkins.Job{Parameters: append(jenkins.Strings("HEAD_SHA"), jenkins.Parameter{Name: "ASAN", Type: "Boolean"})})
	w.toJenkins.breaks("POST", "/buildWith", always, answers(http.StatusGatewayTimeout))
	pr := w.openPR()
	pr.comment("author", "@bot run ci [unit]")
	await(t, "the request", func() bool { return w.toJenkins.count("POST", "/buildWith") == 1 })

	w.jenkins.Trigger("ci/unit", "robot", map[string]string{"HEAD_SHA": pr.sha(), "ASAN": "true"}) // as for another pull request
	w.jenkins.Finish("ci/unit", 1, "SUCCESS")
	w.jenkins.Trigger("ci/unit", "robot", map[string]string{"HEAD_SHA": pr.sha()}) // the request takes effect at last
	w.jenkins.Finish("ci/unit", 2, "FAILURE")
	pr.awaitStatus("unit", "failure", "")
}
