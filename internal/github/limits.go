package github

import (
	"bytes"
	"context"
	"io"
	"net/http"
	"strconv"
	"sync"
	"time"

	"ci-bot/internal/ci"
)

const (
	maxAtOnce = 30 // GitHub allows an account 100, and replicas share it
	maxAnswer = 32 << 20
)

// limiter keeps one account's requests within GitHub's limits. It sits below go-github, which
// takes a 429 for a plain error and keeps a limit to one client.
type limiter struct {
	next    http.RoundTripper
	pauses  Pauses
	account string
	slots   chan struct{}

	mu          sync.Mutex
	scarceUntil time.Time
	refusals    int // limits in a row that named no end
}

func newLimiter(next http.RoundTripper, pauses Pauses, account string) *limiter {
	return &limiter{next: next, pauses: pauses, account: account, slots: make(chan struct{}, maxAtOnce)}
}

// limiterOf returns nil until an App has found the repository's installation.
func (c *Client) limiterOf(repository string) *limiter {
	if c.installations == nil {
		return c.limiter
	}
	if in := c.installations.known(repository); in != nil {
		return in.limiter
	}
	return nil
}

// Account names whose rate limits the next request about a repository falls
// under: its installation's, the App's until that is found, or "" for the token's.
func (c *Client) Account(repository string) string {
	if l := c.limiterOf(repository); l != nil {
		return l.account
	}
	return appAccount
}

// ScarceUntil is in the future while under a tenth of the hour's quota is left
// for a repository: it says when the quota is renewed.
func (c *Client) ScarceUntil(repository string) time.Time {
	l := c.limiterOf(repository)
	if l == nil {
		return time.Time{}
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.scarceUntil
}

func limited(until time.Time) error {
	return &ci.Failure{Cause: ci.NotDone, Reason: "GitHub's rate limit is being waited out", NotBefore: until}
}

func (l *limiter) RoundTrip(r *http.Request) (*http.Response, error) {
	ctx := r.Context()
	select {
	case l.slots <- struct{}{}:
		defer func() { <-l.slots }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	if until, err := l.pauses.PausedUntil(ctx, l.account); err != nil {
		return nil, &ci.Failure{Cause: ci.NotDone, Reason: "The database does not answer", Err: err}
	} else if time.Now().Before(until) {
		return nil, limited(until)
	}
	if etag, _ := ctx.Value(etagKey{}).(string); etag != "" {
		r = r.Clone(ctx)
		r.Header.Set("If-None-Match", etag)
	}

	response, err := l.next.RoundTrip(r)
	if err != nil {
		return nil, err
	}
	body, err := io.ReadAll(http.MaxBytesReader(nil, response.Body, maxAnswer))
	_ = response.Body.Close() // it is read, or has failed already
	if err != nil {
		return nil, err
	}
	response.Body = io.NopCloser(bytes.NewReader(body))

	until, refused := l.weigh(response, body)
	if !until.IsZero() {
		// Should this fail, the next request is refused and tells us again.
		_ = l.pauses.Pause(context.WithoutCancel(ctx), l.account, until)
	}
	if refused {
		return nil, limited(until)
	}
	// Without this, the library would keep a limit of its own.
	response.Header.Del("X-RateLimit-Reset")
	return response, nil
}

// weigh reads from an answer how long to send nothing, and whether it is a limit's refusal.
func (l *limiter) weigh(response *http.Response, body []byte) (until time.Time, refused bool) {
	number := func(name string) (int64, bool) {
		n, err := strconv.ParseInt(response.Header.Get(name), 10, 64)
		return n, err == nil
	}
	remaining, metered := number("X-RateLimit-Remaining")
	quota, _ := number("X-RateLimit-Limit")
	resetAt, _ := number("X-RateLimit-Reset")
	retryAfter, told := number("Retry-After")
	now, reset, spent := time.Now(), time.Unix(resetAt, 0), metered && remaining == 0

	l.mu.Lock()
	defer l.mu.Unlock()
	if l.scarceUntil = (time.Time{}); metered && remaining*10 < quota {
		l.scarceUntil = reset
	}
	says := func(words string) bool { return bytes.Contains(body, []byte(words)) }
	switch response.StatusCode {
	case http.StatusTooManyRequests:
		refused = true
	case http.StatusForbidden:
		refused = told || spent || says("rate limit") || says("abuse")
	case http.StatusUnprocessableEntity:
		refused = says("submitted too quickly")
	}
	switch {
	case refused && told:
		until = now.Add(time.Duration(max(retryAfter, 1)) * time.Second)
	case spent:
		// The reset is in whole seconds, on GitHub's clock.
		until = now.Add(max(reset.Sub(now), 0) + time.Second)
	case refused:
		until = now.Add(time.Minute << min(l.refusals, 4))
		l.refusals++
	default:
		l.refusals = 0
	}
	return until, refused
}

type etagKey struct{}

// ifChanged makes the request conditional, which the library has no way to say.
func ifChanged(ctx context.Context, etag string) context.Context {
	return context.WithValue(ctx, etagKey{}, etag)
}
