package github

import (
	"context"
	"net/url"

	"ci-bot/internal/authz"
	"ci-bot/internal/call"
	"ci-bot/internal/ci"
)

// Facts reads a subject as it is now.
func (c *Client) Facts(ctx context.Context, subject ci.Subject) (ci.Facts, error) {
	if subject.IsBranch() {
		return c.branchFacts(ctx, subject)
	}
	pr, err := c.pullRequest(ctx, subject)
	if err != nil {
		return ci.Facts{}, err
	}
	if pr.Head.SHA == "" {
		return ci.Facts{}, &call.Failure{Reason: "GitHub's answer names no head commit"}
	}
	return pr.facts(), nil
}

// Ask answers a question about someone's rights. GitHub's 404 is a plain no.
func (c *Client) Ask(ctx context.Context, repository string, q authz.Question) (authz.Answer, error) {
	rights, err := c.AskAgain(ctx, repository, q, Rights{})
	return rights.Answer, err
}

func (c *Client) membership(ctx context.Context, repository string, q authz.Question) (Rights, error) {
	organisation, slug := split(q.Team)
	membership, response, err := c.api.Teams.GetTeamMembershipBySlug(onBehalfOf(ctx, repository), organisation, slug, url.PathEscape(q.Login))
	// Someone who was invited and has not accepted is "pending".
	return Rights{Answer: authz.Answer{Member: membership.GetState() == "active"}, etag: etagOf(response)}, err
}

func (c *Client) permission(ctx context.Context, repository string, q authz.Question) (Rights, error) {
	// The library's type lacks role_name, and its permission counts triage as read and maintain as write.
	var level struct {
		Permission string `json:"permission"`
		RoleName   string `json:"role_name"`
		// A custom role has a name of its own, so only these tell which role it extends.
		User struct {
			ID          int64 `json:"id"`
			Permissions struct {
				Triage   bool `json:"triage"`
				Maintain bool `json:"maintain"`
			} `json:"permissions"`
		} `json:"user"`
	}
	response, err := c.readInto(ctx, "repos/"+repository+"/collaborators/"+url.PathEscape(q.Login)+"/permission", &level)
	switch may := level.User.Permissions; {
	case level.Permission == "read" && (level.RoleName == "triage" || may.Triage):
		level.Permission = "triage"
	case level.Permission == "write" && (level.RoleName == "maintain" || may.Maintain):
		level.Permission = "maintain"
	}
	return Rights{authz.Answer{Permission: level.Permission}, level.User.ID, etagOf(response)}, err
}
