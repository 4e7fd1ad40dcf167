package e2e

import (
	"strings"
	"testing"

	"ci-bot/internal/standin/github"
	"ci-bot/internal/standin/jenkins"
)

const withCompanions = manual + "  companions: {dmlc/tvm: TVM_SHA, apache/closed: CLOSED_SHA}\n" + oneJob

var companionParameters = jenkins.Strings("CI_BOT_RUN", "HEAD_SHA", "TVM_SHA", "CLOSED_SHA")

func TestACompanionIsFoundMergedByPolling(t *testing.T) {
	t.Parallel()
	w := newWorld(t, withCompanions)
	w.jenkins.SetJob("ci/unit", jenkins.Job{Parameters: companionParameters})
	tvm := w.github.AddRepository("dmlc/tvm", false)
	companion := tvm.OpenPR(github.NewPR{Author: "author"})
	w.flags = append(w.flags, "--resync", "1s")
	w.start()
	pr := w.openPR()
	contains(t, pr.say("author", "@bot run ci with dmlc/tvm#2"), "does not exist")
	contains(t, pr.say("author", "@bot run ci with https://github.com/dmlc/tvm/pull/1"), "Builds now include `dmlc/tvm#1`")
	equal(t, "the companion's commit", w.awaitBuilds(1)[0].Parameters["TVM_SHA"], tvm.PR(companion).SHA)
	w.finish("", "SUCCESS")
	pr.say("committer", "@bot merge "+pr.sha())
	pr.awaitStatus(gate, "pending", "Waiting for dmlc/tvm#1 to merge")
	await(t, "a look that costs no quota", func() bool { return w.toGitHub.count("GET", "/dmlc/tvm/pulls/1"+conditional) > 0 })
	w.neverGreen(pr.sha())

	tvm.MergeBy(companion, "committer")
	pr.awaitMerged()
}

func TestNothingOfAPrivateCompanionShows(t *testing.T) {
	w := running(t, withCompanions)
	w.jenkins.SetJob("ci/unit", jenkins.Job{Parameters: companionParameters})
	closed := w.github.AddRepository("apache/closed", true)
	commit := closed.PR(closed.OpenPR(github.NewPR{Author: "committer", Title: "Unannounced"})).SHA
	w.github.SetPermission("contractor", "write")
	closed.SetPermission("committer", "read")
	pr := w.openPR()
	contains(t, pr.say("author", "@bot run ci with apache/closed#1"), "does not exist, or cannot be used")
	contains(t, pr.say("contractor", "@bot run ci with apache/closed#1"), "does not exist, or cannot be used")
	contains(t, pr.say("committer", "@bot run ci with apache/closed#1"), "successfully triggered")
	b := w.awaitBuilds(1)[0]
	equal(t, "the companion's commit", b.Parameters["CLOSED_SHA"], commit)
	w.jenkins.SetOutput(b.Job, b.Number, jenkins.Output{Log: "closed/a.cc:1:1: error: 'Unannounced' was not declared in this scope\n"})
	w.finish("", "FAILURE")
	pr.awaitSummary("The log is not quoted")

	shown := w.page("/api/v1" + ofProject + "/pulls/1/commits")
	contains(t, shown, "The log is not quoted")
	for _, c := range w.github.Comments(pr.number) {
		shown += c.Body
	}
	shown += w.audit(repository + "#1")
	equal(t, "something private shows", strings.Contains(shown, "Unannounced") || strings.Contains(shown, commit[:7]), false)
}
