package github

import (
	"bytes"
	"context"
	"io"
	"net/http"
	"sync"
	"time"

	"ci-bot/internal/call"
)

const (
	maxInFlight = 30 // GitHub allows an account 100, and replicas share it
	maxAnswer   = 32 << 20

	// These set the pause after a rate limit that gives no end time. It doubles if the next limit comes within
	// pauseResetAfter.
	firstPause      = time.Minute
	longestPause    = 16 * time.Minute
	pauseResetAfter = 5 * time.Minute
)

// limiter keeps one account's requests within GitHub's limits. It sits below go-github, which
// takes a 429 for a plain error and keeps a limit to one client.
type limiter struct {
	next    http.RoundTripper
	pauses  Pauses
	account string
	slots   chan struct{}

	mu        sync.Mutex
	quota     Quota         // from the latest answer
	pause     time.Duration // the pause after the last limit that gave no end time
	pauseEnds time.Time
}

func newLimiter(next http.RoundTripper, pauses Pauses, account string) *limiter {
	return &limiter{next: next, pauses: pauses, account: account, slots: make(chan struct{}, maxInFlight)}
}

func limited(until time.Time) error {
	return &call.Failure{Cause: call.NotDone, Reason: "GitHub's rate limit is being waited out", NotBefore: until}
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
		return nil, &call.Failure{Cause: call.NotDone, Reason: "The database does not answer", Err: err}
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

	if q, metered := quotaOf(response, time.Now()); onGraphQLQuota(response) && metered && q.Remaining == 0 && Limited(response, body) {
		return nil, limited(q.Reset.Add(time.Second)) // requests to the REST API may go on
	}
	until, refused := l.observe(response, body)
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

// Limited reports whether GitHub refused a request because of a rate limit.
func Limited(response *http.Response, body []byte) bool {
	says := func(words string) bool { return bytes.Contains(body, []byte(words)) }
	switch response.StatusCode {
	case http.StatusOK:
		return onGraphQLQuota(response) && namesRateLimit(body)
	case http.StatusForbidden:
		_, told := headerNumber(response, "Retry-After")
		q, metered := quotaOf(response, time.Now())
		return told || metered && q.Remaining == 0 || says("rate limit") || says("abuse")
	case http.StatusUnprocessableEntity:
		return says("submitted too quickly")
	}
	return response.StatusCode == http.StatusTooManyRequests
}

// observe records the quota that an answer reports. It returns until when nothing may be sent, and whether a
// rate limit refused the request.
func (l *limiter) observe(response *http.Response, body []byte) (until time.Time, refused bool) {
	now := time.Now()
	q, metered := quotaOf(response, now)
	metered = metered && !onGraphQLQuota(response)
	retryAfter, told := headerNumber(response, "Retry-After")
	spent := metered && q.Remaining == 0
	refused = Limited(response, body)

	l.mu.Lock()
	defer l.mu.Unlock()
	if metered {
		l.quota = q
	}
	switch {
	case refused && told:
		until = now.Add(time.Duration(max(retryAfter, 1)) * time.Second)
	case spent && !q.Reset.Before(now):
		until = q.Reset.Add(time.Second) // the reset is in whole seconds
	case refused:
		until = l.backOff(now)
	}
	return until, refused
}

// backOff chooses an end for a rate limit that gives none. A successful request does not reset the pause,
// since reads go through while writes are limited.
func (l *limiter) backOff(now time.Time) time.Time {
	switch since := now.Sub(l.pauseEnds); {
	case since < 0: // the request was already in flight when the pause began
		return l.pauseEnds
	case since < pauseResetAfter:
		l.pause = min(2*l.pause, longestPause)
	default:
		l.pause = firstPause
	}
	l.pauseEnds = now.Add(l.pause)
	return l.pauseEnds
}
