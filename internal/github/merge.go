package github

import (
	"context"
	"errors"
	"net/http"
	"regexp"

	gh "github.com/google/go-github/v60/github"

	"ci-bot/internal/ci"
	"ci-bot/internal/config"
)

// passing matches the refusals that go away by themselves. GitHub gives 405 for
// these and the lasting ones alike. "Not mergeable" is also what it says while it
// is still finding out; a real conflict shows in the next reading of the facts.
var passing = regexp.MustCompile(`(?i)branch was modified|not mergeable|mergeab\w+ .*(not yet|unknown)|try .*again|merge already in progress|"` +
	regexp.QuoteMeta(config.GateStatus) + `" is (expected|pending)`)

// Merge merges a pull request, provided that its head is still this commit.
func (c *Client) Merge(ctx context.Context, subject ci.Subject, sha, method string) error {
	if sha == "" { // the library would leave it out, and merge whatever the head is
		return &ci.Failure{Cause: ci.Refused, Reason: "There is no commit to merge"}
	}
	owner, name := split(subject.Repository)
	_, _, err := c.api.PullRequests.Merge(ctx, owner, name, subject.Number, "", &gh.PullRequestOptions{SHA: sha, MergeMethod: method})
	refusal, refused := errors.AsType[*gh.ErrorResponse](err)
	code := status(err)
	if !refused || code/100 != 4 || code == http.StatusUnauthorized {
		return failure("merge", err)
	}
	f := &ci.Failure{Cause: ci.Refused, Reason: "GitHub says: " + refusal.Message, Err: err}
	if code == http.StatusConflict || passing.MatchString(refusal.Message) {
		f.Cause = ci.Outdated
	}
	return f
}
