package github

import (
	"context"
	"net/http"
	"strings"

	gh "github.com/google/go-github/v60/github"

	"ci-bot/internal/report"
)

// ListStatuses reads the latest status of each name on a commit, at no cost in quota if
// the listing still has this ETag. The combined status would be shorter, but it names
// no creators, and its ETag changes with every push to the repository.
func (c *Client) ListStatuses(ctx context.Context, repository, sha, etag string) (report.Listing, error) {
	owner, name := split(repository)
	listing, asked := report.Listing{Latest: map[string]report.Listed{}}, ifChanged(ctx, etag)
	err := pages(func(page gh.ListOptions) (*gh.Response, bool, error) {
		statuses, response, err := c.api.Repositories.ListStatuses(asked, owner, name, sha, &page)
		listing.Requests++
		if asked = ctx; err == nil && page.Page == 0 && response.NextPage == 0 { // an ETag covers only its own page
			listing.ETag = response.Header.Get("ETag")
		}
		for _, s := range statuses { // newest first
			key := strings.ToLower(s.GetContext())
			if _, seen := listing.Latest[key]; !seen {
				listing.Latest[key] = report.Listed{Creator: s.GetCreator().GetLogin(),
					Status: report.Status{Name: s.GetContext(), State: report.State(s.GetState()), Description: s.GetDescription(), URL: s.GetTargetURL()}}
			}
		}
		return response, false, err
	})
	if status(err) == http.StatusNotModified {
		return report.Listing{ETag: etag, Unchanged: true}, nil
	}
	return listing, failure("list statuses", err)
}
