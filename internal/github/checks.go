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
	statuses, statusesErr := checkList(ctx, last.Statuses, names, c.statusChecks(repository, sha))
	runs, runsErr := checkList(ctx, last.Runs, names, c.checkRuns(repository, sha))
	// Some credentials may never read check runs, and statuses can be all that the gate needs.
	// A name that is known to have a check run on this commit cannot do without them.
	hasRun := func(name string) bool { return last.Runs.Results[strings.ToLower(name)] != 0 }
	if status(runsErr) == http.StatusForbidden && !slices.ContainsFunc(names, hasRun) {
		runs, runsErr = ci.CheckList{Denied: true}, nil
	}
	return ci.Checks{Statuses: statuses, Runs: runs}, errors.Join(statusesErr, runsErr)
}

// checkReport is one status or check run, as GitHub lists it.
type checkReport struct {
	name    string
	ended   bool
	outcome string
}

// result counts only "success" as a pass, although GitHub also accepts a skipped or neutral check run.
func (r checkReport) result() ci.CheckResult {
	switch {
	case !r.ended:
		return ci.CheckPending
	case r.outcome == "success":
		return ci.CheckPassed
	}
	return ci.CheckFailed
}

// checkPage reads one page of a listing.
type checkPage func(context.Context, gh.ListOptions) ([]checkReport, *gh.Response, error)

func (c *Client) statusChecks(repository, sha string) checkPage {
	owner, name := split(repository)
	return func(ctx context.Context, page gh.ListOptions) (found []checkReport, _ *gh.Response, _ error) {
		combined, response, err := c.api.Repositories.GetCombinedStatus(ctx, owner, name, sha, &page)
		if err != nil {
			return nil, response, err
		}
		for _, s := range combined.Statuses {
			found = append(found, checkReport{s.GetContext(), s.GetState() != "pending", s.GetState()})
		}
		return found, response, nil
	}
}

func (c *Client) checkRuns(repository, sha string) checkPage {
	owner, name := split(repository)
	return func(ctx context.Context, page gh.ListOptions) (found []checkReport, _ *gh.Response, _ error) {
		list, response, err := c.api.Checks.ListCheckRunsForRef(ctx, owner, name, sha, &gh.ListCheckRunsOptions{ListOptions: page})
		if err != nil {
			return nil, response, err
		}
		for _, r := range list.CheckRuns {
			// The gate waits for other systems, and one of those may share ci-bot's App.
			if _, ours := parseExternalID(r.GetExternalID()); !ours || !c.isOwn(r) {
				found = append(found, checkReport{r.GetName(), r.GetStatus() == "completed", r.GetConclusion()})
			}
		}
		return found, response, nil
	}
}

// checkList gives each name the worst result among its checks. GitHub leaves out the attempts that a re-run
// replaced, so those that it lists under one name are different checks: of two workflows, or two legs of a matrix.
func checkList(ctx context.Context, last ci.CheckList, names []string, read checkPage) (ci.CheckList, error) {
	list := ci.CheckList{Names: names, Results: map[string]ci.CheckResult{}, AllSuites: true}
	err := pages(func(page gh.ListOptions) (*gh.Response, bool, error) {
		asked := ctx
		if page.Page == 0 && last.AllSuites && slices.Equal(last.Names, names) {
			asked = ifChanged(ctx, last.ETag)
		}
		found, response, err := read(asked, page)
		if err == nil && page.Page == 0 && response.NextPage == 0 { // an ETag covers only its own page
			list.ETag = response.Header.Get("ETag")
		}
		for _, r := range found {
			if name := strings.ToLower(r.name); slices.ContainsFunc(names, func(wanted string) bool { return strings.EqualFold(wanted, name) }) {
				list.Results[name] = max(list.Results[name], r.result())
			}
		}
		return response, false, err
	})
	if status(err) == http.StatusNotModified {
		return last, nil
	}
	return list, failure("list statuses and check runs", err)
}
