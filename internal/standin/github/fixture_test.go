package github_test

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"reflect"
	"strings"
	"testing"
	"time"

	"ci-bot/internal/standin/github"
)

const repo = "/repos/apache/mxnet"

type fixture struct {
	*github.Server
	t       *testing.T
	handler http.Handler
	now     time.Time
	events  []github.Delivery
}

// setUp starts the clock between two seconds, to show up any rounding.
func setUp(t *testing.T) *fixture {
	f := &fixture{t: t, now: time.Date(2026, 1, 1, 0, 0, 0, 5e8, time.UTC)}
	f.Server = github.New(github.Options{
		Repository: "apache/mxnet", Token: "token", Login: "bot", Secret: "secret",
		Now: func() time.Time { return f.now },
	})
	f.handler = f.Server
	return f
}

func (f *fixture) advance(d time.Duration) { f.now = f.now.Add(d) }

func (f *fixture) listen() {
	f.OnDelivery(func(d github.Delivery) { f.events = append(f.events, d) })
}

// call makes a request such as "GET /user"; headers are names and values.
func (f *fixture) call(want int, line, body string, headers ...string) *httptest.ResponseRecorder {
	f.t.Helper()
	method, target, _ := strings.Cut(line, " ")
	r := httptest.NewRequestWithContext(f.t.Context(), method, target, strings.NewReader(body))
	r.Header.Set("Authorization", "Bearer token")
	r.Header.Set("Content-Type", "application/json")
	for i := 0; i < len(headers); i += 2 {
		r.Header.Set(headers[i], headers[i+1])
	}
	w := httptest.NewRecorder()
	f.handler.ServeHTTP(w, r)
	if w.Code != want {
		f.t.Fatalf("%s: status %d, want %d: %.300s", line, w.Code, want, w.Body)
	}
	return w
}

func get[T any](f *fixture, target string) T {
	f.t.Helper()
	return parse[T](f.t, f.call(http.StatusOK, "GET "+target, "").Body.Bytes())
}

func parse[T any](t *testing.T, body []byte) T {
	t.Helper()
	var v T
	if err := json.Unmarshal(body, &v); err != nil {
		t.Fatal(err)
	}
	return v
}

// field returns the JSON text at a dotted path, or "" if nothing is there.
func field(t *testing.T, body []byte, path string) string {
	t.Helper()
	for name := range strings.SplitSeq(path, ".") {
		body = parse[map[string]json.RawMessage](t, body)[name]
	}
	return strings.Trim(string(body), `"`)
}

// column returns one field of each item of a list, joined by spaces.
func (f *fixture) column(target, path string) string {
	f.t.Helper()
	var values []string
	for _, item := range get[[]json.RawMessage](f, target) {
		values = append(values, field(f.t, item, path))
	}
	return strings.Join(values, " ")
}

func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("%s = %+v, want %+v", what, got, want)
	}
}
