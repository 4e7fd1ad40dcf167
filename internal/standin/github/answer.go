package github

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"
)

const (
	defaultPageSize = 30
	maxPageSize     = 100
)

type answer struct {
	status int
	body   any
	link   string
}

type errorJSON struct {
	Message string       `json:"message"`
	Errors  []fieldError `json:"errors,omitempty"`
	Docs    string       `json:"documentation_url"`
}

type fieldError struct {
	Resource string `json:"resource"`
	Code     string `json:"code"`
	Field    string `json:"field,omitempty"`
	Message  string `json:"message"`
}

func ok(body any) answer      { return answer{status: http.StatusOK, body: body} }
func created(body any) answer { return answer{status: http.StatusCreated, body: body} }
func notFound() answer        { return failure(http.StatusNotFound, "Not Found") }
func badJSON() answer         { return failure(http.StatusBadRequest, "Problems parsing JSON") }

func noCommit(ref string) answer {
	return failure(http.StatusUnprocessableEntity, "No commit found for SHA: "+ref)
}

func failure(status int, message string) answer {
	return answer{status: status, body: errorJSON{Message: message, Docs: docsRoot}}
}

func invalid(resource, field, message string) answer {
	return answer{status: http.StatusUnprocessableEntity, body: errorJSON{
		Message: "Validation Failed",
		Errors:  []fieldError{{resource, "custom", field, message}},
		Docs:    docsRoot,
	}}
}

// decode accepts a missing body and leaves it to the caller to miss a field.
func decode(r *http.Request, into any) bool {
	err := json.NewDecoder(r.Body).Decode(into)
	return err == nil || errors.Is(err, io.EOF)
}

// number is the issue number in the path, or 0, which no issue has.
func number(r *http.Request) int { return positive(r.PathValue("number"), 0) }

func positive(text string, otherwise int) int {
	if n, err := strconv.Atoi(text); err == nil && n > 0 {
		return n
	}
	return otherwise
}

// list renders only the page asked for, which keeps long lists cheap.
func list[T, J any](r *http.Request, all []T, render func(T) J) answer {
	shown, link := page(r, all)
	return answer{status: http.StatusOK, body: convert(shown, render), link: link}
}

// convert never returns nil, which would be served as null.
func convert[T, J any](in []T, f func(T) J) []J {
	out := make([]J, len(in))
	for i, v := range in {
		out[i] = f(v)
	}
	return out
}

// page cuts out the page that r asks for and builds its Link header.
func page[T any](r *http.Request, all []T) (shown []T, link string) {
	query := r.URL.Query()
	size := min(positive(query.Get("per_page"), defaultPageSize), maxPageSize)
	at, last := positive(query.Get("page"), 1), max((len(all)+size-1)/size, 1)
	var links []string
	add := func(rel string, n int) {
		query.Set("page", strconv.Itoa(n))
		links = append(links, fmt.Sprintf(`<%s?%s>; rel="%s"`, location(r), query.Encode(), rel))
	}
	if at > 1 {
		add("prev", at-1)
	}
	if at < last {
		add("next", at+1)
		add("last", last)
	}
	if at > 1 {
		add("first", 1)
	}
	shown = all[:0]
	if at <= last {
		shown = all[(at-1)*size : min(at*size, len(all))]
	}
	return shown, strings.Join(links, ", ")
}

// location is the address the client used, with any prefix that was stripped
// on the way here.
func location(r *http.Request) string {
	scheme, path := "http", r.URL.EscapedPath()
	if r.TLS != nil || r.URL.Scheme == "https" {
		scheme = "https"
	}
	if sent, err := url.ParseRequestURI(r.RequestURI); err == nil {
		path = sent.EscapedPath()
	}
	return scheme + "://" + r.Host + path
}
