// Package github is ci-bot's side of GitHub's REST API and webhook payloads,
// and the only importer of go-github.
//
// Every error is a *ci.Failure that says whether the call may have taken effect.
// While a rate limit lasts, calls fail at once and no request is sent.
package github

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"

	gh "github.com/google/go-github/v60/github"
	"golang.org/x/oauth2"

	"ci-bot/internal/ci"
)

// PublicAPI is the root of github.com's API.
const PublicAPI = "https://api.github.com"

const perPage = 100

// Client talks to GitHub as one account.
type Client struct {
	api     *gh.Client
	limiter *limiter
	login   atomic.Pointer[string]
}

// New returns a client for the API at address, which is used as given.
func New(address, token string, pauses Pauses) (*Client, error) {
	base, err := url.Parse(strings.TrimRight(address, "/") + "/")
	if err != nil || base.Host == "" || base.Scheme != "http" && base.Scheme != "https" || base.User != nil {
		return nil, errors.New("the GitHub URL must be the API's root, such as https://github.example.org/api/v3, with no user or password")
	}
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.MaxIdleConnsPerHost = maxAtOnce
	c := &Client{limiter: newLimiter(transport, pauses)}
	c.api = gh.NewClient(&http.Client{
		Timeout:   ci.CallTimeout,
		Transport: &oauth2.Transport{Source: oauth2.StaticTokenSource(&oauth2.Token{AccessToken: token}), Base: c.limiter},
		// The token would go along to any host, and a write would turn into a
		// read that seems to succeed.
		CheckRedirect: func(next *http.Request, via []*http.Request) error {
			if next.URL.Host != base.Host || next.URL.Scheme != base.Scheme || next.Method != via[0].Method || len(via) > 3 {
				return http.ErrUseLastResponse
			}
			return nil
		},
	})
	c.api.BaseURL, c.api.UserAgent = base, "ci-bot"
	return c, nil
}

// KnownLogin is the token's account, if GitHub has told yet.
func (c *Client) KnownLogin() string {
	if login := c.login.Load(); login != nil {
		return *login
	}
	return ""
}

// Login returns the token's account.
func (c *Client) Login(ctx context.Context) (string, error) {
	if login := c.KnownLogin(); login != "" {
		return login, nil
	}
	user, _, err := c.api.Users.Get(ctx, "")
	if err != nil {
		return "", failure("read ci-bot's own account", err)
	}
	if user.GetLogin() == "" {
		return "", &ci.Failure{Reason: "GitHub's answer names no account"}
	}
	c.login.Store(user.Login)
	return user.GetLogin(), nil
}

func split(repository string) (owner, name string) {
	owner, name, _ = strings.Cut(repository, "/")
	return owner, name
}

func status(err error) int {
	if refusal, ok := errors.AsType[*gh.ErrorResponse](err); ok {
		return refusal.Response.StatusCode
	}
	return 0
}

// failure sorts an error of the library. What the token may not do (401, 403)
// is not for good: an admin can mend it, and nothing is given up meanwhile.
func failure(doing string, err error) error {
	if err == nil {
		return nil
	}
	if limit, ok := errors.AsType[*ci.Failure](err); ok {
		return limit
	}
	f := &ci.Failure{Reason: fmt.Sprintf("GitHub failed to %s", doing), Err: err}
	op, isNetwork := errors.AsType[*net.OpError](err)
	switch code := status(err); {
	case code == http.StatusNotFound || code == http.StatusGone:
		f.Cause = ci.Missing
	case code == http.StatusUnprocessableEntity:
		f.Cause = ci.Refused
	case code/100 == 4, isNetwork && op.Op == "dial":
		f.Cause = ci.NotDone
	}
	return f
}

// pages calls read for each page until it reports that it has enough.
func pages(read func(gh.ListOptions) (response *gh.Response, enough bool, err error)) error {
	for options := (gh.ListOptions{PerPage: perPage}); ; {
		response, enough, err := read(options)
		if err != nil || enough || response.NextPage == 0 {
			return err
		}
		options.Page = response.NextPage
	}
}
