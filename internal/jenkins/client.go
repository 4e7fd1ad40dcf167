// Package jenkins is ci-bot's side of Jenkins's HTTP API, and the only importer
// of gojenkins.
//
// It uses only that library's bare Requester. The library's other helpers ignore contexts and status codes,
// start nothing while the job has any queued item, and poll for ever on a cancelled one.
//
// A call's error is a *call.Failure that says whether it may have taken effect. No
// write is repeated. Addresses in Jenkins's answers may be out of reach behind a
// proxy, so only the names and numbers in them are used. A download alone follows
// redirects; the credentials go to no other host, and appear in no error.
package jenkins

import (
	"cmp"
	"errors"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/bndr/gojenkins"

	"ci-bot/internal/throttle"
)

// Defaults of the options.
const (
	DefaultTimeout     = time.Minute
	DefaultConcurrency = 32
)

// Client talks to one Jenkins, as one user.
type Client struct {
	base      string
	public    string // the root for links
	auth      *gojenkins.BasicAuth
	transport http.RoundTripper
	timeout   time.Duration
	throttle  *throttle.Throttle

	largeAnswer chan struct{} // a lock, held while a large answer is read and decoded
	listings    sharedListing
}

// Option changes how a client connects.
type Option func(*Client)

// Through sends the client's requests over this transport.
func Through(transport http.RoundTripper) Option { return func(c *Client) { c.transport = transport } }

// Timeout sets how long a read may take, once it has its turn.
func Timeout(limit time.Duration) Option { return func(c *Client) { c.timeout = limit } }

// InFlight sets how many requests may be in flight at once.
func InFlight(limit int) Option { return func(c *Client) { c.throttle = throttle.New(limit) } }

// PublicURL sets the root at which people reach Jenkins, with no slash at the end.
// If it is empty, links begin with the client's own address.
func PublicURL(root string) Option { return func(c *Client) { c.public = root } }

// New returns a client. With an API token, Jenkins asks for no crumb.
func New(address, user, token string, options ...Option) (*Client, error) {
	base, err := url.Parse(address)
	if err != nil || base.Host == "" || base.Scheme != "http" && base.Scheme != "https" || base.RawQuery+base.Fragment != "" {
		return nil, errors.New("the Jenkins URL must be its root, such as https://ci.example.org/jenkins")
	}
	if base.User != nil {
		return nil, errors.New("the Jenkins URL must hold no user or password: links to builds are made from it")
	}
	c := &Client{
		base:        strings.TrimRight(base.String(), "/"),
		auth:        &gojenkins.BasicAuth{Username: user, Password: token},
		transport:   http.DefaultTransport,
		timeout:     DefaultTimeout,
		throttle:    throttle.New(DefaultConcurrency),
		largeAnswer: make(chan struct{}, 1),
	}
	for _, apply := range options {
		apply(c)
	}
	return c, nil
}

// Link gives the page of a job's build or, for number 0, of the job.
func (c *Client) Link(job string, number int) string {
	root := cmp.Or(c.public, c.base)
	if number == 0 {
		return root + jobPath(job)
	}
	return root + buildPath(job, number)
}
