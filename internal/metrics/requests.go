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
	} else if !errors.Is(r.Context().Err(), context.Canceled) { // A request that ci-bot cancelled is not counted.
		c.results.WithLabelValues("no_answer").Inc()
	}
	return response, err
}

func resultOf(r *http.Response) string {
	switch code := r.StatusCode; {
	case code < http.StatusBadRequest, code == http.StatusNotFound: // A 404 is a normal answer, such as "not a member".
		return "ok"
	case github.Limited(r, peekBody(r)):
		return "limited"
	case code == http.StatusUnauthorized, code == http.StatusForbidden:
		return "denied"
	case code < http.StatusInternalServerError:
		return "rejected"
	}
	return "server_error"
}

// peekBody returns the start of a response's body without consuming it.
func peekBody(r *http.Response) []byte {
	buffered := bufio.NewReader(r.Body)
	r.Body = struct {
		io.Reader
		io.Closer
	}{buffered, r.Body}
	start, _ := buffered.Peek(1024) // An error only means that the body is shorter.
	return start
}
