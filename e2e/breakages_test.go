package e2e

import (
	"fmt"
	"strings"
	"syscall"
	"testing"

	"ci-bot/internal/standin/github"
	"ci-bot/internal/standin/jenkins"
	"ci-bot/internal/testenv"
	"ci-bot/internal/view"
)

func TestABreakageIsFoundAndItsVictimIsRerun(t *testing.T) {
	t.Parallel()
	testenv.Databases(t, func(t *testing.T, database string) {
		t.Parallel()
		w := newWorld(t, manual+"  branches: [master]\n  breakages: {find: true, rerun: true}\n"+oneJob)
		w.jenkins.SetJob("ci/unit", jenkins.Job{Parameters: jenkins.Strings("CI_BOT_RUN", "CI_BOT_VARIANT", "HEAD_SHA", "BASE_SHA")})
		w.database, w.flags = database, []string{"--public-url", "https://ci.example.org"}
		first := w.start()
		w.awaitFirstRound()
		await(t, "the branches to be listed", func() bool { return w.toGitHub.count("GET", "/branches") > 0 })
		broken := jenkins.Output{Log: missingHeader("cuda.h", "a.cc:1:1")}

		good := w.github.PushBranch("master")
		w.end(good, "unit", "SUCCESS", jenkins.Output{})
		w.awaitStatusOn(good, gate, "success", "")
		culprit := w.open(github.NewPR{Author: "careless"})
		w.github.MergeBy(culprit.number, "committer")
		bad := w.github.Branch("master")
		w.awaitStatusOn(bad, "unit", "pending", "Building")
		w.jenkins.Finish("ci/unit", 2, "ABORTED") // so the next head is the first to fail
		red := w.github.PushBranch("master")
		for _, sha := range []string{red, red, bad} {
			w.end(sha, "unit", "FAILURE", broken)
		}
		w.end(good, "unit", "SUCCESS", jenkins.Output{})
		w.end(bad, "unit", "FAILURE", broken)
		w.end(bad, "unit", "FAILURE", broken)
		contains(t, culprit.awaitReply("notice/culprit"), "@careless", "Commit "+bad[:7], "cuda.h", "Its parent, "+good[:7])
		first.end(syscall.SIGTERM)
		w.start()

		victim := w.openPR()
		victim.say("committer", "@bot run ci")
		victim.fails("unit", broken.Log)
		victim.awaitSummary("[a breakage of `master`](<https://ci.example.org/projects/"+repository+"#breakages>)", fmt.Sprint("from #", culprit.number))
		shown := read[items[view.Breakage]](w.api(), ofProject+"/breakages", 200).Items
		equal(t, "breakages", len(shown), 1)
		equal(t, "the breakage", fmt.Sprint(shown[0].Open, *shown[0].Culprit, shown[0].HoldsUp), fmt.Sprint(true, view.Culprit{Commit: bad, Pull: 1, Author: "careless"}, []int{2}))
		contains(t, w.page("/"), "Broken", "cuda.h", bad[:7], "by careless")

		mend := w.github.PushBranch("master")
		w.end(mend, "unit", "SUCCESS", jenkins.Output{})
		w.end(victim.sha(), "unit", "SUCCESS", jenkins.Output{})
		victim.awaitStatus(gate, "success", "")
		equal(t, "the rerun's base", w.awaitBuilds(11)[10].Parameters["BASE_SHA"], mend)
		equal(t, "comments for the culprit", len(culprit.marked("notice/culprit")), 1)
		equal(t, "the culprit's own statuses tell of no trial", strings.Contains(w.github.Statuses(bad)[statusName("unit")].Description, "ABORTED"), true)
		contains(t, w.page("/"), "Mended", "Nobody")
	})
}
