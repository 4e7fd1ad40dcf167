package e2e

import (
	"os"
	"syscall"
	"testing"

	"ci-bot/internal/standin/github"
	"ci-bot/internal/testenv"
)

// The last release is killed with builds running, a hold placed and a merge waiting, and this version takes over.
func TestAnUpgradeInTheMidstOfWork(t *testing.T) {
	released := os.Getenv("CIBOT_TEST_LAST_RELEASE")
	if released == "" {
		t.Skip("needs CIBOT_TEST_LAST_RELEASE, the path of the last release's binary")
	}
	testenv.Databases(t, func(t *testing.T, database string) {
		w := newWorld(t, twoJobs)
		w.database = database
		old := w.startBinary(released)
		pr := w.open(github.NewPR{})
		w.awaitBuilds(3)
		w.finish("unit", "SUCCESS")
		pr.awaitStatus("unit", "success", "")
		pr.awaitStatus("gpu/static", "pending", "Building")
		pr.say("committer", "@bot hold for the release\n@bot merge "+pr.sha())
		summary := pr.awaitSummary("for the release")
		old.end(syscall.SIGKILL)

		w.finish("gpu/shared", "SUCCESS") // while neither runs
		w.start()
		pr.awaitStatus("gpu/shared", "success", "")
		w.finish("gpu/static", "SUCCESS")
		pr.awaitStatus("gpu/static", "success", "")
		pr.awaitStatus(gate, "pending", "Held by committer")
		w.neverGreen(pr.sha())

		pr.say("committer", "@bot unhold")
		equal(t, "the summary's id", pr.awaitSummary("is merged").ID, summary.ID)
		equal(t, "builds", len(w.jenkins.Builds()), 3)
	})
}
