package e2e

import (
	"fmt"
	"testing"
)

func TestAReopenedPRDoesNotObeyItsPrunedCommandsAgain(t *testing.T) {
	t.Parallel()
	w := newWorld(t, manual+oneJob)
	w.flags = []string{"--retention", "1s", "--resync", "200ms"}
	p := w.start()
	w.awaitRounds(2)
	awaitNextSecond(t) // a review from the first start's own second is history
	pr := w.openPR()
	review := fmt.Sprint("review/", w.github.Review(pr.number, "committer", "@bot help"))
	pr.awaitReply(review)
	comment := pr.comment("author", "@bot help")
	pr.awaitReply(comment)
	w.github.Close(pr.number)
	p.awaitLog(t, "pruned closed pull requests")

	w.github.Reopen(pr.number)
	w.github.Review(pr.number, "committer", "Welcome back")
	w.awaitRounds(3)
	pr.settle()
	equal(t, "replies to the review", len(pr.marked(review)), 1)
	equal(t, "replies to the comment", len(pr.marked(comment)), 1)
}
