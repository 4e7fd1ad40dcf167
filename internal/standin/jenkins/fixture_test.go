package jenkins_test

import (
	"net/http"
	"net/http/httptest"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"ci-bot/internal/standin/jenkins"
)

// base is where requests arrive. It differs from the configured root URL.
const base = "http://inside.test/jenkins/"

type fixture struct {
	*jenkins.Server
	t     *testing.T
	now   time.Time
	heads map[string]string
}

func newFixture(t *testing.T) *fixture {
	f := &fixture{t: t, now: time.Unix(1_700_000_000, 0), heads: map[string]string{}}
	f.Server = jenkins.New(jenkins.Options{
		User: "bot", Token: "token", ContextPath: "/jenkins", RootURL: "https://outside.test/ci",
		Now:  func() time.Time { return f.now },
		Head: func(ref string) string { return f.heads[ref] },
		Refs: func() (refs []string) {
			for ref := range f.heads {
				refs = append(refs, ref)
			}
			slices.Sort(refs)
			return refs
		},
	})
	return f
}

func (f *fixture) pass(d time.Duration) { f.now = f.now.Add(d) }

// as sends a request such as "GET api/json" and checks the status. An empty
// token makes it anonymous.
func (f *fixture) as(token, request string, status int) *httptest.ResponseRecorder {
	f.t.Helper()
	method, path, _ := strings.Cut(request, " ")
	r := httptest.NewRequestWithContext(f.t.Context(), method, base+path, nil)
	if token != "" {
		r.SetBasicAuth("bot", token)
	}
	w := httptest.NewRecorder()
	f.ServeHTTP(w, r)
	if w.Code != status {
		f.t.Fatalf("%s: status %d, want %d\n%s", request, w.Code, status, w.Body)
	}
	return w
}

func (f *fixture) do(request string, status int) http.Header {
	f.t.Helper()
	return f.as("token", request, status).Header()
}

func (f *fixture) get(path string) string {
	f.t.Helper()
	return f.as("token", "GET "+path, http.StatusOK).Body.String()
}

// shows checks that the answer holds each fragment, and none that starts with "!".
func (f *fixture) shows(path string, fragments ...string) {
	f.t.Helper()
	body := f.get(path)
	for _, fragment := range fragments {
		text, absent := strings.CutPrefix(fragment, "!")
		if strings.Contains(body, text) == absent {
			f.t.Errorf("%s: want %s in\n%s", path, fragment, body)
		}
	}
}

func equal[T any](t *testing.T, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, want %+v", got, want)
	}
}
