package e2e

import (
	"fmt"
	"testing"

	"ci-bot/internal/standin/jenkins"
)

const branches = "  branches: [master, \"release/*\", \"gh-readonly-queue/**\"]\n"

// withAndWithoutWebhooks runs a test on deliveries alone, and on the catch-up alone.
func withAndWithoutWebhooks(t *testing.T, spec string, test func(t *testing.T, w *world)) {
	t.Parallel()
	t.Run("webhooks", func(t *testing.T) { test(t, running(t, spec)) })
	t.Run("catch-up", func(t *testing.T) {
		w := deafWorld(t, spec)
		for i := range 120 { // a listing of two pages
			w.github.PushBranch(fmt.Sprint("feature", i))
		}
		w.start()
		w.awaitRounds(2)
		test(t, w)
	})
}

func TestEachHeadOfABranchIsBuilt(t *testing.T) {
	withAndWithoutWebhooks(t, manual+branches+oneJob, func(t *testing.T, w *world) {
		w.jenkins.SetJob("ci/unit", jenkins.Job{Parameters: jenkins.Strings("HEAD_SHA", "BASE_REF", "PR_NUMBER")})
		w.github.PushBranch("other")
		first := w.github.PushBranch("master")
		w.awaitStatusOn(first, "unit", "pending", "Building")
		second := w.github.PushBranch("master")
		equal(t, "parameters", fmt.Sprint(w.awaitBuilds(2)[1].Parameters), "map[BASE_REF:master HEAD_SHA:"+second+" PR_NUMBER:]")
		w.jenkins.Finish("ci/unit", 1, "SUCCESS")
		w.jenkins.Finish("ci/unit", 2, "FAILURE")
		w.awaitStatusOn(first, gate, "success", "")
		equal(t, "description", w.awaitStatusOn(second, gate, "failure", "").Description, "Not passed: unit")
		equal(t, "comments", w.github.Usage().NewComments, 0)
	})
}

func TestTheMergeQueue(t *testing.T) {
	withAndWithoutWebhooks(t, manual+branches+oneJob, func(t *testing.T, w *world) {
		w.jenkins.SetJob("ci/unit", jenkins.Job{Parameters: jenkins.Strings("HEAD_SHA", "BASE_REF")})
		_, kept := w.github.QueueGroup(w.openPR().number)
		equal(t, "parameters", fmt.Sprint(w.awaitBuilds(1)[0].Parameters), "map[BASE_REF:master HEAD_SHA:"+kept+"]")
		branch, dropped := w.github.QueueGroup(w.openPR().number)
		w.awaitStatusOn(dropped, "unit", "pending", "Building")

		w.github.DropGroup(branch)
		w.awaitAborted(1)
		w.awaitStatusOn(dropped, gate, "error", "left the merge queue")
		w.finish("", "SUCCESS")
		w.awaitStatusOn(kept, gate, "success", "")
		w.awaitBuilds(2)
	})
}

func TestCIAfterAMerge(t *testing.T) {
	w := running(t, branches+"  jenkins: {path: ci/unit}\n  jobs: [{name: unit}, {name: later, needs: [unit]}]\n")
	w.green().say("committer", "@bot merge")
	merged := w.awaitBuilds(3)[2].Parameters["HEAD_SHA"]
	equal(t, "commit", merged, w.github.Branch("master"))
	w.finish("", "FAILURE")
	w.awaitStatusOn(merged, "later", "error", "as unit has not passed")
}

func TestAMultibranchJobForABranchWithASlash(t *testing.T) {
	w := running(t, branches+multibranch)
	w.jenkins.SetMultibranch("mb/unit", jenkins.Multibranch{SuppressTriggers: true})
	w.jenkins.HoldQueue(true)
	skipped := w.github.PushBranch("release/1.0")
	await(t, "an item", func() bool { return len(w.jenkins.Queue()) == 1 })
	built := w.github.PushBranch("release/1.0")
	w.bot.Load().awaitLog(t, "run queued.*commit="+built[:7])

	w.jenkins.HoldQueue(false)
	equal(t, "job", w.awaitBuilds(1)[0].Job, "mb/unit/release%2F1.0")
	w.awaitStatusOn(skipped, "unit", "error", "Jenkins built "+built[:7])
	w.finish("", "SUCCESS")
	contains(t, w.awaitStatusOn(built, "unit", "success", "").URL, "/job/release%252F1.0/1/")
}
