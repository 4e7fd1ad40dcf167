package github

import (
	"context"
	"net/http"

	gh "github.com/google/go-github/v60/github"

	"ci-bot/internal/call"
	"ci-bot/internal/ci"
)

// Files lists what a pull request changes at this head and base, a renamed file
// under both names. GitHub lists 3,000 at most, and cutShort says if there are more.
//
// A pull request's own listing can still be that of its last head. A comparison names the commit and so cannot,
// but it has 300 files at most and takes the right to read contents. The result has the files of both.
func (c *Client) Files(ctx context.Context, subject ci.Subject, sha, base string) (files []string, cutShort bool, err error) {
	if files, cutShort, err = c.listedFiles(ctx, subject, sha, base); err != nil || cutShort || len(files) == 0 {
		return files, cutShort, err
	}
	owner, name := split(subject.Repository)
	comparison, _, err := c.api.Repositories.CompareCommits(ctx, owner, name, base, sha, &gh.ListOptions{PerPage: 1})
	switch status(err) {
	case http.StatusForbidden:
		return files, false, nil
	case http.StatusNotFound, http.StatusUnprocessableEntity: // nothing confirms the list, so nothing may be skipped
		return files, true, nil
	}
	if err != nil {
		return nil, false, failure("compare the head with its base", err)
	}
	return append(files, fileNames(comparison.Files)...), false, nil
}

func fileNames(changes []*gh.CommitFile) (names []string) {
	for _, change := range changes {
		if names = append(names, change.GetFilename()); change.GetPreviousFilename() != "" {
			names = append(names, change.GetPreviousFilename())
		}
	}
	return names
}

func (c *Client) listedFiles(ctx context.Context, subject ci.Subject, sha, base string) (files []string, cutShort bool, err error) {
	owner, name := split(subject.Repository)
	listed := 0
	err = pages(func(page gh.ListOptions) (*gh.Response, bool, error) {
		changes, response, err := c.api.PullRequests.ListFiles(ctx, owner, name, subject.Number, &page)
		files, listed = append(files, fileNames(changes)...), listed+len(changes)
		return response, false, err
	})
	if status(err) == http.StatusUnprocessableEntity { // the diff is too large for GitHub
		return nil, true, nil
	} else if err != nil {
		return nil, false, failure("list the changed files", err)
	}
	// GitHub lists the files of whatever the head is, so check afterwards that the head has not moved.
	pr, err := c.pullRequest(ctx, subject)
	if err == nil && (pr.Head.SHA != sha || pr.Base.Ref != base) {
		return nil, false, &call.Failure{Cause: call.Outdated, Reason: "The pull request has changed"}
	}
	return files, listed < pr.ChangedFiles || listed >= 3000, err
}
