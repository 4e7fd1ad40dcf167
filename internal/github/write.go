package github

import (
	"context"
	"errors"
	"net/http"
	"strings"
	"time"

	gh "github.com/google/go-github/v60/github"

	"ci-bot/internal/call"
	"ci-bot/internal/ci"
	"ci-bot/internal/report"
)

// SetStatus writes a commit status. The failure is call.Awaited if GitHub does not
// know the commit, as happens for some seconds after a push to a fork.
func (c *Client) SetStatus(ctx context.Context, repository, sha string, s report.Status) error {
	owner, name := split(repository)
	status := &gh.RepoStatus{Context: &s.Name, State: new(string(s.State)), Description: &s.Description}
	if s.URL != "" {
		status.TargetURL = &s.URL
	}
	_, _, err := c.api.Repositories.CreateStatus(ctx, owner, name, sha, status)
	return commitFailure("set the status "+s.Name, err)
}

func isUnknownCommit(err error) bool {
	return refusedWith(err, http.StatusUnprocessableEntity, "no commit found")
}

// commitFailure is like failure, but treats a commit that GitHub does not know as call.Awaited.
func commitFailure(doing string, err error) error {
	if isUnknownCommit(err) {
		return &call.Failure{Cause: call.Awaited, Reason: "GitHub does not know the commit yet", Err: err}
	}
	return failure(doing, err)
}

// refusedWith reports whether GitHub answered with this code, and a message that holds these words in any case.
func refusedWith(err error, code int, words string) bool {
	refusal, ok := errors.AsType[*gh.ErrorResponse](err)
	return ok && status(err) == code && strings.Contains(strings.ToLower(refusal.Message), words)
}

// commentFailure is like failure, but treats the 403 of a locked conversation as permanent.
func commentFailure(doing string, err error) error {
	if refusedWith(err, http.StatusForbidden, "is locked") {
		return &call.Failure{Cause: call.Refused, Reason: "The conversation is locked", Err: err}
	}
	return failure(doing, err)
}

// Comment posts a comment, and returns its id.
func (c *Client) Comment(ctx context.Context, subject ci.Subject, body string) (int64, error) {
	owner, name := split(subject.Repository)
	comment, _, err := c.api.Issues.CreateComment(ctx, owner, name, subject.Number, &gh.IssueComment{Body: &body})
	return comment.GetID(), commentFailure("post a comment", err)
}

// Edit replaces a comment's text.
func (c *Client) Edit(ctx context.Context, repository string, id int64, body string) error {
	owner, name := split(repository)
	_, _, err := c.api.Issues.EditComment(ctx, owner, name, id, &gh.IssueComment{Body: &body})
	return commentFailure("edit a comment", err)
}

// FindComment returns the id of ci-bot's own comment that ends in marker and was
// written since a time, which may be zero; or it returns 0. Anyone can type a marker,
// or put one in a log that ci-bot quotes, so the author and the place count too.
func (c *Client) FindComment(ctx context.Context, subject ci.Subject, marker string, since time.Time) (id int64, err error) {
	login, err := c.Login(ctx)
	if err != nil {
		return 0, err
	}
	owner, name := split(subject.Repository)
	var options gh.IssueListCommentsOptions
	if !since.IsZero() {
		options.Since = new(since.UTC())
	}
	err = pages(func(page gh.ListOptions) (*gh.Response, bool, error) {
		options.ListOptions = page
		comments, response, err := c.api.Issues.ListComments(ctx, owner, name, subject.Number, &options)
		for _, comment := range comments {
			if strings.EqualFold(comment.GetUser().GetLogin(), login) && strings.HasSuffix(strings.TrimSpace(comment.GetBody()), marker) {
				id = comment.GetID()
			}
		}
		return response, id != 0, err
	})
	return id, failure("list comments", err)
}
