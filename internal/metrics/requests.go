package metrics

import (
	"bufio"
	"context"
	"errors"
	"io"
	"net/http"

	"ci-bot/internal/github"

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
	switch code := r.StatusCode; {
	case code < http.StatusBadRequest, code == http.StatusNotFound: // a plain no: not a member, no such job yet
		return "ok"
	case github.Limited(r, opening(r)):
		return "limited"
	case code == http.StatusUnauthorized, code == http.StatusForbidden:
		return "denied"
	case code < http.StatusInternalServerError:
		return "rejected"
	}
	return "server_error"
}

// opening reads the start of a body, and leaves all of it for the client.
func opening(r *http.Response) []byte {
	buffered := bufio.NewReader(r.Body)
	r.Body = struct {
		io.Reader
		io.Closer
	}{buffered, r.Body}
	start, _ := buffered.Peek(1024) // a short body is all there is to go by
	return start
}
