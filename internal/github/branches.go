package github

import (
	"context"
	"net/http"
	"regexp"

	gh "github.com/google/go-github/v60/github"

	"ci-bot/internal/call"
	"ci-bot/internal/ci"
)

var queueGroup = regexp.MustCompile(`^gh-readonly-queue/(.+)/pr-\d+-([0-9a-f]+)$`)

// Gone reports whether a head no longer needs its builds. tip is its branch's tip, or "" if the branch is
// deleted. A group in the merge queue is also gone once its branch has moved.
func Gone(head ci.Subject, tip string) bool {
	return tip == "" || tip != head.SHA && queueGroup.MatchString(head.Branch)
}

// Tip reads the commit that a branch is at.
func (c *Client) Tip(ctx context.Context, repository, branch string) (string, error) {
	owner, name := split(repository)
	ref, _, err := c.api.Git.GetRef(ctx, owner, name, "heads/"+branch)
	return ref.GetObject().GetSHA(), failure("read the branch", err)
}

func (c *Client) branchFacts(ctx context.Context, head ci.Subject) (ci.Facts, error) {
	tip, err := c.Tip(ctx, head.Repository, head.Branch)
	if err != nil && !call.Is(err, call.Missing) {
		return ci.Facts{}, err
	}
	facts := ci.Facts{SHA: head.SHA, Base: head.Branch, BaseSHA: head.SHA, Tip: tip, Closed: Gone(head, tip), Overtaken: tip != head.SHA}
	if group := queueGroup.FindStringSubmatch(head.Branch); group != nil {
		facts.Base, facts.BaseSHA = group[1], group[2]
	}
	return facts, nil
}

// BranchPage is one page of a repository's branches.
type BranchPage struct {
	Tips      map[string]string
	ETag      string
	Full      bool // the page is full, so another may follow
	Unchanged bool // the page still has the ETag that was sent, and the other fields are empty
}

// Branches reads a page of branches, counting from 1.
func (c *Client) Branches(ctx context.Context, repository string, number int, etag string) (BranchPage, error) {
	owner, name := split(repository)
	branches, response, err := c.api.Repositories.ListBranches(ifChanged(ctx, etag), owner, name,
		&gh.BranchListOptions{ListOptions: gh.ListOptions{Page: number, PerPage: perPage}})
	if status(err) == http.StatusNotModified {
		return BranchPage{Unchanged: true}, nil
	} else if err != nil {
		return BranchPage{}, failure("list branches", err)
	}
	page := BranchPage{Tips: map[string]string{}, ETag: response.Header.Get("ETag"), Full: len(branches) == perPage}
	for _, b := range branches {
		page.Tips[b.GetName()] = b.GetCommit().GetSHA()
	}
	return page, nil
}
