package github

import (
	"context"
	"strings"
	"time"

	gh "github.com/google/go-github/v60/github"

	"ci-bot/internal/ci"
	"ci-bot/internal/report"
)

// SetStatus writes a commit status.
func (c *Client) SetStatus(ctx context.Context, repository, sha string, s report.Status) error {
	owner, name := split(repository)
	status := &gh.RepoStatus{Context: &s.Name, State: new(string(s.State)), Description: &s.Description}
	if s.URL != "" {
		status.TargetURL = &s.URL
	}
	_, _, err := c.api.Repositories.CreateStatus(ctx, owner, name, sha, status)
	return failure("set the status "+s.Name, err)
}

// Comment posts a comment, and returns its id.
func (c *Client) Comment(ctx context.Context, subject ci.Subject, body string) (int64, error) {
	owner, name := split(subject.Repository)
	comment, _, err := c.api.Issues.CreateComment(ctx, owner, name, subject.Number, &gh.IssueComment{Body: &body})
	return comment.GetID(), failure("post a comment", err)
}

// Edit replaces a comment's text.
func (c *Client) Edit(ctx context.Context, repository string, id int64, body string) error {
	owner, name := split(repository)
	_, _, err := c.api.Issues.EditComment(ctx, owner, name, id, &gh.IssueComment{Body: &body})
	return failure("edit a comment", err)
}

// FindComment returns the id of ci-bot's own comment that ends in marker and was
// written since a time, or 0. Anyone can type a marker, or put one in a log that
// ci-bot quotes, so the author and the place count too.
func (c *Client) FindComment(ctx context.Context, subject ci.Subject, marker string, since time.Time) (id int64, err error) {
	login, err := c.Login(ctx)
	if err != nil {
		return 0, err
	}
	owner, name := split(subject.Repository)
	err = pages(func(page gh.ListOptions) (*gh.Response, bool, error) {
		comments, response, err := c.api.Issues.ListComments(ctx, owner, name, subject.Number,
			&gh.IssueListCommentsOptions{Since: new(since.UTC()), ListOptions: page})
		for _, comment := range comments {
			if strings.EqualFold(comment.GetUser().GetLogin(), login) && strings.HasSuffix(strings.TrimSpace(comment.GetBody()), marker) {
				id = comment.GetID()
			}
		}
		return response, id != 0, err
	})
	return id, failure("list comments", err)
}
