package e2e

import (
	"fmt"
	"testing"
)

func TestUnchangedReviewsCostNoQuota(t *testing.T) {
	w := deafWorld(t, manual+oneJob)
	w.start()
	w.awaitRounds(1)
	awaitNextSecond(t) // a review within the first start's own second is history
	pr := w.openPR()
	pr.awaitReply(fmt.Sprint("review/", w.github.Review(pr.number, "author", "@bot help")))
	w.awaitRounds(2)

	charged := func() int {
		return w.toGitHub.count("GET", "/reviews") - w.toGitHub.count("GET", "/reviews"+conditional)
	}
	equal(t, "readings without an ETag", charged(), 1)
	awaitNextSecond(t)
	free := w.toGitHub.count("GET", "/reviews"+conditional)
	pr.comment("author", "Any news?")
	await(t, "another reading", func() bool { return w.toGitHub.count("GET", "/reviews"+conditional) > free })
	equal(t, "readings without an ETag, after a comment", charged(), 1)
	pr.awaitReply(fmt.Sprint("review/", w.github.Review(pr.number, "committer", "@bot help")))
}
