package e2e

import (
	"testing"

	"ci-bot/internal/standin/jenkins"
)

func TestMultibranchAdoptsTheScansBuilds(t *testing.T) {
	w := running(t, multibranch)
	w.jenkins.SetMultibranch("mb/unit", jenkins.Multibranch{})
	w.jenkins.HoldScans(true)
	prs := []pull{w.openPR(), w.openPR(), w.openPR()}
	for _, pr := range prs {
		pr.awaitStatus("unit", "pending", "scanning")
	}
	w.jenkins.HoldScans(false)
	for _, pr := range prs {
		pr.awaitStatus("unit", "pending", "Building")
	}
	w.finish("", "SUCCESS")
	for _, pr := range prs {
		pr.awaitStatus(gate, "success", "")
	}
	_, overlapping := w.jenkins.Scans("mb/unit")
	equal(t, "overlapping scans", overlapping, 0)
	equal(t, "builds asked for", w.toJenkins.count("POST", "/job/PR-"), 0)
}

func TestMultibranchWithItsTriggersOff(t *testing.T) {
	w := running(t, manual+multibranch)
	w.jenkins.SetMultibranch("mb/unit", jenkins.Multibranch{SuppressTriggers: true, Parameters: jenkins.Strings("CI_BOT_RUN", "PR_NUMBER")})
	pr := w.openPR()
	contains(t, pr.say("author", "@bot run ci"), "triggered : [unit]")
	equal(t, "job", w.awaitBuilds(1)[0].Job, "mb/unit/PR-1")
	pr.awaitStatus("unit", "pending", "Building")

	// Having run once, the job has parameters, and takes only buildWithParameters.
	pr.say("author", "@bot run ci")
	equal(t, "PR_NUMBER", w.awaitBuilds(2)[1].Parameters["PR_NUMBER"], "1")
	w.awaitAborted(0)
	w.finish("", "SUCCESS")
	pr.awaitStatus(gate, "success", "")
}

func TestMultibranchCreditsOnlyTheCommitBuilt(t *testing.T) {
	w := running(t, manual+multibranch)
	w.jenkins.SetMultibranch("mb/unit", jenkins.Multibranch{SuppressTriggers: true})
	w.tellJenkins("mb/unit")
	w.jenkins.HoldQueue(true)
	pr := w.openPR()
	asked := pr.sha()
	pr.say("author", "@bot run ci")

	w.deaf.Store(true)
	built := w.github.Push(pr.number)
	w.jenkins.HoldQueue(false)
	equal(t, "revision", w.awaitBuilds(1)[0].Revision, built)
	w.finish("", "SUCCESS")
	w.awaitStatusOn(asked, "unit", "error", "")
	w.awaitStatusOn(built, gate, "pending", "Not run")
	w.neverGreen(asked)
}

func TestMultibranchPushWhileQueued(t *testing.T) {
	w := running(t, multibranch)
	w.jenkins.SetMultibranch("mb/unit", jenkins.Multibranch{SuppressTriggers: true})
	w.tellJenkins("mb/unit")
	w.jenkins.HoldQueue(true)
	pr := w.openPR()
	await(t, "an item", func() bool { return len(w.jenkins.Queue()) == 1 })
	first := w.jenkins.Queue()[0].ID

	w.github.Push(pr.number)
	await(t, "another in its place", func() bool { queue := w.jenkins.Queue(); return len(queue) == 1 && queue[0].ID != first })
	w.jenkins.HoldQueue(false)
	w.awaitBuilds(1)
	w.finish("", "SUCCESS")
	pr.awaitStatus(gate, "success", "")
}

func TestMultibranchAdoptsNoBuildThatAPersonStarted(t *testing.T) {
	w := running(t, multibranch)
	w.jenkins.SetMultibranch("mb/unit", jenkins.Multibranch{SuppressTriggers: true, Parameters: jenkins.Strings("SKIP_TESTS")})
	w.tellJenkins("mb/unit")
	pr := w.openPR()
	pr.awaitStatus("unit", "pending", "Building")
	w.jenkins.HoldQueue(true)
	w.jenkins.Trigger("mb/unit/PR-1", "someone", map[string]string{"SKIP_TESTS": "true"})
	w.github.Push(pr.number)
	await(t, "a request of ci-bot's own", func() bool { return len(w.jenkins.Queue()) == 2 })
}

func TestMultibranchRevivesAReopenedPRsJob(t *testing.T) {
	w := running(t, multibranch)
	w.jenkins.SetMultibranch("mb/unit", jenkins.Multibranch{SuppressTriggers: true})
	w.tellJenkins("mb/unit")
	pr := w.openPR()
	pr.awaitStatus("unit", "pending", "Building")
	w.github.Close(pr.number)
	w.awaitAborted(0)
	w.tellJenkins()
	w.openPR().awaitStatus("unit", "pending", "Building") // its scan disables the closed one's job
	w.github.Reopen(pr.number)
	equal(t, "job", w.awaitBuilds(3)[2].Job, "mb/unit/PR-1")
}

func TestMultibranchFaults(t *testing.T) {
	w := running(t, `
  jenkins: {path: "mb/{job}/{ref}"}
  jobs: [{name: conflict}, {name: missing}, {name: disabled}, {name: flags, cmake: {A: 1}}]
`)
	w.jenkins.SetMultibranch("mb/conflict", jenkins.Multibranch{SuppressTriggers: true, NoRevision: true})
	w.jenkins.SetMultibranch("mb/disabled", jenkins.Multibranch{Disabled: true})
	w.jenkins.SetMultibranch("mb/flags", jenkins.Multibranch{SuppressTriggers: true, Parameters: standard})
	pr := w.openPR()
	pr.awaitStatus("missing", "error", "mb/missing is missing")
	pr.awaitStatus("disabled", "error", "mb/disabled is disabled")
	pr.awaitStatus("flags", "error", "Declare CMAKE_ARGS")
	w.awaitBuilds(1)
	w.finish("", "SUCCESS")
	pr.awaitStatus("conflict", "error", "does not say which commit")
}
