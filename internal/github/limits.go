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

	// After a limit that names no end, the pause doubles whenever another comes within calm.
	firstPause   = time.Minute
	longestPause = 16 * time.Minute
	calm         = 5 * time.Minute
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
	pause       time.Duration // after the last limit that named no end
	pauseEnds   time.Time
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
	now := time.Now()
	q, metered := quotaOf(response, now)
	retryAfter, told := headerNumber(response, "Retry-After")
	spent := metered && q.remaining == 0

	says := func(words string) bool { return bytes.Contains(body, []byte(words)) }
	switch response.StatusCode {
	case http.StatusTooManyRequests:
		refused = true
	case http.StatusForbidden:
		refused = told || spent || says("rate limit") || says("abuse")
	case http.StatusUnprocessableEntity:
		refused = says("submitted too quickly")
	}

	l.mu.Lock()
	defer l.mu.Unlock()
	if metered {
		if l.scarceUntil = (time.Time{}); q.remaining*10 < q.limit {
			l.scarceUntil = q.reset
		}
	}
	switch {
	case refused && told:
		until = now.Add(time.Duration(max(retryAfter, 1)) * time.Second)
	case spent && !q.reset.Before(now):
		until = q.reset.Add(time.Second) // the reset is in whole seconds
	case refused:
		until = l.backOff(now)
	}
	return until, refused
}

// backOff gives the end of a limit that names none. Only time shortens the pause
// again, and no success does: reads go through while writes are limited.
func (l *limiter) backOff(now time.Time) time.Time {
	switch since := now.Sub(l.pauseEnds); {
	case since < 0: // it was under way beside the request that began the pause
		return l.pauseEnds
	case since < calm:
		l.pause = min(2*l.pause, longestPause)
	default:
		l.pause = firstPause
	}
	l.pauseEnds = now.Add(l.pause)
	return l.pauseEnds
}

// quota is an account's primary limit.
type quota struct {
	limit, remaining int64
	reset            time.Time // on this machine's clock
}

// quotaOf reads the quota, if the answer tells it. A 401 tells that of anonymous
// callers, which does not bind the token that comes next.
func quotaOf(r *http.Response, now time.Time) (q quota, told bool) {
	q.limit, _ = headerNumber(r, "X-RateLimit-Limit")
	q.remaining, told = headerNumber(r, "X-RateLimit-Remaining")
	reset, _ := headerNumber(r, "X-RateLimit-Reset")
	q.reset = time.Unix(reset, 0)
	if date, err := http.ParseTime(r.Header.Get("Date")); err == nil {
		q.reset = now.Add(q.reset.Sub(date))
	}
	return q, told && r.StatusCode != http.StatusUnauthorized
}

func headerNumber(r *http.Response, header string) (int64, bool) {
	n, err := strconv.ParseInt(r.Header.Get(header), 10, 64)
	return n, err == nil
}
