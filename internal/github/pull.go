package github

import (
	"context"
	"fmt"
	"strings"
	"time"

	"ci-bot/internal/ci"
)

// pullRequest holds the fields that ci-bot uses of a pull request, in an answer or a delivery. The library's
// type lacks the stack, and cannot decode a repository with a multi-select property.
type pullRequest struct {
	Number int     `json:"number"`
	Title  string  `json:"title"`
	Page   string  `json:"html_url"`
	User   account `json:"user"`
	Head   branch  `json:"head"`
	Base   branch  `json:"base"`
	Stack  struct {
		Base branch `json:"base"`
	} `json:"stack"`
	Labels       []label   `json:"labels"`
	State        string    `json:"state"`
	Draft        bool      `json:"draft"`
	Merged       bool      `json:"merged"`
	MergedBy     account   `json:"merged_by"`
	Mergeable    *bool     `json:"mergeable"`
	ChangedFiles int       `json:"changed_files"`
	CreatedAt    time.Time `json:"created_at"`
	UpdatedAt    time.Time `json:"updated_at"`
	MergedAt     time.Time `json:"merged_at"`
}

type label struct {
	Name string `json:"name"`
}

type branch struct {
	Ref  string `json:"ref"`
	SHA  string `json:"sha"`
	Repo struct {
		FullName string `json:"full_name"`
	} `json:"repo"`
}

func (c *Client) pullRequest(ctx context.Context, subject ci.Subject) (pr pullRequest, err error) {
	_, err = c.readInto(ctx, fmt.Sprintf("repos/%s/pulls/%d", subject.Repository, subject.Number), &pr)
	return pr, failure("read the pull request", err)
}

func (pr *pullRequest) facts() ci.Facts {
	return ci.Facts{
		SHA: pr.Head.SHA, Base: pr.Base.Ref, BaseSHA: pr.Base.SHA, StackBase: pr.Stack.Base.Ref,
		Author: pr.User.Login, Title: pr.Title, Page: pr.Page, Labels: labelNames(pr.Labels),
		// A deleted fork has no repository.
		Fork:  pr.Head.Repo.FullName == "" || !strings.EqualFold(pr.Head.Repo.FullName, pr.Base.Repo.FullName),
		Draft: pr.Draft, Closed: pr.State == "closed",
		Merged: pr.Merged || !pr.MergedAt.IsZero(), MergedBy: pr.MergedBy.Login, MergedAt: pr.MergedAt.UTC(),
		Conflict: pr.Mergeable != nil && !*pr.Mergeable, ConflictUnknown: pr.Mergeable == nil && pr.State != "closed",
		CreatedAt: pr.CreatedAt.UTC(), UpdatedAt: pr.UpdatedAt.UTC(),
	}
}
