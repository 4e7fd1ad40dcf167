package e2e

import (
	"bytes"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
)

// fault handles a request in place of the service behind it.
type fault func(w http.ResponseWriter, r *http.Request, service http.Handler)

// wire stands between ci-bot and a service. It records requests, and breaks them.
type wire struct {
	next     http.Handler
	fault    atomic.Pointer[fault]
	mu       sync.Mutex
	requests []string
}

func (n *wire) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	n.mu.Lock()
	n.requests = append(n.requests, line(r))
	n.mu.Unlock()
	if f := n.fault.Load(); f != nil {
		(*f)(w, r, n.next)
	} else {
		n.next.ServeHTTP(w, r)
	}
}

// conditional ends the line of a request that names an ETag.
const conditional = " if changed"

func line(r *http.Request) string {
	if r.Header.Get("If-None-Match") != "" {
		return r.Method + " " + r.URL.Path + conditional
	}
	return r.Method + " " + r.URL.Path
}

func matches(line, method, part string) bool {
	return strings.HasPrefix(line, method) && strings.Contains(line, part)
}

// count says how many requests of this method had part in their path.
func (n *wire) count(method, part string) (count int) {
	n.mu.Lock()
	defer n.mu.Unlock()
	for _, request := range n.requests {
		if matches(request, method, part) {
			count++
		}
	}
	return count
}

const always = 1 << 30

// breaks applies f to the next so many requests that match.
func (n *wire) breaks(method, part string, times int64, f fault) {
	var seen atomic.Int64
	n.fault.Store(new(fault(func(w http.ResponseWriter, r *http.Request, service http.Handler) {
		if matches(line(r), method, part) && seen.Add(1) <= times {
			f(w, r, service)
		} else {
			service.ServeHTTP(w, r)
		}
	})))
}

func (n *wire) mend() { n.fault.Store(nil) }

func answers(status int) fault {
	return func(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
		http.Error(w, "<html>oops</html>", status)
	}
}

// losesAnswer lets the request take effect, and then drops the connection.
func losesAnswer(_ http.ResponseWriter, r *http.Request, service http.Handler) {
	service.ServeHTTP(httptest.NewRecorder(), r)
	panic(http.ErrAbortHandler)
}

func losesRequest(http.ResponseWriter, *http.Request, http.Handler) { panic(http.ErrAbortHandler) }

// hangs never answers.
func hangs(_ http.ResponseWriter, r *http.Request, _ http.Handler) { holds(r, nil) }

// holds keeps a request until release is closed, and reports false if the client leaves first.
func holds(r *http.Request, release <-chan struct{}) bool {
	body, _ := io.ReadAll(r.Body) // only then does the server notice the client leaving
	r.Body = io.NopCloser(bytes.NewReader(body))
	select {
	case <-release:
		return true
	case <-r.Context().Done():
		return false
	}
}

// actsAndHangs lets the request take effect, and never answers.
func actsAndHangs(w http.ResponseWriter, r *http.Request, service http.Handler) {
	service.ServeHTTP(httptest.NewRecorder(), r)
	hangs(w, r, service)
}

// relay passes a recorded answer on.
func relay(answer *httptest.ResponseRecorder, w http.ResponseWriter) {
	maps.Copy(w.Header(), answer.Header())
	w.WriteHeader(answer.Code)
	_, _ = answer.Body.WriteTo(w) // there is nobody to tell that the client has gone
}

// copyOf is a request that can be served after the client of this one has gone.
func copyOf(r *http.Request) *http.Request {
	body, _ := io.ReadAll(r.Body) // a broken form shows as a missing build
	copied := httptest.NewRequest(r.Method, r.URL.String(), bytes.NewReader(body))
	copied.Host, copied.Header = r.Host, r.Header.Clone()
	return copied
}
