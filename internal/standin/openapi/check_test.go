package openapi

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
)

// spy collects the reports that would otherwise fail the test.
type spy struct {
	testing.TB
	reports string
	atEnd   func()
}

func (s *spy) Cleanup(f func())                  { s.atEnd = f }
func (s *spy) Errorf(format string, args ...any) { s.reports += fmt.Sprintf(format, args...) }
func (s *spy) Skip(...any)                       { s.reports += "skip " }
func (s *spy) Fatal(...any)                      { s.reports += "fatal " }

func TestCheck(t *testing.T) {
	Require(t)
	for _, c := range []struct {
		name, method, path, body string
		status                   int
		answer, report           string
	}{
		{"good", "GET", "branches?per_page=5", "", 200, `[]`, ""},
		{"slash in a ref", "GET", "git/ref/heads/a/b", "", 404, `{}`, ""},
		{"unlisted limit", "POST", "statuses/a", `{"state":"error"}`, 429, `{}`, ""},
		{"proxy failure", "GET", "pulls/1", "", 503, `<html>`, ""},
		{"unknown path", "GET", "pulls/1/nonsense", "", 404, `{}`, "no such route"},
		{"unknown method", "DELETE", "pulls", "", 404, `{}`, "no such route"},
		{"undeclared parameter", "GET", "branches?sort=name", "", 200, `[]`, `undeclared query parameter "sort"`},
		{"bad parameter", "GET", "issues/comments?sort=name", "", 200, `[]`, `parameter "sort"`},
		{"bad time", "GET", "issues/comments?since=today", "", 200, `[]`, `parameter "since"`},
		{"bad body", "POST", "statuses/a", `{"state":"green"}`, 422, `{}`, "request body"},
		{"bad answer", "GET", "branches", "", 200, `[{"name":"a"}]`, "answer 200"},
		{"unlisted status", "GET", "branches", "", 201, `[]`, "answer 201"},
	} {
		t.Run(c.name, func(t *testing.T) {
			s, w := &spy{TB: t}, httptest.NewRecorder()
			r := httptest.NewRequestWithContext(t.Context(), c.method, "/repos/o/r/"+c.path, strings.NewReader(c.body))
			r.Header.Set("Content-Type", "application/json")
			Check(s, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				if body, err := io.ReadAll(r.Body); err != nil || string(body) != c.body {
					t.Errorf("the handler read %q, %v", body, err)
				}
				w.Header().Set("Content-Type", "application/json")
				w.WriteHeader(c.status)
				_, _ = io.WriteString(w, c.answer)
			})).ServeHTTP(w, r)
			if s.reports != "" {
				t.Errorf("the answer waited for its check: %s", s.reports)
			}
			s.atEnd()
			if !strings.Contains(s.reports, c.report) || c.report == "" && s.reports != "" {
				t.Errorf("reported %q, want %q", s.reports, c.report)
			}
			if w.Code != c.status || w.Body.String() != c.answer {
				t.Errorf("the answer became %d %s", w.Code, w.Body)
			}
		})
	}
}

func TestWithoutADescription(t *testing.T) {
	t.Setenv(pathVariable, "")
	if next := http.NewServeMux(); Check(t, next) != http.Handler(next) {
		t.Error("Check wrapped the handler")
	}
	for required, want := range map[string]string{"": "skip", "1": "fatal"} {
		t.Setenv(requireVariable, required)
		s := &spy{TB: t}
		Require(s)
		if !strings.HasPrefix(s.reports, want) {
			t.Errorf("with %s=%q: %q, want %s", requireVariable, required, s.reports, want)
		}
	}
}
