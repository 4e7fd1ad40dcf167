package github

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"

	gh "github.com/google/go-github/v60/github"

	"ci-bot/internal/ci"
)

// comparedFiles is how many files a comparison lists. GitHub does not say whether there are more.
const comparedFiles = 300

// Compare compares two commits.
func (c *Client) Compare(ctx context.Context, repository, base, head string) (ci.Comparison, error) {
	owner, name := split(repository)
	found, _, err := c.api.Repositories.CompareCommits(ctx, owner, name, base, head, &gh.ListOptions{PerPage: 1})
	if err != nil {
		return ci.Comparison{}, failure("compare two commits", err)
	}
	return ci.Comparison{
		Status: ci.Relation(found.GetStatus()), AheadBy: found.GetAheadBy(), BehindBy: found.GetBehindBy(),
		Files: ci.Files{Names: fileNames(found.Files), CutShort: len(found.Files) >= comparedFiles},
	}, nil
}

// Commits lists the first-parent commits after base, up to and including head. GitHub can only list all of
// BASE..HEAD, which has the commits of merged branches too.
func (c *Client) Commits(ctx context.Context, repository, base, head string) (ci.Commits, error) {
	owner, name := split(repository)
	firstParent, tooMany := map[string]string{}, false
	err := pages(func(page gh.ListOptions) (*gh.Response, bool, error) {
		found, response, err := c.api.Repositories.CompareCommits(ctx, owner, name, base, head, &page)
		if err != nil {
			return response, false, err
		}
		for _, commit := range found.Commits {
			if len(commit.Parents) > 0 {
				firstParent[commit.GetSHA()] = commit.Parents[0].GetSHA()
			}
		}
		tooMany = found.GetTotalCommits() > ci.MaxListedCommits
		return response, tooMany, nil
	})
	switch {
	case status(err) == http.StatusNotFound: // a commit is gone, or they have no common ancestor
		return ci.Commits{Diverged: true}, nil
	case err != nil || tooMany:
		return ci.Commits{TooMany: tooMany}, failure("list commits", err)
	}
	var commits []string
	for sha := head; sha != base; sha = firstParent[sha] {
		if firstParent[sha] == "" || len(commits) == len(firstParent) {
			return ci.Commits{Diverged: true}, nil
		}
		commits = append(commits, sha)
	}
	slices.Reverse(commits)
	return ci.Commits{SHAs: commits}, nil
}

// MergedPR finds the merged pull request that brought a commit to a branch. GitHub also lists open ones, and
// those for other branches and repositories.
func (c *Client) MergedPR(ctx context.Context, repository, branch, sha string) (ci.MergedPR, error) {
	var listed []pullRequest
	if _, err := c.readInto(ctx, fmt.Sprintf("repos/%s/commits/%s/pulls?per_page=%d", repository, sha, perPage), &listed); err != nil {
		return ci.MergedPR{}, failure("find the commit's pull request", err)
	}
	listed = slices.DeleteFunc(listed, func(pr pullRequest) bool {
		return pr.MergedAt.IsZero() || pr.Base.Ref != branch || !strings.EqualFold(pr.Base.Repo.FullName, repository)
	})
	if len(listed) != 1 {
		return ci.MergedPR{}, nil
	}
	return ci.MergedPR{Number: listed[0].Number, Author: listed[0].User.Login, Title: listed[0].Title}, nil
}
