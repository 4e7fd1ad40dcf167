package metrics

import (
	"context"
	"errors"
	"net/http"

	"github.com/prometheus/client_golang/prometheus"
)

// Counting counts the requests that go to a service through next.
func (m *Metrics) Counting(service string, next http.RoundTripper) http.RoundTripper {
	results := m.requests.MustCurryWith(prometheus.Labels{"service": service})
	for _, result := range []string{"ok", "denied", "limited", "rejected", "server_error", "no_answer"} {
		results.WithLabelValues(result)
	}
	return counting{next, results}
}

type counting struct {
	next    http.RoundTripper
	results *prometheus.CounterVec
}

func (c counting) RoundTrip(r *http.Request) (*http.Response, error) {
	response, err := c.next.RoundTrip(r)
	if err == nil {
		c.results.WithLabelValues(resultOf(response)).Inc()
	} else if !errors.Is(r.Context().Err(), context.Canceled) { // ci-bot's own doing
		c.results.WithLabelValues("no_answer").Inc()
	}
	return response, err
}

func resultOf(r *http.Response) string {
	limited := r.Header.Get("Retry-After") != "" || r.Header.Get("X-RateLimit-Remaining") == "0"
	switch code := r.StatusCode; {
	case code < http.StatusBadRequest, code == http.StatusNotFound: // a plain no: not a member, no such job yet
		return "ok"
	case code == http.StatusTooManyRequests, code == http.StatusForbidden && limited:
		return "limited"
	case code == http.StatusUnauthorized, code == http.StatusForbidden:
		return "denied"
	case code < http.StatusInternalServerError:
		return "rejected"
	}
	return "server_error"
}
