package github

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"regexp"
	"strconv"
	"strings"

	gh "github.com/google/go-github/v60/github"

	"ci-bot/internal/report"
)

// externalID holds what ci-bot must get back from a check run: to find it after a lost answer, and to route a press of
// Re-run, whose delivery names no pull request if that is from a fork.
func externalID(c report.CheckRun) string {
	return fmt.Sprintf("ci-bot:%d:%s:%s", c.Pull, c.Run, c.Digest)
}

var externalIDForm = regexp.MustCompile(`^ci-bot:(\d{1,9}):([^:]*):([^:]*)$`)

// parseExternalID reports false for an id that ci-bot did not write.
func parseExternalID(id string) (report.CheckRun, bool) {
	m := externalIDForm.FindStringSubmatch(id)
	if m == nil {
		return report.CheckRun{}, false
	}
	pull, _ := strconv.Atoi(m[1]) // at most nine digits
	return report.CheckRun{Pull: pull, Run: m[2], Digest: m[3]}, true
}

// AppID is the id of ci-bot's App, or 0 if it uses a token.
func (c *Client) AppID() int64 { return c.appID }

func (c *Client) isOwn(run *gh.CheckRun) bool { return c.appID != 0 && run.GetApp().GetID() == c.appID }

func stateOf(run *gh.CheckRun) report.CheckState {
	return report.CheckState(cmp.Or(run.GetConclusion(), run.GetStatus()))
}

// WriteCheckRun creates a check run or, if it has an ID, updates it, and returns it as GitHub then has it. Its
// annotations are added to any that it has. As with SetStatus, the failure is call.Awaited if GitHub does not know the commit.
func (c *Client) WriteCheckRun(ctx context.Context, repository, sha string, run report.CheckRunContent) (report.CheckRun, error) {
	owner, name := split(repository)
	change := gh.UpdateCheckRunOptions{Name: run.Name, ExternalID: new(externalID(run.CheckRun)), Status: new(string(run.State)),
		Output: &gh.CheckRunOutput{Title: &run.Title, Summary: &run.Summary}}
	if run.State.Completed() {
		change.Status, change.Conclusion = new("completed"), change.Status
	}
	if run.URL != "" {
		change.DetailsURL = &run.URL
	}
	for _, l := range run.Annotations {
		change.Output.Annotations = append(change.Output.Annotations, &gh.CheckRunAnnotation{Path: &l.Path, StartLine: &l.Line, EndLine: &l.Line,
			AnnotationLevel: new("failure"), Message: new(cmp.Or(l.Message, "The log names this line for an error."))})
	}
	if run.ID != 0 {
		updated, _, err := c.api.Checks.UpdateCheckRun(ctx, owner, name, run.ID, change)
		run.State = stateOf(updated)
		return run.CheckRun, failure("update the check run "+run.Name, err)
	}
	created, _, err := c.api.Checks.CreateCheckRun(ctx, owner, name, gh.CreateCheckRunOptions{HeadSHA: sha,
		Name: change.Name, ExternalID: change.ExternalID, Status: change.Status, Conclusion: change.Conclusion, DetailsURL: change.DetailsURL, Output: change.Output})
	run.ID = created.GetID()
	return run.CheckRun, commitFailure("create the check run "+run.Name, err)
}

// ListCheckRuns reads ci-bot's newest check run of each name on a commit, at no cost in quota if the listing still has
// this ETag. It asks for all runs, since GitHub describes its own choice of the latest as going by their completion.
func (c *Client) ListCheckRuns(ctx context.Context, repository, sha, etag string) (report.CheckRunListing, error) {
	owner, name := split(repository)
	listing, asked := report.CheckRunListing{Latest: map[string]report.CheckRun{}}, ifChanged(ctx, etag)
	if c.appID == 0 { // with a token, none is ci-bot's to change
		return listing, nil
	}
	err := pages(func(page gh.ListOptions) (*gh.Response, bool, error) {
		list, response, err := c.api.Checks.ListCheckRunsForRef(asked, owner, name, sha, &gh.ListCheckRunsOptions{AppID: &c.appID, Filter: new("all"), ListOptions: page})
		if listing.Requests++; err != nil {
			return response, false, err
		}
		if asked = ctx; page.Page == 0 && response.NextPage == 0 { // an ETag covers only its own page
			listing.ETag = response.Header.Get("ETag")
		}
		for _, listed := range list.CheckRuns {
			run, ours := parseExternalID(listed.GetExternalID())
			run.ID, run.Name, run.State = listed.GetID(), listed.GetName(), stateOf(listed)
			run.Title, run.Annotated = listed.GetOutput().GetTitle(), listed.GetOutput().GetAnnotationsCount() > 0
			if key := strings.ToLower(run.Name); ours && c.isOwn(listed) && run.ID > listing.Latest[key].ID {
				listing.Latest[key] = run
			}
		}
		return response, false, nil
	})
	switch {
	case status(err) == http.StatusNotModified:
		return report.CheckRunListing{ETag: etag, Unchanged: true}, nil
	case isUnknownCommit(err):
		return listing, nil
	}
	return listing, failure("list check runs", err)
}
