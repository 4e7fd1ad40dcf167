package github

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"strings"

	gh "github.com/google/go-github/v60/github"

	"ci-bot/internal/ci"
)

// Checks reads the statuses and check runs of these names on a commit. A
// listing that has not changed since last costs no quota.
func (c *Client) Checks(ctx context.Context, repository, sha string, last ci.Checks, names []string) (ci.Checks, error) {
	owner, name := split(repository)
	statuses, err1 := checkList(ctx, last.Statuses, names, func(ctx context.Context, page gh.ListOptions, found checkFound) (*gh.Response, error) {
		combined, response, err := c.api.Repositories.GetCombinedStatus(ctx, owner, name, sha, &page)
		for i := 0; err == nil && i < len(combined.Statuses); i++ {
			s := combined.Statuses[i]
			found(s.GetContext(), s.GetID(), s.GetState() != "pending", s.GetState())
		}
		return response, err
	})
	runs, err2 := checkList(ctx, last.Runs, names, func(ctx context.Context, page gh.ListOptions, found checkFound) (*gh.Response, error) {
		list, response, err := c.api.Checks.ListCheckRunsForRef(ctx, owner, name, sha, &gh.ListCheckRunsOptions{ListOptions: page})
		for i := 0; err == nil && i < len(list.CheckRuns); i++ {
			r := list.CheckRuns[i]
			found(r.GetName(), r.GetID(), r.GetStatus() == "completed", r.GetConclusion())
		}
		return response, err
	})
	return ci.Checks{Statuses: statuses, Runs: runs}, errors.Join(err1, err2)
}

type checkFound func(name string, id int64, ended bool, outcome string)

// checkList keeps the newest of each name. Only "success" passes, though GitHub
// itself lets a skipped or neutral check run do.
func checkList(ctx context.Context, last ci.CheckList, names []string, read func(context.Context, gh.ListOptions, checkFound) (*gh.Response, error)) (ci.CheckList, error) {
	list, newest := ci.CheckList{Names: names, Results: map[string]ci.CheckResult{}}, map[string]int64{}
	found := func(name string, id int64, ended bool, outcome string) {
		name = strings.ToLower(name)
		if id < newest[name] || !slices.ContainsFunc(names, func(wanted string) bool { return strings.EqualFold(wanted, name) }) {
			return
		}
		switch newest[name] = id; {
		case !ended:
			list.Results[name] = ci.CheckPending
		case outcome == "success":
			list.Results[name] = ci.CheckPassed
		default:
			list.Results[name] = ci.CheckFailed
		}
	}
	err := pages(func(page gh.ListOptions) (*gh.Response, bool, error) {
		asked := ctx
		if page.Page == 0 && slices.Equal(last.Names, names) {
			asked = ifChanged(ctx, last.ETag)
		}
		response, err := read(asked, page, found)
		if err == nil && page.Page == 0 && response.NextPage == 0 { // an ETag speaks for its own page alone
			list.ETag = response.Header.Get("ETag")
		}
		return response, false, err
	})
	if status(err) == http.StatusNotModified {
		return last, nil
	}
	return list, failure("list statuses and check runs", err)
}
