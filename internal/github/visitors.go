package github

import (
	"context"
	"net/http"
	"net/url"
	"strings"

	gh "github.com/google/go-github/v60/github"

	"ci-bot/internal/authz"
	"ci-bot/internal/call"
)

// WebRoot returns where people sign in to the GitHub whose API has this root. Enterprise Server has its API below
// /api/v3, while github.com and Enterprise Cloud's ghe.com have it on a host of its own.
func WebRoot(apiRoot string) string {
	root := strings.TrimRight(apiRoot, "/")
	if web, isServer := strings.CutSuffix(root, "/api/v3"); isServer {
		return web
	}
	if address, err := url.Parse(root); err == nil && address.Path == "" {
		return strings.Replace(strings.ToLower(root), "://api.", "://", 1)
	}
	return root
}

// User returns the account whose token the client has.
func (c *Client) User(ctx context.Context) (id int64, login string, err error) {
	user, _, err := c.api.Users.Get(ctx, "")
	if err == nil && (user.GetID() == 0 || user.GetLogin() == "") {
		return 0, "", &call.Failure{Reason: "GitHub's answer names no account"}
	}
	return user.GetID(), user.GetLogin(), failure("tell who signed in", err)
}

// Visibility is a result of Client.Visibility. If it is passed to the next call, an unchanged answer costs no quota.
type Visibility struct {
	RepositoryID int64
	Public       bool // an internal repository is not
	etag         string
}

// Visibility asks whether a repository is public.
func (c *Client) Visibility(ctx context.Context, repository string, last Visibility) (Visibility, error) {
	var found struct {
		ID         int64  `json:"id"`
		Private    *bool  `json:"private"`
		Visibility string `json:"visibility"`
	}
	response, err := c.readInto(ifChanged(ctx, last.etag), "repos/"+repository, &found)
	switch {
	case status(err) == http.StatusNotModified:
		return last, nil
	case err != nil:
		return Visibility{}, failure("read the repository", err)
	case found.ID == 0 || found.Private == nil:
		return Visibility{}, &call.Failure{Reason: "GitHub's answer names no repository"}
	}
	return Visibility{found.ID, !*found.Private && (found.Visibility == "" || found.Visibility == "public"), etagOf(response)}, nil
}

// Rights is a result of AskAgain. If it is passed to the next call, an unchanged answer costs no quota.
type Rights struct {
	authz.Answer
	UserID int64 // of the account that has the login now, if GitHub told
	etag   string
}

// AskAgain is Ask for a question that is asked every few minutes.
func (c *Client) AskAgain(ctx context.Context, repository string, q authz.Question, last Rights) (Rights, error) {
	ask := c.permission
	if q.Team != "" {
		ask = c.membership
	}
	rights, err := ask(ifChanged(ctx, last.etag), repository, q)
	switch status(err) {
	case http.StatusNotModified:
		return last, nil
	case http.StatusNotFound:
		return Rights{Answer: authz.Answer{Permission: "none"}}, nil
	}
	return rights, failure("tell "+q.Login+"'s rights", err)
}

func etagOf(response *gh.Response) string {
	if response == nil || response.Response == nil {
		return ""
	}
	return response.Header.Get("ETag")
}
