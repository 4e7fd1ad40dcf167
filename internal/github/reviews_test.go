package github

import (
	"testing"

	"ci-bot/internal/ci"
	standin "ci-bot/internal/standin/github"
	"ci-bot/internal/testenv"
)

func TestAReviewIsFoundBehindAFullPage(t *testing.T) {
	server, c, _ := setUp(t)
	number := server.OpenPR(standin.NewPR{Author: "author"})
	etag := ""
	for count := 1; count <= perPage+2; count++ {
		server.Review(number, "committer", "Looks good")
		if count > 2 && count < perPage-1 {
			continue
		}
		found := testenv.Must(c.Reviews(t.Context(), ci.PR("a/b", number), etag))(t)
		if etag = found.ETag; len(found.Items) != count {
			t.Fatalf("found %d of %d reviews", len(found.Items), count)
		}
		charged := server.Usage().Charged
		again := testenv.Must(c.Reviews(t.Context(), ci.PR("a/b", number), etag))(t)
		if count < perPage && (len(again.Items) != 0 || again.ETag != etag || server.Usage().Charged != charged) {
			t.Errorf("%d unchanged reviews were read again", count)
		}
	}
}
