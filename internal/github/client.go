// Package github is ci-bot's side of GitHub's REST API and webhook payloads,
// and the only importer of go-github.
//
// A call's error holds a *call.Failure that says whether it may have taken effect.
// No request outlasts call.Timeout, and no write that may have had an effect
// is repeated. While a rate limit lasts, calls fail at once and nothing is sent.
// Credentials go to the API's own host alone, and appear in no error.
package github

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"
	"time"

	gh "github.com/google/go-github/v60/github"
	"golang.org/x/oauth2"

	"ci-bot/internal/call"
)

// PublicAPI is the root of github.com's API.
const PublicAPI = "https://api.github.com"

// Client talks to GitHub as one account, or as an App and its installations.
type Client struct {
	api           *gh.Client
	limiter       *limiter       // set if the client uses a token
	installations *installations // set if the client is an App
	resolve       Resolver       // nil unless ResolveWith was called
	appID         int64
	login         atomic.Pointer[string]
}

// Options says how to reach GitHub.
type Options struct {
	URL       string // the API's root, used as given
	Token     string
	App       *App              // in place of Token
	Transport http.RoundTripper // nil for Go's own
	Pauses    Pauses            // nil to keep rate limits to this client
}

// New returns a client, without asking GitHub anything.
func New(o Options) (*Client, error) {
	base, err := url.Parse(strings.TrimRight(o.URL, "/") + "/")
	if err != nil || base.Host == "" || base.Scheme != "http" && base.Scheme != "https" || base.User != nil {
		return nil, errors.New("the GitHub URL must be the API's root, such as https://github.example.org/api/v3, with no user or password")
	}
	transport := cmp.Or(o.Transport, http.DefaultTransport)
	if o.Pauses == nil {
		o.Pauses = &localPauses{until: map[string]time.Time{}}
	}
	c := &Client{}
	if o.App != nil {
		c.appID = o.App.id
		c.installations = newInstallations(o.App, base, transport, o.Pauses)
		c.api = newAPI(base, c.installations)
	} else {
		c.limiter = newLimiter(transport, o.Pauses, "")
		c.api = newAPI(base, &oauth2.Transport{Source: oauth2.StaticTokenSource(&oauth2.Token{AccessToken: o.Token}), Base: c.limiter})
	}
	return c, nil
}

func newAPI(base *url.URL, transport http.RoundTripper) *gh.Client {
	api := gh.NewClient(&http.Client{
		Timeout: call.Timeout,
		// The wrapping hides oauth2's CancelRequest, which does nothing but log that it is deprecated.
		Transport: struct{ http.RoundTripper }{transport},
		// Follow only redirects that keep the host and the method. Otherwise the token would be sent to any
		// host, and a write would turn into a read that seems to succeed.
		CheckRedirect: func(next *http.Request, via []*http.Request) error {
			if next.URL.Host != base.Host || next.URL.Scheme != base.Scheme || next.Method != via[0].Method || len(via) > 3 {
				return http.ErrUseLastResponse
			}
			return nil
		},
	})
	api.BaseURL, api.UserAgent = base, "ci-bot"
	return api
}

// KnownLogin is ci-bot's own account, if GitHub has told yet.
func (c *Client) KnownLogin() string {
	if login := c.login.Load(); login != nil {
		return *login
	}
	return ""
}

// Login returns ci-bot's own account: the token's, or the App's.
func (c *Client) Login(ctx context.Context) (string, error) {
	if login := c.KnownLogin(); login != "" {
		return login, nil
	}
	login, err := c.readLogin(ctx)
	if err != nil {
		return "", failure("read ci-bot's own account", err)
	}
	if login == "" {
		return "", &call.Failure{Reason: "GitHub's answer names no account"}
	}
	c.login.Store(&login)
	return login, nil
}

func (c *Client) readLogin(ctx context.Context) (string, error) {
	if c.installations != nil {
		return c.installations.login(ctx)
	}
	user, _, err := c.api.Users.Get(ctx, "")
	return user.GetLogin(), err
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

// failure converts an error from go-github to a *call.Failure. A 401 or a 403 is Denied, which callers retry,
// since an admin can fix the credentials.
func failure(doing string, err error) error {
	if err == nil {
		return nil
	}
	if limit, ok := errors.AsType[*call.Failure](err); ok {
		return limit
	}
	f := &call.Failure{Reason: fmt.Sprintf("GitHub failed to %s", doing), Err: err}
	op, isNetwork := errors.AsType[*net.OpError](err)
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	switch code := status(err); {
	case code == http.StatusNotFound || code == http.StatusGone:
		f.Cause = call.Missing
	case code == http.StatusUnprocessableEntity:
		f.Cause = call.Refused
	case code == http.StatusUnauthorized || code == http.StatusForbidden:
		f.Cause, f.Reason = call.Denied, fmt.Sprintf("GitHub does not let ci-bot %s (%d)", doing, code)
	case code/100 == 4, isNetwork && op.Op == "dial", untrusted:
		f.Cause = call.NotDone
	}
	return f
}
