package github

import (
	"cmp"
	"net/http"
	"strconv"
	"time"
)

// Quota is an account's primary limit.
type Quota struct {
	Limit, Remaining int64
	Reset            time.Time // on this machine's clock
}

// quotaOf reads the quota, if the answer tells it. A 401 tells that of anonymous
// callers, which does not bind the token that comes next.
func quotaOf(r *http.Response, now time.Time) (q Quota, told bool) {
	q.Limit, _ = headerNumber(r, "X-RateLimit-Limit")
	q.Remaining, told = headerNumber(r, "X-RateLimit-Remaining")
	reset, _ := headerNumber(r, "X-RateLimit-Reset")
	q.Reset = time.Unix(reset, 0)
	if date, err := http.ParseTime(r.Header.Get("Date")); err == nil {
		q.Reset = now.Add(q.Reset.Sub(date))
	}
	return q, told && r.StatusCode != http.StatusUnauthorized
}

func headerNumber(r *http.Response, header string) (int64, bool) {
	n, err := strconv.ParseInt(r.Header.Get(header), 10, 64)
	return n, err == nil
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

// Quota says what GitHub last told of the quota that a repository's requests
// draw on. It is zero if that was nothing, or the hour has ended since.
func (c *Client) Quota(repository string) Quota {
	l := c.limiterOf(repository)
	if l == nil {
		return Quota{}
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if q := l.quota; time.Now().Before(q.Reset) {
		return q
	}
	return Quota{}
}

// ScarceUntil is in the future while under a tenth of the hour's quota is left
// for a repository: it says when the quota is renewed.
func (c *Client) ScarceUntil(repository string) time.Time {
	if q := c.Quota(repository); q.Remaining*10 < q.Limit {
		return q.Reset
	}
	return time.Time{}
}

// AccountName is an account as people are shown it.
func AccountName(account string) string { return cmp.Or(account, "token") }
