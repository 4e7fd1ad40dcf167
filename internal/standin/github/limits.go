package github

import (
	"cmp"
	"net/http"
	"slices"
	"strconv"
	"time"
)

const (
	hourlyQuota    = 5000
	anonymousQuota = 60
	limitDocs      = docsRoot + "/overview/rate-limits-for-the-rest-api"
	// An endpoint has 900 points a minute, and a write costs 5.
	statusesPerMinute = 900 / 5
)

// Limit is a rate limit to impose.
type Limit struct {
	Status    int // 403 (the default) or 429
	Secondary bool
	// GraphQL puts the limit on that API, which has a quota of its own and refuses with the status 200.
	GraphQL bool
	Until   time.Time
}

// Usage counts what the API has been asked to do.
type Usage struct {
	Requests     int // all of them
	Charged      int // taken from the quota: not 304, 401 or refused by a limit
	WhileLimited int // refused by a limit, the first refusal included
	// Writes that succeeded.
	NewComments, Edits, Statuses int
	CheckRuns                    int // created or updated
	Tokens                       int // given to the App's installation
}

type quota struct {
	remaining int
	reset     time.Time
	status    int // of a primary refusal in this window; 0 means 403
	secondary Limit
	statuses  []time.Time // when each of the last minute's was asked for
	unmetered bool
}

// Limit refuses every request, conditional ones too, until l.Until. A primary
// limit uses up the quota and renews it then; a secondary one leaves it alone.
func (s *Server) Limit(l Limit) {
	s.mu.Lock()
	defer s.unlock()
	q := &s.quota
	if l.GraphQL {
		q = &s.graphQLQuota
	}
	if l.Secondary {
		q.secondary = l
		return
	}
	q.remaining, q.reset, q.status = 0, l.Until, l.Status
}

// SetRemaining sets what is left of this hour's quota.
func (s *Server) SetRemaining(n int) {
	s.mu.Lock()
	defer s.unlock()
	s.quota.renew(s.opts.Now())
	s.quota.remaining = max(n, 0)
}

// LiftStatusLimit takes statuses at any rate, as Enterprise Server does by default.
func (s *Server) LiftStatusLimit() {
	s.mu.Lock()
	defer s.unlock()
	s.quota.unmetered = true
}

// admitStatus counts a request for a status. One too many begins a secondary limit of a minute.
func (q *quota) admitStatus(now time.Time) bool {
	if q.unmetered {
		return true
	}
	q.statuses = slices.DeleteFunc(q.statuses, func(at time.Time) bool { return now.Sub(at) >= time.Minute })
	if len(q.statuses) >= statusesPerMinute {
		q.secondary = Limit{Secondary: true, Until: now.Add(time.Minute)}
		return false
	}
	q.statuses = append(q.statuses, now)
	return true
}

// Usage returns the counts since New.
func (s *Server) Usage() Usage {
	s.mu.Lock()
	defer s.unlock()
	return s.usage
}

func (q *quota) renew(now time.Time) {
	if !now.Before(q.reset) {
		q.remaining, q.reset, q.status = hourlyQuota, now.Truncate(time.Second).Add(time.Hour), 0
	}
}

// refuse returns the answer of the limit in force, if there is one.
func (q *quota) refuse(now time.Time, h http.Header) (answer, bool) {
	switch {
	case now.Before(q.secondary.Until):
		// Rounded up, so that a client that obeys never comes too early.
		wait := (q.secondary.Until.Sub(now) + time.Second - 1) / time.Second
		h.Set("Retry-After", strconv.FormatInt(int64(wait), 10))
		return secondaryRefusal(cmp.Or(q.secondary.Status, http.StatusForbidden)), true
	case q.remaining == 0:
		return answer{status: cmp.Or(q.status, http.StatusForbidden), body: errorJSON{
			Message: "API rate limit exceeded for user.",
			Docs:    limitDocs,
		}}, true
	}
	return answer{}, false
}

// withinGraphQLLimits answers a request to the GraphQL API, unless a limit refuses it. Of the limits on the REST API,
// only a secondary one applies.
func (s *Server) withinGraphQLLimits(h http.Header, serve func() answer) answer {
	q, now := &s.graphQLQuota, s.opts.Now()
	q.renew(now)
	defer func() {
		setQuotaHeaders(h, hourlyQuota, q.remaining, q.reset)
		h.Set("X-RateLimit-Resource", "graphql")
	}()
	var a answer
	_, limited := q.refuse(now, h) // for its Retry-After; the body is not that of the REST API
	switch {
	case now.Before(s.quota.secondary.Until):
		a, _ = s.quota.refuse(now, h)
	case !limited:
		q.remaining--
		s.usage.Charged++
		return serve()
	case now.Before(q.secondary.Until): // GitHub describes no type for this error
		a = graphQLError("", secondaryMessage)
	default:
		a = graphQLError("RATE_LIMITED", "API rate limit exceeded for user.")
	}
	s.usage.WhileLimited++
	return a
}

const secondaryMessage = "You have exceeded a secondary rate limit. Please wait a few minutes before you try again."

func secondaryRefusal(status int) answer {
	return answer{status: status, body: errorJSON{
		Message: secondaryMessage,
		Docs:    limitDocs + "#about-secondary-rate-limits",
	}}
}

func setQuotaHeaders(h http.Header, limit, remaining int, reset time.Time) {
	h.Set("X-RateLimit-Limit", strconv.Itoa(limit))
	h.Set("X-RateLimit-Remaining", strconv.Itoa(remaining))
	h.Set("X-RateLimit-Used", strconv.Itoa(max(limit-remaining, 0)))
	h.Set("X-RateLimit-Reset", strconv.FormatInt(reset.Add(time.Second-1).Unix(), 10)) // rounded up
	h.Set("X-RateLimit-Resource", "core")
}
