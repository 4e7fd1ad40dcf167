package github

import (
	"context"
	"net/http"
	"net/url"
	"strings"

	gh "github.com/google/go-github/v60/github"
)

// Repository is what the credentials see of a repository.
type Repository struct {
	DefaultBranch     string
	Private, Archived bool
	// Only a classic token tells its scopes.
	Classic bool
	Scopes  []string
}

// Repository reads a repository.
func (c *Client) Repository(ctx context.Context, repository string) (Repository, error) {
	owner, name := split(repository)
	w, response, err := c.api.Repositories.Get(ctx, owner, name)
	if err != nil {
		return Repository{}, failure("read the repository", err)
	}
	scopes := response.Header.Values("X-OAuth-Scopes")
	return Repository{
		DefaultBranch: w.GetDefaultBranch(), Private: w.GetPrivate(), Archived: w.GetArchived(),
		Classic: len(scopes) > 0, Scopes: strings.Fields(strings.ReplaceAll(strings.Join(scopes, " "), ",", " ")),
	}, nil
}

// Unauthorised reports whether GitHub did not accept the credentials at all.
func Unauthorised(err error) bool { return status(err) == http.StatusUnauthorized }

// Withheld reports whether GitHub answered that there is no such thing, or that it is not to be seen.
func Withheld(err error) bool {
	return status(err) == http.StatusNotFound || status(err) == http.StatusForbidden
}

// TeamHasMembers reads a team, given as organisation/slug.
func (c *Client) TeamHasMembers(ctx context.Context, repository, team string) (bool, error) {
	organisation, slug := split(team)
	members, _, err := c.api.Teams.ListTeamMembersBySlug(onBehalfOf(ctx, repository), organisation, slug, &gh.TeamListTeamMembersOptions{ListOptions: gh.ListOptions{PerPage: 1}})
	return len(members) > 0, failure("list the team's members", err)
}

// Hook is a repository's webhook.
type Hook struct {
	// Host and Path leave out the user, password and query, which may be secret.
	Host, Path     string
	Events         []string
	Active, Signed bool
	LastCode       int    // the answer to the last delivery; 0 if there was none
	LastStatus     string // GitHub's word for how that went: "unused" without a delivery
}

// Hooks lists a repository's webhooks, which takes an admin's rights.
func (c *Client) Hooks(ctx context.Context, repository string) ([]Hook, error) {
	type wire struct {
		Active bool     `json:"active"`
		Events []string `json:"events"`
		Config struct {
			URL    string `json:"url"`
			Secret string `json:"secret"`
		} `json:"config"`
		Last struct {
			Code   int    `json:"code"`
			Status string `json:"status"`
		} `json:"last_response"`
	}
	all, err := readAll[wire](ctx, c, "repos/"+repository+"/hooks")
	var hooks []Hook
	for _, w := range all {
		if address, err := url.Parse(w.Config.URL); err == nil {
			hooks = append(hooks, Hook{address.Host, address.Path, w.Events, w.Active, w.Config.Secret != "", w.Last.Code, w.Last.Status})
		}
	}
	return hooks, failure("list webhooks", err)
}

// Posted is a status that somebody has set.
type Posted struct{ Name, Creator, Link string }

// RecentStatuses lists the statuses on the heads of the pull requests that changed last.
func (c *Client) RecentStatuses(ctx context.Context, repository string, pullRequests int) (posted []Posted, err error) {
	owner, name := split(repository)
	prs, _, err := c.api.PullRequests.List(ctx, owner, name,
		&gh.PullRequestListOptions{State: "all", Sort: "updated", Direction: "desc", ListOptions: gh.ListOptions{PerPage: pullRequests}})
	if err != nil {
		return nil, failure("list pull requests", err)
	}
	for _, pr := range prs {
		statuses, err := readAll[*gh.RepoStatus](ctx, c, "repos/"+repository+"/commits/"+pr.GetHead().GetSHA()+"/statuses")
		if err != nil {
			return nil, failure("list statuses", err)
		}
		for _, s := range statuses {
			posted = append(posted, Posted{s.GetContext(), s.GetCreator().GetLogin(), s.GetTargetURL()})
		}
	}
	return posted, nil
}
