package e2e

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"ci-bot/internal/standin/github"
)

func TestEveryCheckRunOfARequiredNameMustPass(t *testing.T) {
	w := running(t, "  gate: {require: [lint]}\n"+oneJob)
	pr := w.openPR()
	w.github.SetCheckRunIn(1, pr.sha(), "lint", "completed", "failure")
	w.github.SetCheckRunIn(2, pr.sha(), "lint", "completed", "success")
	w.awaitBuilds(1)
	w.finish("", "SUCCESS")
	pr.awaitStatus("unit", "success", "")
	pr.awaitStatus(gate, "failure", "lint")
	w.neverGreen(pr.sha())

	w.github.SetCheckRunIn(1, pr.sha(), "lint", "completed", "success")
	pr.awaitStatus(gate, "success", "")
}

func TestAGateOfStatusesNeedsNoCheckRuns(t *testing.T) {
	w := running(t, "  gate: {require: [cla]}\n"+oneJob)
	w.github.DenyCheckRuns(true)
	pr := w.open(github.NewPR{})
	w.github.SetStatus(pr.sha(), github.Status{Context: "cla", State: "success"})
	pr.passAll()
	pr.say("committer", "@bot merge "+pr.sha())
	pr.awaitMerged()
}

func TestOldNamesFollowTheirVariantsAfterANewPrefix(t *testing.T) {
	w := running(t, twoJobs)
	pr := w.openPR()
	w.awaitBuilds(3)
	w.finish("unit", "SUCCESS")
	w.finish("gpu/static", "FAILURE")
	pr.awaitStatus("unit", "success", "")
	pr.awaitStatus("gpu/static", "failure", "")

	w.edit(1, "  statusPrefix: builds\n"+twoJobs)
	await(t, "the new names", func() bool { return pr.github.Statuses(pr.sha())["builds/gpu/static"].State == "failure" })
	w.awaitPublished()
	equal(t, "the variant that failed", pr.status("gpu/static").State, "failure")
	equal(t, "the variant under way", pr.status("gpu/shared").State, "pending")

	w.finish("gpu/shared", "SUCCESS")
	pr.awaitStatus("gpu/shared", "success", "Passed")
	pr.say("author", "@bot run ci [unit]")
	pr.awaitStatus("unit", "pending", "")
}

func TestAForksCommitThatGitHubDoesNotKnowYet(t *testing.T) {
	w := running(t, "  jenkins: {path: ci/unit}\n  jobs: [{name: unit, paths: {exclude: [\"docs/\"]}}]\n")
	pr := w.openPR()
	w.github.SetFiles(pr.number, github.File{Name: "docs/a.md"})
	w.github.HideForkCommits(true)
	sha := w.github.Push(pr.number)
	pr.awaitSummary(sha[:7] + ": nothing required")
	tries := w.toGitHub.count("POST", sha)
	await(t, "two more tries", func() bool { return w.toGitHub.count("POST", sha) >= tries+2 })
	w.github.HideForkCommits(false)
	pr.awaitStatus("unit", "success", "Skipped")
	pr.awaitStatus(gate, "success", "")
}

func TestLockedConversationsLeaveTheBudgetToOthers(t *testing.T) {
	w := running(t, manual+oneJob)
	locked, other := w.openPR(), w.openPR()
	locked.awaitSummary()
	w.github.LockConversation(locked.number, true)
	for range 90 {
		locked.comment("committer", "@bot help")
	}
	path := fmt.Sprintf("/issues/%d/comments", locked.number)
	await(t, "a try at each reply", func() bool { return w.toGitHub.count("POST", path) > 90 })
	other.settle()
	w.awaitPublished()
	equal(t, "tries, with the summary's", w.toGitHub.count("POST", path), 91)
}

func TestAPassing404LeavesOneSummary(t *testing.T) {
	w := running(t, manual+oneJob)
	pr := w.openPR()
	first := pr.awaitSummary()
	w.toGitHub.breaks("PATCH", "/comments/", 2, answers(http.StatusNotFound))
	pr.say("author", "@bot run ci")
	await(t, "a summary of the build", func() bool {
		found := pr.marked("summary")
		return strings.Contains(found[len(found)-1].Body, "Building")
	})
	equal(t, "summaries", len(pr.marked("summary")), 1)
	equal(t, "the summary", pr.marked("summary")[0].ID, first.ID)
}

func TestAGateClosesAheadOfHundredsOfStatuses(t *testing.T) {
	jobs := []string{"{name: unit, branches: [master]}"}
	for i := range 300 {
		jobs = append(jobs, fmt.Sprintf("{name: skipped%d, branches: [v0]}", i))
	}
	w := running(t, "  jenkins: {path: ci/unit}\n  jobs: ["+strings.Join(jobs, ", ")+"]\n")
	pr := w.green()
	await(t, "a minute's statuses", func() bool { return w.github.Usage().Statuses >= 120 })
	pr.say("author", "@bot hold")
	pr.awaitStatus(gate, "pending", "Held")
	equal(t, "requests that met GitHub's limit", w.github.Usage().WhileLimited, 0)
	equal(t, "all variants went first", len(w.github.Statuses(pr.sha())) > 300, false)
}
