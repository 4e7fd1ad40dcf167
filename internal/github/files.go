package github

import (
	"context"
	"net/http"

	gh "github.com/google/go-github/v60/github"

	"ci-bot/internal/ci"
)

// Files lists what a pull request changes at this head and base, a renamed file
// under both names. GitHub lists 3,000 at most, and cutShort says if there are more.
func (c *Client) Files(ctx context.Context, subject ci.Subject, sha, base string) (files []string, cutShort bool, err error) {
	owner, name := split(subject.Repository)
	listed := 0
	err = pages(func(page gh.ListOptions) (*gh.Response, bool, error) {
		changes, response, err := c.api.PullRequests.ListFiles(ctx, owner, name, subject.Number, &page)
		for _, change := range changes {
			if files, listed = append(files, change.GetFilename()), listed+1; change.GetPreviousFilename() != "" {
				files = append(files, change.GetPreviousFilename())
			}
		}
		return response, false, err
	})
	if status(err) == http.StatusUnprocessableEntity { // the diff is too large for GitHub
		return nil, true, nil
	} else if err != nil {
		return nil, false, failure("list the changed files", err)
	}
	// The listing is of whatever the head is, so that is read after it.
	pr, _, err := c.api.PullRequests.Get(ctx, owner, name, subject.Number)
	if err == nil && (pr.GetHead().GetSHA() != sha || pr.GetBase().GetRef() != base) {
		return nil, false, &ci.Failure{Cause: ci.Outdated, Reason: "The pull request has changed"}
	}
	return files, listed < pr.GetChangedFiles() || listed >= 3000, failure("read the pull request", err)
}
