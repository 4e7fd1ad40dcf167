// Package jenkins is ci-bot's side of Jenkins's HTTP API, and the only importer
// of gojenkins.
//
// Of that library it uses the bare Requester alone. The helpers above it ignore
// contexts and status codes, start nothing while the job has any queued item,
// and poll for ever on a cancelled one.
//
// A call's error is a *ci.Failure that says whether it may have taken effect. No
// write is repeated, and only a download outlasts ci.CallTimeout. Addresses in
// Jenkins's answers may be out of reach behind a proxy, so only the names and
// numbers in them are used. A download alone follows redirects; the credentials
// go to no other host, and appear in no error.
package jenkins

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"strings"

	"github.com/bndr/gojenkins"
	json "github.com/go-json-experiment/json/v1"

	"ci-bot/internal/ci"
)

// maxAnswer bounds the memory that one answer can take.
const maxAnswer = 64 << 20

// Client talks to one Jenkins, as one user.
type Client struct {
	base      string
	auth      *gojenkins.BasicAuth
	transport http.RoundTripper
}

// Option changes how a client connects.
type Option func(*Client)

// Through sends the client's requests over this transport.
func Through(transport http.RoundTripper) Option { return func(c *Client) { c.transport = transport } }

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
		base:      strings.TrimRight(base.String(), "/"),
		auth:      &gojenkins.BasicAuth{Username: user, Password: token},
		transport: http.DefaultTransport,
	}
	for _, apply := range options {
		apply(c)
	}
	return c, nil
}

// Link gives the page of a job's build or, for number 0, of the job.
func (c *Client) Link(job string, number int) string {
	if number == 0 {
		return c.base + jobPath(job)
	}
	return c.base + buildPath(job, number)
}

type request struct {
	method string
	folder string // ends in "/"
	leaf   string
	query  map[string]string
	form   url.Values
}

type answer struct {
	status   int
	header   http.Header
	body     string
	location string // the header, made absolute
}

// send makes a request. Any status is an answer, and no redirect is followed.
// Some proxies answer 404 while Jenkins is down, so a 404 counts only if the
// queue, which every Jenkins has, is then found.
func (c *Client) send(ctx context.Context, r request) (answer, error) {
	a, err := c.exchange(ctx, r)
	if err != nil || a.status != http.StatusNotFound {
		return a, err
	}
	if r.folder == "/queue/" && r.method == http.MethodGet {
		return a, errNoJenkins
	}
	return a, c.isThere(ctx)
}

var errNoJenkins = &ci.Failure{Cause: ci.NotDone, Reason: "There is no Jenkins at ci-bot's Jenkins URL (404)"}

func (c *Client) isThere(ctx context.Context) error {
	queue, err := c.exchange(ctx, request{method: http.MethodGet, folder: "/queue/", leaf: "api/json", query: map[string]string{"tree": "items[id]{0,1}"}})
	if err != nil || queue.status != http.StatusOK {
		return errNoJenkins
	}
	return nil
}

func (c *Client) exchange(ctx context.Context, r request) (answer, error) {
	ctx, cancel := context.WithTimeout(ctx, ci.CallTimeout)
	defer cancel()
	requester := gojenkins.Requester{Base: c.base, BasicAuth: c.auth, Client: &http.Client{
		Transport:     bound{ctx, c.transport},
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}
	call := gojenkins.NewAPIRequest(r.method, r.folder, nil)
	call.Suffix = r.leaf // the library would put a slash after the endpoint
	if r.form != nil {
		call.Payload = strings.NewReader(r.form.Encode())
		call.SetHeader("Content-Type", "application/x-www-form-urlencoded")
	}
	var body string
	response, err := requester.Do(ctx, call, &body, r.query) //nolint:bodyclose // Do has read and closed it
	if err != nil {
		failure := &ci.Failure{Reason: "Jenkins does not answer", Err: err}
		if op, ok := errors.AsType[*net.OpError](err); ok && op.Op == "dial" {
			failure.Cause, failure.Reason = ci.NotDone, "Jenkins cannot be reached"
		} else if _, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
			failure.Cause, failure.Reason = ci.NotDone, "Jenkins's certificate is not trusted"
		}
		return answer{}, failure
	}
	a := answer{status: response.StatusCode, header: response.Header, body: body}
	if location, err := response.Location(); err == nil {
		a.location = location.String()
	}
	return a, nil
}

// bound gives the library's requests the context and the limit that they lack.
type bound struct {
	ctx  context.Context
	next http.RoundTripper
}

func (b bound) RoundTrip(r *http.Request) (*http.Response, error) {
	response, err := b.next.RoundTrip(r.WithContext(b.ctx))
	if err != nil {
		return nil, err
	}
	response.Header.Del("X-Error") // on seeing it, the library would drop the status
	response.Body = http.MaxBytesReader(nil, response.Body, maxAnswer)
	return response, nil
}

// get decodes the part of an object that tree names. what names it in errors.
func (c *Client) get(ctx context.Context, folder, tree, what string, into any) error {
	a, err := c.send(ctx, request{method: http.MethodGet, folder: folder, leaf: "api/json", query: map[string]string{"tree": tree}})
	if err != nil {
		return err
	}
	if a.status != http.StatusOK {
		return a.failure(what, "read")
	}
	if err := json.Unmarshal([]byte(a.body), into); err != nil {
		return &ci.Failure{Reason: "Jenkins's answer is not its JSON; is a proxy or a login page in the way?", Err: err}
	}
	return nil
}

// failure explains a status that the caller has no use for.
func (a answer) failure(what, verb string) error {
	failure := func(cause ci.Cause, format string, args ...any) error {
		return &ci.Failure{Cause: cause, Reason: fmt.Sprintf(format, args...)}
	}
	switch {
	case a.status == http.StatusUnauthorized:
		return failure(ci.Refused, "Jenkins refused ci-bot's user name or API token (401)")
	case a.status == http.StatusForbidden && strings.Contains(a.body, "No valid crumb"):
		return failure(ci.Refused, "Jenkins asks for a crumb: give ci-bot an API token, not a password")
	case a.status == http.StatusForbidden, a.status == http.StatusUnprocessableEntity:
		return failure(ci.Refused, "Forbidden: ci-bot's user has no permission to %s %s", verb, what)
	case a.status == http.StatusNotFound:
		return failure(ci.Missing, "Not found: %s is missing, or ci-bot's user may not read it", what)
	case a.status == http.StatusTooManyRequests:
		return failure(ci.NotDone, "Jenkins is limiting requests")
	case a.status/100 == 3:
		return failure(ci.Unknown, "Jenkins redirects (%d): check ci-bot's Jenkins URL and credentials", a.status)
	}
	return failure(ci.Unknown, "Jenkins answered %d %s", a.status, http.StatusText(a.status))
}
