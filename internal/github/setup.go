package github

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	gh "github.com/google/go-github/v60/github"
)

// Repository is what the credentials see of a repository.
type Repository struct {
	DefaultBranch     string
	Private, Archived bool
	// MergeMethods says whether each is allowed. It is empty unless the credentials may write the contents.
	MergeMethods map[string]bool
	// Only a classic token tells its scopes.
	Classic bool
	Scopes  []string
}

// Repository reads a repository.
func (c *Client) Repository(ctx context.Context, repository string) (Repository, error) {
	// The library's type cannot decode a multi-select custom property.
	var w struct {
		DefaultBranch string `json:"default_branch"`
		Private       bool   `json:"private"`
		Archived      bool   `json:"archived"`
		Merge         *bool  `json:"allow_merge_commit"`
		Squash        *bool  `json:"allow_squash_merge"`
		Rebase        *bool  `json:"allow_rebase_merge"`
	}
	response, err := c.readInto(ctx, "repos/"+repository, &w)
	if err != nil {
		return Repository{}, failure("read the repository", err)
	}
	scopes := response.Header.Values("X-OAuth-Scopes")
	r := Repository{
		DefaultBranch: w.DefaultBranch, Private: w.Private, Archived: w.Archived, MergeMethods: map[string]bool{},
		Classic: len(scopes) > 0, Scopes: strings.Fields(strings.ReplaceAll(strings.Join(scopes, " "), ",", " ")),
	}
	for method, allowed := range map[string]*bool{"merge": w.Merge, "squash": w.Squash, "rebase": w.Rebase} {
		if allowed != nil {
			r.MergeMethods[method] = *allowed
		}
	}
	return r, nil
}

// Installation is what an App has on a repository. That can be less than the App
// asks for, until an owner accepts a change.
type Installation struct {
	AppID       int64             `json:"app_id"`
	Permissions map[string]string `json:"permissions"` // "read" or "write", by the API's name
	Events      []string          `json:"events"`
}

// Installation reads the App's installation on a repository.
func (c *Client) Installation(ctx context.Context, repository string) (in Installation, err error) {
	if c.installations == nil {
		return in, errors.New("only an App's own id and key can read its installation")
	}
	request, err := c.installations.app.NewRequest(http.MethodGet, "repos/"+repository+"/installation", nil)
	if err == nil {
		_, err = c.installations.app.Do(ctx, request, &in)
	}
	return in, failure("read the App's installation", err)
}

// TryCheckRuns reads a branch's check runs, only to learn whether that is allowed.
func (c *Client) TryCheckRuns(ctx context.Context, repository, branch string) error {
	_, err := c.readInto(ctx, "repos/"+repository+"/commits/"+url.PathEscape(branch)+"/check-runs?per_page=1", &struct{}{})
	return failure("list check runs", err)
}

// Unauthorised reports whether GitHub did not accept the credentials at all.
func Unauthorised(err error) bool { return status(err) == http.StatusUnauthorized }

// Withheld reports whether GitHub answered 404 or 403: the thing does not exist, or the credentials may not
// see it.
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
	var prs []pullRequest
	if _, err := c.readInto(ctx, fmt.Sprintf("repos/%s/pulls?state=all&sort=updated&direction=desc&per_page=%d", repository, pullRequests), &prs); err != nil {
		return nil, failure("list pull requests", err)
	}
	for _, pr := range prs {
		statuses, err := readAll[*gh.RepoStatus](ctx, c, "repos/"+repository+"/commits/"+pr.Head.SHA+"/statuses")
		if err != nil {
			return nil, failure("list statuses", err)
		}
		for _, s := range statuses {
			posted = append(posted, Posted{s.GetContext(), s.GetCreator().GetLogin(), s.GetTargetURL()})
		}
	}
	return posted, nil
}
