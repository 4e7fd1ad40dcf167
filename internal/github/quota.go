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

// quotaOf reads the quota from an answer's headers, and reports whether they have one. A 401 reports the quota
// of anonymous callers, which is ignored.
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

// Quota returns the latest known quota for a repository's requests. It is zero if GitHub has reported none, or
// if the quota has been renewed since.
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

// ScarceUntil returns when a repository's quota is renewed, if less than a tenth of it is left. Otherwise it
// returns zero.
func (c *Client) ScarceUntil(repository string) time.Time {
	if q := c.Quota(repository); q.Remaining*10 < q.Limit {
		return q.Reset
	}
	return time.Time{}
}

// AccountName returns the name under which an account is shown to people.
func AccountName(account string) string { return cmp.Or(account, "token") }
