package e2e

import (
	"strings"
	"syscall"
	"testing"

	"ci-bot/internal/standin/github"
	"ci-bot/internal/standin/jenkins"
)

const admins = "  access: {admins: {users: [admin]}}\n"

// green is a pull request whose builds have all passed.
func (w *world) green() pull {
	w.t.Helper()
	p := w.open(github.NewPR{})
	p.passAll()
	return p
}

func (p pull) passAll() {
	p.t.Helper()
	await(p.t, "a green gate", func() bool { p.finish("", "SUCCESS"); return p.status(gate).State == "success" })
}

func TestAForgedStatusIsPutRight(t *testing.T) {
	t.Parallel()
	w := newWorld(t, oneJob)
	old := w.openPR()
	awaitNextSecond(t)
	w.start()
	w.awaitFirstRound()
	pr := w.openPR()
	pr.awaitStatus("unit", "pending", "Building")
	for _, name := range []string{"ci/jenkins/unit", "CI-Bot/Gate"} {
		w.github.SetStatus(pr.sha(), github.Status{Context: name, State: "success", Creator: "committer"})
		await(t, name+" to be put right", func() bool {
			history := w.github.StatusHistory(pr.sha())
			return history[len(history)-1].Creator == bot && history[len(history)-1].State == "pending"
		})
	}
	w.github.SetStatus(old.sha(), github.Status{Context: gate, State: "success", Creator: "committer"})
	old.awaitStatus(gate, "pending", "Not run")
}

func TestWhatVoidsResults(t *testing.T) {
	w := running(t, manual+admins+twoJobs)
	pr := w.openPR()
	prepare := func() {
		pr.say("author", "@bot run ci gpu")
		pr.say("admin", "@bot override "+pr.sha()+" [unit] no machine")
		pr.passAll()
		pr.say("author", "@bot hold")
		pr.say("committer", "@bot merge")
	}
	prepare()
	w.github.PushBranch("master")
	pr.settle()
	pr.awaitSummary("overrode `unit`", "asked to merge", "`gpu/static` | ✅")

	w.github.Retarget(pr.number, "v1")
	contains(t, pr.awaitReply("notice/1"), "not merged", "base branch changed")
	pr.say("author", "@bot unhold")
	pr.awaitStatus(gate, "pending", "Not run: unit, gpu/shared, gpu/static")
	pr.awaitStatus("unit", "pending", "No result counts")
	pr.awaitStatus("gpu/static", "pending", "No result counts")

	prepare()
	w.github.Push(pr.number)
	contains(t, pr.awaitReply("notice/2"), "not merged", "newer commit")
	pr.awaitSummary("not started", "Held by `author`")
	equal(t, "merged", w.github.PR(pr.number).Merged, false)
}

func TestAnOldPassNoLongerCounts(t *testing.T) {
	w := running(t, "  gate: {maxAge: 1h}\n"+oneJob)
	pr := w.green()
	w.edit(1, "  gate: {maxAge: 8s}\n"+oneJob) // only now, or the pass could expire before it is shown
	pr.awaitStatus(gate, "pending", "Passed over 8s ago: unit. Comment: @bot run ci [failed]")
	pr.awaitStatus("unit", "pending", "Passed over 8s ago")
	pr.awaitSummary("Passed over 8s ago")
	contains(t, pr.say("author", "@bot run ci [failed]"), "triggered : [unit]")
}

func TestOtherSystemsChecks(t *testing.T) {
	t.Parallel()
	w := newWorld(t, admins+"  gate: {require: [MacOS x86, cla]}\n"+oneJob)
	w.flags = []string{"--resync", "1s"}
	w.start()
	pr := w.openPR()
	w.awaitBuilds(1)
	w.finish("", "SUCCESS")
	pr.awaitStatus(gate, "pending", "Waiting for MacOS x86, cla")

	w.github.SetStatus(pr.sha(), github.Status{Context: "CLA", State: "success"})
	w.github.SetCheckRun(pr.sha(), "macos x86", "completed", "skipped")
	pr.awaitStatus(gate, "failure", "MacOS x86")
	w.github.SetCheckRun(pr.sha(), "macos x86", "in_progress", "")
	pr.awaitStatus(gate, "pending", "Waiting for MacOS x86")
	w.neverGreen(pr.sha())
	w.github.SetCheckRun(pr.sha(), "macos x86", "completed", "success")
	pr.awaitStatus(gate, "success", "")

	w.deaf.Store(true)
	w.github.SetStatus(pr.sha(), github.Status{Context: "cla", State: "failure"})
	pr.awaitSummary("Not passed in another system: `cla`")
	w.deaf.Store(false)
	pr.say("admin", "@bot override [cla] signed on paper")
	pr.awaitStatus(gate, "success", "1 overridden")
}

func TestTwoPRsThatShareAHead(t *testing.T) {
	w := running(t, oneJob)
	first := w.green()
	second := w.open(github.NewPR{SHA: first.sha(), Base: "v1"})
	first.awaitStatus(gate, "pending", "#2: ")
	first.awaitSummary("also the head of #2", "Not yet green for #2")
	second.awaitSummary("also the head of #1")
	first.say("committer", "@bot merge")

	w.awaitBuilds(2)
	w.finish("", "FAILURE")
	first.awaitStatus(gate, "failure", "#2: ")
	equal(t, "merged", w.github.PR(first.number).Merged, false)
	w.github.Close(second.number)
	first.awaitMerged()
}

func TestForksWaitForAnOKOfThatCommit(t *testing.T) {
	w := running(t, "  access: {forks: approve}\n"+oneJob)
	pr := w.openPR()
	first := pr.sha()
	pr.awaitSummary("`@bot ok " + first + "`")
	pr.awaitStatus(gate, "pending", "@bot ok "+first)
	contains(t, pr.say("author", "@bot ok "+first), "may not use `ok`")
	contains(t, pr.say("committer", "@bot run ci"), "Waiting for a committer's approval")
	contains(t, pr.say("committer", "@bot ok"), "Nothing was approved", "@bot ok "+first)
	contains(t, pr.say("committer", "@bot ok "+first[:12]), "full id")

	w.deaf.Store(true)
	second := w.github.Push(pr.number)
	w.deaf.Store(false)
	contains(t, pr.say("committer", "@bot ok "+first), "not the head")
	w.awaitBuilds(0)
	contains(t, pr.say("committer", "`@bot ok "+strings.ToUpper(second)+"`"), "triggered : [unit]")
	equal(t, "commit", w.awaitBuilds(1)[0].Parameters["HEAD_SHA"], second)

	third := w.github.Push(pr.number)
	pr.awaitStatus(gate, "pending", "@bot ok "+third)
	w.awaitBuilds(1)
	w.open(github.NewPR{Author: "committer", Fork: true})
	w.open(github.NewPR{Author: "author"})
	w.awaitBuilds(3)
}

func TestAMultibranchBuildOfAnUnapprovedCommitIsStopped(t *testing.T) {
	w := running(t, "  access: {forks: approve}\n"+multibranch)
	_, warnings, _ := invocation{}.run(t, "validate", w.config)
	contains(t, warnings, "gap with multibranch")
	w.jenkins.SetMultibranch("mb/unit", jenkins.Multibranch{SuppressTriggers: true})
	w.jenkins.HoldQueue(true)
	pr := w.openPR()
	pr.say("committer", "@bot ok "+pr.sha())

	w.deaf.Store(true)
	unapproved := w.github.Push(pr.number)
	w.jenkins.HoldQueue(false)
	equal(t, "revision", w.awaitBuilds(1)[0].Revision, unapproved)
	w.awaitAborted(0)
	pr.awaitStatus(gate, "pending", "@bot ok "+unapproved)
	w.awaitBuilds(1)
}

func TestAScanBuildsNoUnapprovedCommit(t *testing.T) {
	w := running(t, "  access: {forks: approve}\n"+multibranch)
	w.jenkins.SetMultibranch("mb/unit", jenkins.Multibranch{})
	w.jenkins.HoldQueue(true) // or ci-bot would race with the quiet period
	outsiders := w.openPR()
	outsiders.awaitStatus("unit", "pending", "approval")
	insiders := w.open(github.NewPR{})
	await(t, "the scan's other item to be cancelled", func() bool {
		queue := w.jenkins.Queue()
		return len(queue) == 1 && queue[0].Job == "mb/unit/PR-2"
	})
	w.jenkins.HoldQueue(false)
	insiders.awaitStatus("unit", "pending", "Building")
	equal(t, "job", w.awaitBuilds(1)[0].Job, "mb/unit/PR-2")
	outsiders.say("committer", "@bot ok "+outsiders.sha())
	outsiders.passAll()
}

func TestHolds(t *testing.T) {
	w := running(t, oneJob)
	pr := w.green()
	pr.say("author", "@bot hold the docs are missing")
	pr.awaitStatus(gate, "pending", "Held by author. Comment: @bot unhold")
	pr.say("committer", "@bot hold")
	pr.awaitSummary("Held by `author`: the docs are missing", "Held by `committer`")

	contains(t, pr.say("author", "@bot unhold"), "Still held by `committer`")
	contains(t, pr.say("author", "@bot unhold"), "You have no hold")
	pr.awaitStatus(gate, "pending", "Held by committer.")
	pr.say("author", "@bot hold")
	contains(t, pr.say("committer", "@bot hold cancel"), "placed by `committer`, `author`")
	pr.awaitStatus(gate, "success", "")
}

func TestOnlyAWholeSentenceMerges(t *testing.T) {
	w := running(t, oneJob)
	pr := w.green()
	for _, body := range []string{"Nobody should @bot merge this.", "Please don't @bot merge", "@bot merge ❌", "@bot merge\r\nonce #45 lands"} {
		contains(t, pr.say("committer", body), "Nothing was done", "whole of its sentence")
	}
	pr.say("author", "@bot hold the docs are missing")
	pr.say("committer", "LGTM, @bot merge\nThanks for the fix!")
	equal(t, "merge calls", w.toGitHub.count("PUT", "/merge"), 0)
	contains(t, pr.say("committer", "@bot unhold"), "`author` (the docs are missing)", "will be merged now")
	pr.awaitMerged()
}

func TestAHoldFirstSeenAfterAnEditIsObeyed(t *testing.T) {
	w := running(t, oneJob)
	pr := w.green()
	w.bot.Load().end(syscall.SIGTERM)
	awaitNextSecond(t)
	id := w.github.Comment(pr.number, "author", "@bot hold the dcos\n@bot run ci")
	awaitNextSecond(t)
	w.github.EditComment(id, "author", "@bot hold the docs\n@bot run ci")
	w.start()
	contains(t, pr.awaitReply("comment/"+itoa(id)), "stays closed", "may have been edited", "nothing else was done")
	pr.awaitStatus(gate, "pending", "Held by author")
	w.awaitBuilds(1)
}

func TestAnOverrideIsTakenBack(t *testing.T) {
	w := running(t, manual+admins+twoJobs)
	pr := w.openPR()
	contains(t, pr.say("admin", "@bot override "+pr.sha()+" gpu/shared unit tests were run by hand"), "Nothing was overridden", "`@bot override [gpu/shared] REASON`")
	pr.say("admin", "@bot override "+pr.sha()+" [all] no machines")
	pr.awaitStatus(gate, "success", "3 overridden")
	pr.awaitStatus("unit", "success", "Overridden")
	contains(t, pr.say("admin", "@bot override cancel [unit]"), "took back the override of `unit`")
	pr.awaitStatus(gate, "pending", "Not run: unit")
	pr.awaitStatus("unit", "pending", "")
	contains(t, w.audit(), "admin: override REFUSED", "admin: override cancel [unit] (admin by login)")
}

func TestOverrides(t *testing.T) {
	w := running(t, admins+twoJobs)
	pr := w.openPR()
	w.awaitBuilds(3)
	contains(t, pr.say("admin", "@bot override [gpu] no machine"), "Nothing was done", "@bot override "+pr.sha())
	w.finish("unit", "SUCCESS")
	w.finish("", "FAILURE")
	pr.awaitStatus("gpu/shared", "failure", "")
	pr.awaitStatus("gpu/static", "failure", "")
	pr.awaitStatus("unit", "success", "")

	contains(t, pr.say("committer", "@bot override [gpu] no machine"), "may not use `override`", "admins (`admin`)")
	for _, noReason := range []string{"@bot override [gpu]", "@bot override gpu", "@bot override"} {
		contains(t, pr.say("admin", noReason), "needs a list and a reason")
	}
	contains(t, pr.say("admin", "@bot override broken machine"), "Nothing was done")
	contains(t, pr.say("admin", "@bot override gpu/shared all machines are down"), "overrode `gpu/shared` for commit", ": all machines are down")
	w.neverGreen(pr.sha())
	pr.say("admin", "@bot override [failed] known flake")
	pr.awaitStatus("gpu/static", "success", "Overridden by admin: known flake")
	pr.awaitStatus(gate, "success", "1 passed, 2 overridden")
	pr.awaitSummary("`admin` overrode `gpu/shared`, `gpu/static`: known flake")

	w.github.Push(pr.number)
	pr.awaitStatus("gpu/static", "pending", "Building")
}

func TestAReviewFoundLateOpensNothing(t *testing.T) {
	w := running(t, oneJob)
	pr := w.green()
	w.bot.Load().end(syscall.SIGTERM)
	awaitNextSecond(t)
	id := w.github.Review(pr.number, "committer", "@bot merge")
	w.start()
	contains(t, pr.awaitReply("review/"+itoa(id)), "may have been edited")
	equal(t, "merged", w.github.PR(pr.number).Merged, false)
}
