package github

import (
	"io"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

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

func TestAListingIsReadBackToItsTimeOrFails(t *testing.T) {
	const newer, older = `{"number":2,"updated_at":"2026-01-03T00:00:00Z"}`, `{"number":1,"updated_at":"2026-01-01T00:00:00Z"}`
	const fails = -1
	for answer, want := range map[string]int{
		`[]`:                                   0,
		`[` + newer + `]`:                      1,
		`[` + newer + `,` + older + `,"junk"]`: 1,
		`[` + newer:                            fails,
		`[` + newer + `,`:                      fails,
		`[` + newer + `,{"number":`:            fails,
		`{"message":"hello"}`:                  fails,
		`<html>`:                               fails,
		``:                                     fails,
	} {
		c := connect(t, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, answer) }), &pauses{})
		found, err := c.ChangedPRs(t.Context(), "a/b", "", time.Date(2026, 1, 2, 0, 0, 0, 0, time.UTC))
		if (err != nil) != (want == fails) || err == nil && len(found.Items) != want {
			t.Errorf("%s: %d items, %v", answer, len(found.Items), err)
		}
	}
}

func BenchmarkOneChangeAmongManyPullRequests(b *testing.B) {
	now := time.Now().Add(-time.Hour)
	server := standin.New(standin.Options{Repository: "a/b", Token: "token", Now: func() time.Time { return now }})
	for range perPage {
		server.OpenPR(standin.NewPR{Author: "author"})
	}
	now = time.Now()
	server.Push(1)
	request, page := httptest.NewRequest(http.MethodGet, "/repos/a/b/pulls?per_page=100&sort=updated&direction=desc", nil), httptest.NewRecorder()
	request.Header.Set("Authorization", "Bearer token")
	server.ServeHTTP(page, request)
	c := connect(b, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(page.Body.Bytes()) }), &pauses{})
	for b.Loop() {
		if found := testenv.Must(c.ChangedPRs(b.Context(), "a/b", "", now.Add(-time.Minute)))(b); len(found.Items) != 1 {
			b.Fatal(len(found.Items))
		}
	}
}
