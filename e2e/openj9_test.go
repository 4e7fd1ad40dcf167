package e2e

import (
	"strings"
	"testing"

	"ci-bot/internal/standin/github"
)

func TestADayOfOpenJ9(t *testing.T) {
	w := exampleWorld(t, "openj9.yaml")
	w.declare([]string{"openj9/copyright", "openj9/line-endings", "openj9/compile", "openj9/sanity", "openj9/extended"}, "HEAD_SHA", "PLATFORM", "JDK", "OMR_SHA")
	omr := w.github.AddRepository("eclipse-omr/omr", false)
	for range 7835 { // issues and pull requests share their numbers
		omr.OpenIssue("author")
	}
	companion := omr.OpenPR(github.NewPR{Author: "author"})
	w.flags = append(w.flags, "--resync", "1s")
	w.start()
	w.awaitFirstRound()

	// Only the two checks run by themselves. The summary has no row for the other 120 variants.
	pr := w.openPR()
	w.awaitBuilds(2)
	w.finish("", "SUCCESS")
	summary := pr.awaitSummary(": passed", "120 more variants", "**Only for committers:** `compile`, `sanity`, `extended`").Body
	equal(t, "rows of variants that have not run", strings.Count(summary, "Not run"), 0)
	contains(t, pr.say("author", "Jenkins test sanity xlinux jdk11"), "Only for committers")

	// A committer picks two, with a change to OMR. One of them fails, so their merge waits.
	contains(t, pr.say("committer", "Jenkins test sanity xlinux,plinux jdk11 depends eclipse-omr/omr#7836"), "triggered : [sanity/xlinux/jdk11, sanity/plinux/jdk11]")
	for _, b := range w.awaitBuilds(4)[2:] {
		equal(t, "the JDK and OMR's commit", b.Parameters["JDK"]+" "+b.Parameters["OMR_SHA"], "jdk11 "+omr.PR(companion).SHA)
	}
	w.finish("sanity/plinux/jdk11", "FAILURE")
	w.finish("", "SUCCESS")
	pr.say("committer", "@bot merge "+pr.sha())
	pr.awaitStatus(gate, "failure", "Not passed: sanity/plinux/jdk11. The summary comment says what to do")

	// The author's fix starts only the checks, but what was picked is still required.
	w.github.Push(pr.number)
	w.awaitBuilds(6)
	w.finish("", "SUCCESS")
	pr.awaitSummary("To start, a committer can comment `@bot run ci [sanity/xlinux/jdk11, sanity/plinux/jdk11]`")
	pr.say("committer", "Jenkins test sanity xlinux,plinux jdk11")
	equal(t, "OMR's commit after a push", w.awaitBuilds(8)[7].Parameters["OMR_SHA"], omr.PR(companion).SHA)
	w.finish("", "SUCCESS")

	// The Windows machines are down, so the committer does without what they asked for.
	contains(t, pr.say("committer", "jenkins compile win jdk17"), "triggered : [compile/win/jdk17]")
	w.awaitBuilds(9)
	contains(t, pr.say("committer", "@bot cancel [compile/win/jdk17]"), "No longer required : [compile/win/jdk17]")
	w.awaitAborted(8)

	// All has passed, and OMR's change must merge first.
	pr.say("committer", "@bot merge "+pr.sha())
	pr.awaitStatus(gate, "pending", "Waiting for eclipse-omr/omr#7836 to merge")
	w.neverGreen(pr.sha())
	omr.MergeBy(companion, "committer")
	pr.awaitMerged()
}
