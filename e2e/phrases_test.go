package e2e

import (
	"net/http"
	"strings"
	"syscall"
	"testing"
)

func TestPhrasesComeByDeliveryAndBeforeAMerge(t *testing.T) {
	w := running(t, manual+oneJob+"  phrases: {test this please: run ci, do not land: hold, ship it: merge}\n")
	pr := w.openPR()
	contains(t, pr.say("author", "Test this please."), "triggered")
	w.finish("", "SUCCESS")
	pr.awaitStatus(gate, "success", "")
	w.deaf.Store(true)
	hold := pr.comment("author", "do not land")
	w.deaf.Store(false)
	pr.comment("committer", "ship it")
	pr.awaitReply(hold)
	pr.awaitStatus(gate, "pending", "author")
	equal(t, "merged", w.github.PR(pr.number).Merged, false)
}

func TestPhrasesAreCaughtUp(t *testing.T) {
	w := deafWorld(t, manual+oneJob+"  phrases: {test this please: run ci}\n")
	w.start()
	w.awaitRounds(2)
	contains(t, w.openPR().say("author", "test this please"), "triggered")
}

func TestANewPhraseIsNotObeyedInOlderComments(t *testing.T) {
	w := deafWorld(t, oneJob)
	first := w.start()
	w.awaitRounds(2)
	awaitNextSecond(t)
	pr := w.openPR()
	w.awaitBuilds(1)
	pr.comment("author", "test this please")
	w.github.Review(pr.number, "committer", "test this please")
	w.finish("", "SUCCESS")
	pr.awaitStatus(gate, "success", "")
	first.end(syscall.SIGTERM)
	awaitNextSecond(t)

	w.config = writeFile(t, "jobs.yaml", header+oneJob+"  phrases: {test this please: run ci}\n")
	// The first round of the catch-up finds the request to merge, and is then held up until ci-bot has tried to merge.
	pr.comment("committer", "@bot merge "+pr.sha())
	tried := make(chan struct{})
	w.toGitHub.breaks("GET", "/pulls/comments", 1, func(rw http.ResponseWriter, r *http.Request, service http.Handler) {
		holds(r, tried)
		service.ServeHTTP(rw, r)
	})
	second := w.start()
	await(t, "a try to merge", func() bool {
		return strings.Contains(second.log.String(), "a call failed") || w.github.PR(pr.number).Merged
	})
	close(tried)
	await(t, "a merge or a second build", func() bool { return w.github.PR(pr.number).Merged || len(w.jenkins.Builds()) > 1 })
	w.awaitBuilds(1)
}
