package web

import (
	"net/http"
	"path"
	"regexp"
	"strings"

	"ci-bot/internal/ci"
)

// This file makes addresses work as people type them.

// redirectTrailingSlash sends the client from a page's or an API route's address with a slash at its end to the one
// without, and reports whether it did. The new address is relative, so that it holds behind a proxy.
func redirectTrailingSlash(w http.ResponseWriter, r *http.Request) bool {
	bare, slashed := strings.CutSuffix(r.URL.EscapedPath(), "/")
	if !slashed || !strings.HasPrefix(bare, "/projects/") && !strings.HasPrefix(bare, apiRoot+"/") || bare != path.Clean(bare) {
		return false
	}
	to := "../" + path.Base(bare)
	if r.URL.RawQuery != "" {
		to += "?" + r.URL.RawQuery
	}
	w.Header().Set("Location", to) // http.Redirect would make it absolute
	w.WriteHeader(http.StatusPermanentRedirect)
	return true
}

// commitID matches a commit's id, which may be cut as short as git allows.
var commitID = regexp.MustCompile(`^[0-9a-f]{4,64}$`)

// head returns the head of a branch that the path names, by its commit's id or the start of that.
func (q *request) head() (ci.Subject, error) {
	named := ci.Branch(q.repository, q.http.PathValue("branch"), strings.ToLower(q.http.PathValue("commit")))
	if !named.IsBranch() || !commitID.MatchString(named.SHA) {
		return named, nil
	}
	heads, err := q.Store.HeadsStartingWith(q.ctx, q.repository, named.Branch, named.SHA)
	if err != nil || len(heads) == 0 {
		return named, err
	}
	if len(heads) > 1 {
		return named, refuse(http.StatusBadRequest, "Several commits of that branch start with %s. Give more digits.", named.SHA)
	}
	return *heads[0], nil
}
