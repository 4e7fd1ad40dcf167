package github

import (
	"context"
	"errors"
	"net/http"
	"regexp"

	gh "github.com/google/go-github/v60/github"

	"ci-bot/internal/call"
	"ci-bot/internal/ci"
)

// temporaryRefusal matches the messages of refusals that go away by themselves. GitHub answers 405 for
// temporary and permanent ones alike. It also says "not mergeable" while it is still finding out; a real
// conflict shows in the next reading of the facts.
var temporaryRefusal = regexp.MustCompile(`(?i)branch was modified|not mergeable|mergeab\w+ .*(not yet|unknown)|try .*again|merge already in progress`)

// These match a refusal for checks that branch protection requires: those that have
// yet to end, and those that have failed. One message can name both.
var (
	checksAwaited = regexp.MustCompile(`(?i)required status checks? .*(expected|pending|in progress|queued|waiting|not succeeded)|waiting for code scanning`)
	checksFailed  = regexp.MustCompile(`(?i)\b(failing|failed|errored|cancell?ed)\b`)
	quotedName    = regexp.MustCompile(`"[^"]*"`)
)

var queueRequired = regexp.MustCompile(`(?i)(through|is in) the merge queue`)

// Merge merges a pull request, provided that its head is still this commit.
func (c *Client) Merge(ctx context.Context, subject ci.Subject, sha, method string) error {
	if sha == "" { // the library would leave it out, and merge whatever the head is
		return &call.Failure{Cause: call.Refused, Reason: "There is no commit to merge"}
	}
	owner, name := split(subject.Repository)
	_, _, err := c.api.PullRequests.Merge(ctx, owner, name, subject.Number, "", &gh.PullRequestOptions{SHA: sha, MergeMethod: method})
	refusal, refused := errors.AsType[*gh.ErrorResponse](err)
	code := status(err)
	if !refused || code/100 != 4 || code == http.StatusUnauthorized {
		return failure("merge", err)
	}
	f := &call.Failure{Cause: causeOfRefusal(refusal.Message), Reason: "GitHub says: " + refusal.Message, Err: err}
	if code == http.StatusConflict {
		f.Cause = call.Outdated
	} else if queueRequired.MatchString(refusal.Message) {
		f.Cause, f.Err = call.Refused, ci.ErrQueueRequired
	}
	return f
}

// causeOfRefusal classifies GitHub's reason not to merge or enqueue a pull request.
func causeOfRefusal(message string) call.Cause {
	switch message = quotedName.ReplaceAllString(message, `""`); {
	case temporaryRefusal.MatchString(message):
		return call.Outdated
	case checksAwaited.MatchString(message) && !checksFailed.MatchString(message):
		return call.Awaited
	}
	return call.Refused
}
