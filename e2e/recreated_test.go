package e2e

import (
	"syscall"
	"testing"

	"ci-bot/internal/standin/jenkins"
)

// A job that is made anew counts its builds from 1 again.
func TestAnotherBuildWithTheRunsNumberDoesNotPassIt(t *testing.T) {
	w := running(t, oneJob)
	pr := w.openPR()
	pr.awaitStatus("unit", "pending", "Building")
	w.bot.Load().end(syscall.SIGTERM)

	w.jenkins.DeleteJob("ci/unit")
	w.jenkins.SetJob("ci/unit", jenkins.Job{Parameters: standard})
	w.jenkins.Trigger("ci/unit", "someone", map[string]string{"HEAD_SHA": "another"})
	equal(t, "the other's build 1 ended", w.jenkins.Finish("ci/unit", 1, "SUCCESS"), true)

	w.start()
	await(t, "a result", func() bool { return pr.status("unit").State != "pending" })
	equal(t, "state", pr.status("unit").State, "error")
	w.neverGreen(pr.sha())
}
