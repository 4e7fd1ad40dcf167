package github

import (
	"context"
	"net/http"
	"regexp"

	gh "github.com/google/go-github/v60/github"

	"ci-bot/internal/ci"
)

var queueGroup = regexp.MustCompile(`^gh-readonly-queue/(.+)/pr-\d+-([0-9a-f]+)$`)

// Gone reports whether a head needs its builds no more, given its branch's tip,
// which is empty for a deleted one. A group in the merge queue has only one head.
func Gone(head ci.Subject, tip string) bool {
	return tip == "" || tip != head.SHA && queueGroup.MatchString(head.Branch)
}

func (c *Client) branchFacts(ctx context.Context, head ci.Subject) (ci.Facts, error) {
	owner, name := split(head.Repository)
	ref, _, err := c.api.Git.GetRef(ctx, owner, name, "heads/"+head.Branch)
	if err != nil && status(err) != http.StatusNotFound {
		return ci.Facts{}, failure("read the branch", err)
	}
	tip := ref.GetObject().GetSHA()
	facts := ci.Facts{SHA: head.SHA, Base: head.Branch, BaseSHA: head.SHA, Closed: Gone(head, tip), Overtaken: tip != head.SHA}
	if group := queueGroup.FindStringSubmatch(head.Branch); group != nil {
		facts.Base, facts.BaseSHA = group[1], group[2]
	}
	return facts, nil
}

// BranchPage is one page of a repository's branches.
type BranchPage struct {
	Tips      map[string]string
	ETag      string
	Full      bool // another may follow
	Unchanged bool // since the ETag given, in which case the rest is empty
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
