package jenkins

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/bndr/gojenkins"

	"ci-bot/internal/call"
	"ci-bot/internal/throttle"
)

const (
	// lockTimeout is how long a request that waits for the queue's lock is kept
	// open. Jenkins acts on it even after we hang up, so hanging up gains nothing.
	lockTimeout = 10 * time.Minute
	// triggerTurnTimeout bounds a trigger's wait for its turn. A replica that was
	// frozen meanwhile then sends nothing that another has since asked for.
	triggerTurnTimeout = time.Minute

	// Answers over smallAnswer are read and decoded one at a time, and those over their
	// limit not at all. That bounds the memory of any number of requests.
	smallAnswer = 1 << 20
	maxJob      = 4 << 20 // for a job's description, which is kept while its builds are asked for
	maxAnswer   = 32 << 20
)

type request struct {
	method string
	folder string // ends in "/"
	leaf   string
	query  map[string]string
	form   url.Values
	lane   throttle.Lane
	// decode, if set, is given the whole body of a 200.
	decode func(body []byte) error
	limit  int64 // of that body
}

type answer struct {
	status   int
	header   http.Header
	body     string // its first smallAnswer bytes, unless it was decoded
	location string // the header, made absolute
	took     time.Duration
}

// send makes a request. Any status is an answer, and no redirect is followed.
// Some proxies answer 404 while Jenkins is down, so a 404 counts only if
// Jenkins's top level is then found.
func (c *Client) send(ctx context.Context, r request) (answer, error) {
	a, err := c.exchange(ctx, r)
	if err != nil || a.status != http.StatusNotFound {
		return a, err
	}
	if r.folder == "/queue/" && r.method == http.MethodGet {
		return a, errNoJenkins
	}
	return a, c.checkRoot(ctx)
}

var errNoJenkins = &call.Failure{Cause: call.NotDone, Reason: "There is no Jenkins at ci-bot's Jenkins URL (404)"}

// checkRoot returns errNoJenkins unless Jenkins's top level answers.
func (c *Client) checkRoot(ctx context.Context) error {
	root, err := c.exchange(ctx, request{method: http.MethodGet, folder: "/", leaf: "api/json", query: map[string]string{"tree": "mode"}})
	if err != nil || root.status != http.StatusOK {
		return errNoJenkins
	}
	return nil
}

// waitForTurn waits until the throttle lets a request be sent. The caller must call done when the request has
// ended.
func (c *Client) waitForTurn(ctx context.Context, lane throttle.Lane) (done func(), err error) {
	began := time.Now()
	if done, err = c.throttle.Wait(ctx, lane); err == nil && lane == throttle.Trigger && time.Since(began) > triggerTurnTimeout {
		done()
		err = context.DeadlineExceeded
	}
	if err != nil {
		return nil, &call.Failure{Cause: call.NotDone, Reason: "Jenkins is busy with earlier requests", Err: err}
	}
	return done, nil
}

func (c *Client) exchange(ctx context.Context, r request) (answer, error) {
	done, err := c.waitForTurn(ctx, r.lane)
	if err != nil {
		return answer{}, err
	}
	defer done()
	timeout, cause := c.timeout, error(errTimeout)
	if r.lane != throttle.Quick {
		timeout, cause = lockTimeout, nil
	}
	ctx, cancel := context.WithTimeoutCause(ctx, timeout, cause)
	defer cancel()

	began := time.Now()
	response, err := c.do(ctx, r)
	if err != nil {
		return answer{}, noAnswer(err, time.Since(began))
	}
	defer response.Body.Close()
	a := answer{status: response.StatusCode, header: response.Header, took: time.Since(began)}
	if location, err := response.Location(); err == nil {
		a.location = location.String()
	}
	start, err := io.ReadAll(io.LimitReader(response.Body, smallAnswer))
	switch {
	case err != nil:
		return answer{}, noAnswer(err, time.Since(began))
	case r.decode == nil || a.status != http.StatusOK:
		a.body = string(start)
		return a, nil
	case len(start) < smallAnswer:
		return a, r.decode(start)
	}
	return a, c.decodeLarge(ctx, start, response, r)
}

// decodeLarge reads the rest of an answer that begins with start.
func (c *Client) decodeLarge(ctx context.Context, start []byte, response *http.Response, r request) error {
	errTooLarge := &call.Failure{Cause: call.Refused, Reason: fmt.Sprintf("Jenkins's answer is over ci-bot's limit of %d MiB", r.limit>>20)}
	if response.ContentLength > r.limit {
		return errTooLarge
	}
	select {
	case c.largeAnswer <- struct{}{}:
		defer func() { <-c.largeAnswer }()
	case <-ctx.Done():
		return noAnswer(ctx.Err(), 0)
	}
	body, err := io.ReadAll(io.LimitReader(io.MultiReader(bytes.NewReader(start), response.Body), r.limit+1))
	switch {
	case err != nil:
		return noAnswer(err, 0)
	case int64(len(body)) > r.limit:
		return errTooLarge
	}
	return r.decode(body)
}

// do has gojenkins make the request, and returns the response with its body unread.
func (c *Client) do(ctx context.Context, r request) (*http.Response, error) {
	capture := &capturingTransport{ctx: ctx, next: c.transport}
	requester := gojenkins.Requester{Base: c.base, BasicAuth: c.auth, Client: &http.Client{Transport: capture}}
	call := gojenkins.NewAPIRequest(r.method, r.folder, nil)
	call.Suffix = r.leaf // the library would put a slash after the endpoint
	if r.form != nil {
		call.Payload = strings.NewReader(r.form.Encode())
		call.SetHeader("Content-Type", "application/x-www-form-urlencoded")
	}
	if _, err := requester.Do(ctx, call, new(string), r.query); err != nil {
		return nil, err
	}
	return capture.response, nil
}

// capturingTransport adds the context that gojenkins leaves off its request, and keeps the real response for
// the caller while gojenkins gets an empty one. The library would follow a redirect, read a body of any size,
// and drop the status on seeing X-Error.
type capturingTransport struct {
	ctx      context.Context
	next     http.RoundTripper
	response *http.Response
}

func (t *capturingTransport) RoundTrip(r *http.Request) (_ *http.Response, err error) {
	if t.response, err = t.next.RoundTrip(r.WithContext(t.ctx)); err != nil {
		return nil, err
	}
	return &http.Response{StatusCode: http.StatusOK, Body: http.NoBody}, nil
}

// get reads the fields that tree selects from an object's JSON API. what names the object in errors.
func (c *Client) get(ctx context.Context, folder, tree, what string, into any) error {
	return c.getAtMost(ctx, maxAnswer, folder, tree, what, into)
}

func (c *Client) getAtMost(ctx context.Context, limit int64, folder, tree, what string, into any) error {
	return c.getJSON(ctx, request{folder: folder, leaf: "api/json", query: map[string]string{"tree": tree}, limit: limit}, what, into)
}

func (c *Client) getJSON(ctx context.Context, r request, what string, into any) error {
	r.decode = func(body []byte) error {
		err := json.Unmarshal(body, into)
		switch {
		case err == nil:
			return nil
		case bytes.HasPrefix(bytes.TrimSpace(body), []byte("<")):
			return errLoginPage
		}
		return &call.Failure{Reason: "Jenkins's answer is not its JSON; is a proxy in the way?", Err: err}
	}
	return c.read(ctx, r, what)
}

// read makes a GET request, and takes any answer but a 200 as an error.
func (c *Client) read(ctx context.Context, r request, what string) error {
	r.method = http.MethodGet
	a, err := c.send(ctx, r)
	if err != nil || a.status == http.StatusOK {
		return err
	}
	return a.failure(what, "read")
}
