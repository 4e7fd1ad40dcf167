package github

import (
	"context"
	"net/http"
	"net/url"
	"slices"
	"strings"

	gh "github.com/google/go-github/v60/github"

	"ci-bot/internal/authz"
	"ci-bot/internal/ci"
)

// Facts reads a subject as it is now.
func (c *Client) Facts(ctx context.Context, subject ci.Subject) (ci.Facts, error) {
	if subject.Branch != "" {
		return c.branchFacts(ctx, subject)
	}
	owner, name := split(subject.Repository)
	pr, _, err := c.api.PullRequests.Get(ctx, owner, name, subject.Number)
	if err != nil {
		return ci.Facts{}, failure("read the pull request", err)
	}
	if pr.GetHead().GetSHA() == "" {
		return ci.Facts{}, &ci.Failure{Reason: "GitHub's answer names no head commit"}
	}
	return facts(pr), nil
}

func facts(pr *gh.PullRequest) ci.Facts {
	head, base := pr.GetHead(), pr.GetBase()
	return ci.Facts{
		SHA: head.GetSHA(), Base: base.GetRef(), BaseSHA: base.GetSHA(), Author: pr.GetUser().GetLogin(),
		Title: pr.GetTitle(), Page: pr.GetHTMLURL(),
		// A deleted fork has no repository.
		Fork:  !strings.EqualFold(head.GetRepo().GetFullName(), base.GetRepo().GetFullName()) || head.GetRepo() == nil,
		Draft: pr.GetDraft(), Closed: pr.GetState() == "closed",
		Merged: pr.GetMerged() || pr.MergedAt != nil, MergedBy: pr.GetMergedBy().GetLogin(),
		MergedAt: pr.GetMergedAt().UTC(), Conflict: pr.Mergeable != nil && !*pr.Mergeable,
		CreatedAt: pr.GetCreatedAt().UTC(), UpdatedAt: pr.GetUpdatedAt().UTC(),
	}
}

// Ask answers a question about someone's rights. GitHub's 404 is a plain no.
func (c *Client) Ask(ctx context.Context, repository string, q authz.Question) (authz.Answer, error) {
	ask := c.permission
	if q.Team != "" {
		ask = c.membership
	}
	answer, err := ask(ctx, repository, q)
	if status(err) == http.StatusNotFound {
		return authz.Answer{Permission: "none"}, nil
	}
	return answer, failure("tell "+q.Login+"'s rights", err)
}

func (c *Client) membership(ctx context.Context, repository string, q authz.Question) (authz.Answer, error) {
	organisation, slug := split(q.Team)
	membership, _, err := c.api.Teams.GetTeamMembershipBySlug(onBehalfOf(ctx, repository), organisation, slug, url.PathEscape(q.Login))
	// Someone who was invited and has not accepted is "pending".
	return authz.Answer{Member: membership.GetState() == "active"}, err
}

func (c *Client) permission(ctx context.Context, repository string, q authz.Question) (authz.Answer, error) {
	// The library's type lacks role_name, which alone tells triage and maintain.
	var level struct {
		Permission string `json:"permission"`
		RoleName   string `json:"role_name"`
	}
	_, err := c.readInto(ctx, "repos/"+repository+"/collaborators/"+url.PathEscape(q.Login)+"/permission", &level)
	if slices.Contains([]string{"triage", "maintain"}, level.RoleName) {
		level.Permission = level.RoleName
	}
	return authz.Answer{Permission: level.Permission}, err
}
