package github_test

import (
	"fmt"
	"testing"
	"time"

	"ci-bot/internal/standin/github"
	"ci-bot/internal/standin/openapi"
)

func TestEveryRouteMatchesTheDescription(t *testing.T) {
	openapi.Require(t)
	f := setUp(t)
	f.handler = openapi.Check(t, f.Server)
	sha := f.PR(f.OpenPR(github.NewPR{Author: "author", Fork: true})).SHA
	f.OpenPR(github.NewPR{Author: "updater[bot]", Draft: true, Base: "release/1"})
	f.OpenIssue("reporter")
	id := f.Comment(3, "reporter", "hello")
	f.Review(1, "reviewer", "fine")
	f.DiffComment(1, "reviewer", "here")
	f.SetCheckRun(sha, "lint", "completed", "success")
	f.SetCheckRun(sha, "docs", "queued", "")
	f.SetMembership("apache/committers", "reviewer", "pending")

	for _, c := range []struct {
		status     int
		line, body string
	}{
		{200, "GET /user", ""},
		{200, "GET " + repo + "/pulls/1", ""},
		{200, "GET " + repo + "/pulls/2", ""},
		{404, "GET " + repo + "/pulls/3", ""},
		{200, "GET " + repo + "/pulls/1/reviews", ""},
		{200, "GET " + repo + "/pulls/2/reviews", ""},
		{200, "GET " + repo + "/pulls/comments?sort=updated&direction=asc&since=2025-01-01T00:00:00Z", ""},
		{201, "POST " + repo + "/issues/1/comments", `{"body":"hello"}`},
		{422, "POST " + repo + "/issues/1/comments", `{"body":""}`},
		{200, fmt.Sprintf("PATCH %s/issues/comments/%d", repo, id), `{"body":"again"}`},
		{404, "PATCH " + repo + "/issues/comments/1", `{"body":"again"}`},
		{200, "GET " + repo + "/issues/comments?sort=updated&direction=desc&per_page=1", ""},
		{200, "GET " + repo + "/issues/1/comments?since=2025-01-01T00:00:00Z", ""},
		{201, "POST " + repo + "/statuses/" + sha, `{"state":"pending"}`},
		{422, "POST " + repo + "/statuses/unknown", `{"state":"pending"}`},
		{200, "GET " + repo + "/commits/" + sha + "/status", ""},
		{200, "GET " + repo + "/commits/heads/release/1/status", ""},
		{200, "GET " + repo + "/commits/" + sha + "/check-runs", ""},
		{200, "GET " + repo + "/commits/master/check-runs", ""},
		{200, "GET " + repo + "/branches", ""},
		{200, "GET " + repo + "/git/ref/heads/release/1", ""},
		{200, "GET " + repo + "/git/ref/heads/release%2F1", ""},
		{404, "GET " + repo + "/git/ref/heads/release", ""},
		{200, "GET " + repo + "/collaborators/author/permission", ""},
		{200, "GET /orgs/apache/teams/committers/memberships/reviewer", ""},
		{404, "GET /orgs/apache/teams/committers/memberships/author", ""},
		{200, "POST " + repo + "/issues/1/labels", `{"labels":["needs/ci", "v8 engine"]}`},
		{200, "GET " + repo + "/issues/1/labels", ""},
		{200, "DELETE " + repo + "/issues/1/labels/NEEDS%2Fci", ""},
		{404, "DELETE " + repo + "/issues/1/labels/needs%2Fci", ""},
		{200, "GET " + repo + "/issues/events", ""},
		{200, "GET " + repo + "/issues/1/events", ""},
		{409, "PUT " + repo + "/pulls/1/merge", `{"sha":"other"}`},
		{405, "PUT " + repo + "/pulls/2/merge", ""},
		{200, "PUT " + repo + "/pulls/1/merge", `{"merge_method":"squash","sha":"` + sha + `"}`},
		{200, "GET " + repo + "/pulls/1", ""},
		{200, "GET " + repo + "/pulls?state=all&sort=updated&direction=desc", ""},
	} {
		f.call(c.status, c.line, c.body)
	}
	f.call(304, "GET /user", "", "If-None-Match", f.call(200, "GET /user", "").Header().Get("ETag"))
	f.call(401, "GET /user", "", "Authorization", "")
	f.Limit(github.Limit{Until: f.now.Add(time.Minute)})
	f.call(403, "GET /user", "")
}
