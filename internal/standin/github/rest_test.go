package github_test

import (
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"ci-bot/internal/standin/github"
)

func TestUnknownThingsAreJSON404s(t *testing.T) {
	f := setUp(t)
	f.call(200, "GET /repos/Apache/MXNet/pulls", "")
	for _, line := range []string{"GET /repos/apache/other/pulls", "DELETE /user", "GET " + repo + "/commits", "GET " + repo + "/pulls/x"} {
		equal(t, line, field(t, f.call(404, line, "").Body.Bytes(), "message"), "Not Found")
	}
}

func TestQuotaRunsOutButNotOn304s(t *testing.T) {
	f := setUp(t)
	f.call(401, "GET /user", "", "Authorization", "Bearer wrong")
	f.SetRemaining(2)
	tag := f.call(200, "GET "+repo+"/branches", "").Header().Get("ETag")
	h := f.call(304, "GET "+repo+"/branches", "", "If-None-Match", tag).Header()
	equal(t, "remaining", h.Get("X-RateLimit-Remaining"), "1")
	f.PushBranch("master")
	f.call(200, "GET "+repo+"/branches", "", "If-None-Match", tag)
	f.call(403, "GET /user", "")
	f.advance(time.Hour)
	equal(t, "renewed", f.call(200, "GET /user", "").Header().Get("X-RateLimit-Remaining"), "4999")
	equal(t, "usage", f.Usage(), github.Usage{Requests: 6, Charged: 3, WhileLimited: 1})
}

func TestImposedLimits(t *testing.T) {
	f := setUp(t)
	f.Limit(github.Limit{Status: 429, Until: f.now.Add(time.Minute)})
	h := f.call(429, "GET /user", "").Header()
	equal(t, "remaining", h.Get("X-RateLimit-Remaining"), "0")
	equal(t, "reset", h.Get("X-RateLimit-Reset"), strconv.FormatInt(f.now.Unix()+61, 10))
	f.advance(time.Minute)

	f.Limit(github.Limit{Secondary: true, Until: f.now.Add(1500 * time.Millisecond)})
	h = f.call(403, "GET /user", "").Header()
	equal(t, "Retry-After", h.Get("Retry-After"), "2")
	equal(t, "remaining", h.Get("X-RateLimit-Remaining"), "5000")
	f.advance(2 * time.Second)
	f.call(200, "GET /user", "")
}

func TestPaging(t *testing.T) {
	f := setUp(t)
	n := f.OpenIssue("reporter")
	for range 101 {
		f.Comment(n, "reporter", "hello")
	}
	target := repo + "/issues/comments"
	for query, want := range map[string]int{"": 30, "?per_page=500": 100, "?page=4": 11, "?page=5": 0} {
		equal(t, "items for "+query, len(get[[]json.RawMessage](f, target+query)), want)
	}
	next := "<http://example.com" + target + "?page=2&per_page=100>"
	equal(t, "Link", f.call(200, "GET "+target+"?per_page=100", "").Header().Get("Link"), next+`; rel="next", `+next+`; rel="last"`)
}

func TestCommentOrderAndSince(t *testing.T) {
	f := setUp(t)
	n := f.OpenPR(github.NewPR{})
	first := f.Comment(n, "author", "a")
	f.advance(time.Second)
	f.Comment(n, "author", "b")
	f.advance(time.Second)
	f.EditComment(first, "editor", "c")
	for query, want := range map[string]string{
		"direction=desc":              "c b",
		"sort=created&direction=desc": "b c",
		"sort=updated":                "b c",
		"since=2026-01-01T00:00:01Z":  "c",
	} {
		equal(t, query, f.column(repo+"/issues/comments?"+query, "body"), want)
	}
	equal(t, "comment", f.Comments(n)[0], github.Comment{ID: first, Author: "author", Body: "c", Edits: 1})
}

func TestActivityMovesUpdatedAt(t *testing.T) {
	f := setUp(t)
	n := f.OpenPR(github.NewPR{})
	for i, act := range []func(){
		func() { f.Push(n) },
		func() { f.Comment(n, "author", "hello") },
		func() { f.Review(n, "reviewer", "hello") },
	} {
		f.advance(time.Second)
		act()
		equal(t, "updated_at", f.column(repo+"/pulls", "updated_at"), fmt.Sprintf("2026-01-01T00:00:%02dZ", i+1))
	}
	equal(t, "review state", f.column(repo+"/pulls/1/reviews", "state"), "COMMENTED")
	equal(t, "review updated_at", f.column(repo+"/pulls/1/reviews", "updated_at"), "")
}

func TestCommentLengthCountsCharacters(t *testing.T) {
	f := setUp(t)
	f.OpenIssue("reporter")
	f.call(201, "POST "+repo+"/issues/1/comments", `{"body":"`+strings.Repeat("é", 65536)+`"}`)
	f.call(422, "POST "+repo+"/issues/1/comments", `{"body":"`+strings.Repeat("e", 65537)+`"}`)
}

func TestStatuses(t *testing.T) {
	f := setUp(t)
	sha := f.Branch("master")
	post := "POST " + repo + "/statuses/" + sha
	combined := func() string { return get[struct{ State string }](f, repo+"/commits/master/status?per_page=1").State }
	equal(t, "with no statuses", combined(), "pending")

	f.call(422, post, `{"state":"success","description":"`+strings.Repeat("e", 141)+`"}`)
	f.call(422, post, `{"state":"success","description":"\ud83d\ude80"}`)
	for range 999 {
		f.SetStatus(sha, github.Status{Context: "CI", State: "pending"})
	}
	f.call(201, post, `{"state":"success","context":"ci","description":"`+strings.Repeat("é", 140)+`"}`)
	f.call(422, post, `{"state":"failure","context":"Ci"}`)
	equal(t, "contexts", len(f.Statuses(sha)), 1)
	equal(t, "history", len(f.StatusHistory(sha)), 1000)
	equal(t, "with one success", combined(), "success")

	f.call(201, post, `{"state":"error","context":"docs"}`)
	equal(t, "with an error on page 2", combined(), "failure")
}

func TestPermissionsFold(t *testing.T) {
	f := setUp(t)
	for role, want := range map[string]string{"triage": "read", "maintain": "write", "admin": "admin"} {
		f.SetPermission("Member", role)
		body := get[json.RawMessage](f, repo+"/collaborators/mEMBER/permission")
		equal(t, "permission", field(t, body, "permission"), want)
		equal(t, "role_name", field(t, body, "role_name"), role)
	}
}

func TestMerge(t *testing.T) {
	f := setUp(t)
	n := f.OpenPR(github.NewPR{})
	old, head, base := f.PR(n).SHA, f.Push(n), f.Branch("master")
	merge := "PUT " + repo + "/pulls/1/merge"
	f.RefuseMerge(n, 405, "Base branch was modified", 1)
	f.call(405, merge, `{"sha":"`+head+`"}`)
	f.call(409, merge, `{"sha":"`+old+`"}`)
	equal(t, "master after refusals", f.Branch("master"), base)
	merged := f.call(200, merge, `{"sha":"`+head+`","merge_method":"squash"}`)
	equal(t, "master", f.Branch("master"), field(t, merged.Body.Bytes(), "sha"))
	equal(t, "merged by", f.PR(n).MergedBy+" "+f.PR(n).MergeMethod, "bot squash")
	f.call(405, merge, "")
}

func TestPushWhileClosedShowsOnReopening(t *testing.T) {
	f := setUp(t)
	n := f.OpenPR(github.NewPR{})
	f.Close(n)
	old, pushed := f.PR(n).SHA, f.Push(n)
	equal(t, "closed head", f.PR(n).SHA, old)
	f.Reopen(n)
	equal(t, "reopened head", f.PR(n).SHA, pushed)
}

func TestReceiversMayCallBackConcurrently(t *testing.T) {
	f := setUp(t)
	f.OnDelivery(func(github.Delivery) { f.PRs() })
	var wg sync.WaitGroup
	for range 8 {
		wg.Go(func() {
			f.call(201, fmt.Sprintf("POST %s/issues/%d/comments", repo, f.OpenPR(github.NewPR{})), `{"body":"hello"}`)
		})
	}
	wg.Wait()
	equal(t, "comments", f.Usage().NewComments, 8)
}
