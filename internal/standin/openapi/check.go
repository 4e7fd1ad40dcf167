// Package openapi holds HTTP traffic in tests against GitHub's OpenAPI
// description. It follows that published description, not a live server: it
// shows that a client and a stand-in keep to what GitHub says, not that GitHub
// does.
package openapi

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"slices"
	"sync"
	"testing"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/getkin/kin-openapi/openapi3filter"
)

const (
	pathVariable    = "CIBOT_TEST_GITHUB_OPENAPI"
	requireVariable = "CIBOT_TEST_REQUIRE_SERVICES"
)

var shared = sync.OnceValues(func() (*description, error) { return load(os.Getenv(pathVariable)) })

// Require skips the test if no description is configured, or fails it if
// CIBOT_TEST_REQUIRE_SERVICES is set.
func Require(t testing.TB) {
	t.Helper()
	if os.Getenv(pathVariable) != "" {
		return
	}
	const missing = pathVariable + " is not set: it should name api.github.com.json from the npm package @octokit/openapi"
	if os.Getenv(requireVariable) != "" {
		t.Fatal(missing)
	}
	t.Skip(missing)
}

// Check reports through t.Errorf every request to next, and every answer from
// it, that the description does not allow. It does so as the test ends, since a
// long listing takes seconds to check, and the client's timeout would run meanwhile.
// Answers are buffered, so a handler that breaks connections belongs outside.
// Without CIBOT_TEST_GITHUB_OPENAPI, Check returns next.
func Check(t testing.TB, next http.Handler) http.Handler {
	t.Helper()
	if os.Getenv(pathVariable) == "" {
		return next
	}
	d, err := shared()
	if err != nil {
		t.Fatalf("openapi: %s: %v", pathVariable, err)
	}
	var mu sync.Mutex
	var traffic []exchange
	t.Cleanup(func() {
		mu.Lock()
		defer mu.Unlock()
		for _, e := range traffic {
			if e.request.URL.Path == "/graphql" { // the description covers the REST API alone
				continue
			}
			if err := d.check(e.request, e.answer); err != nil {
				t.Errorf("openapi: %s %s: %v", e.request.Method, e.request.URL.RequestURI(), err)
			}
		}
	})
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var body []byte
		if r.Body != nil {
			var err error
			if body, err = io.ReadAll(r.Body); err != nil {
				// A client that gave up half way has broken no rule.
				http.Error(w, err.Error(), http.StatusBadRequest)
				return
			}
		}
		answer := httptest.NewRecorder()
		next.ServeHTTP(answer, withBody(r, body))
		mu.Lock()
		traffic = append(traffic, exchange{withBody(r, body), answer})
		mu.Unlock()
		maps.Copy(w.Header(), answer.Header())
		w.WriteHeader(answer.Code)
		_, _ = w.Write(answer.Body.Bytes()) // nor has a client that hung up
	})
}

type exchange struct {
	request *http.Request
	answer  *httptest.ResponseRecorder
}

func withBody(r *http.Request, body []byte) *http.Request {
	r = r.Clone(r.Context())
	r.Body = http.NoBody
	if len(body) > 0 {
		r.Body = io.NopCloser(bytes.NewReader(body))
	}
	return r
}

func (d *description) check(r *http.Request, answer *httptest.ResponseRecorder) error {
	route, params, err := d.find(r.Method, r.URL.EscapedPath())
	if err != nil {
		return err
	}
	options := &openapi3filter.Options{
		AuthenticationFunc:                openapi3filter.NoopAuthenticationFunc,
		IncludeResponseStatus:             !anyEndpointMayGive(answer.Code),
		RejectWhenRequestBodyNotSpecified: true,
		SkipSettingDefaults:               true,
	}
	in := &openapi3filter.RequestValidationInput{Request: r, PathParams: params, Route: route, Options: options}
	return errors.Join(
		brief("request", checkQuery(r.URL.RawQuery, route.Operation)),
		brief("request", openapi3filter.ValidateRequest(r.Context(), in)),
		brief(fmt.Sprintf("answer %d", answer.Code), checkAnswer(in, answer)),
	)
}

// checkQuery finds what the validator lets by, and GitHub silently ignores: a
// parameter that the operation does not have.
func checkQuery(raw string, op *openapi3.Operation) error {
	query, err := url.ParseQuery(raw)
	if err != nil {
		return err
	}
	for _, name := range slices.Sorted(maps.Keys(query)) {
		if op.Parameters.GetByInAndName(openapi3.ParameterInQuery, name) == nil {
			return fmt.Errorf("undeclared query parameter %q", name)
		}
	}
	return nil
}

func checkAnswer(in *openapi3filter.RequestValidationInput, answer *httptest.ResponseRecorder) error {
	if answer.Code >= http.StatusInternalServerError {
		return nil // may come from a proxy, in any format
	}
	return openapi3filter.ValidateResponse(in.Request.Context(), &openapi3filter.ResponseValidationInput{
		RequestValidationInput: in,
		Status:                 answer.Code,
		Header:                 answer.Header(),
		Body:                   io.NopCloser(bytes.NewReader(answer.Body.Bytes())),
		Options:                in.Options,
	})
}

// anyEndpointMayGive includes 404 and 422 because the description leaves them
// out even where its own prose promises them, as for the 1001st status.
func anyEndpointMayGive(status int) bool {
	switch status {
	case http.StatusNotModified, http.StatusUnauthorized, http.StatusForbidden, http.StatusNotFound,
		http.StatusUnprocessableEntity, http.StatusTooManyRequests:
		return true
	}
	return false
}

// brief cuts an error short of the whole schema and value that follow it.
func brief(what string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: %.500s", what, err.Error())
}
