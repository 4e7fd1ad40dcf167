package github

import (
	"cmp"
	"net/http"
	"slices"
)

func (s *Server) listPulls(r *http.Request) answer {
	query := r.URL.Query()
	state, base := cmp.Or(query.Get("state"), "open"), query.Get("base")
	if !slices.Contains([]string{"open", "closed", "all"}, state) {
		return invalid("PullRequest", "state", "state is not one of open, closed, all")
	}
	var found []*issue
	for _, p := range s.issues {
		if p.isPull && (state == "all" || state == p.state()) && (base == "" || base == p.Base) {
			found = append(found, p)
		}
	}
	// Only the order of creation runs newest first unless told otherwise.
	direction := "asc"
	switch query.Get("sort") {
	case "", "created":
		direction = "desc"
	case "updated":
		slices.SortStableFunc(found, func(a, b *issue) int { return a.UpdatedAt.Compare(b.UpdatedAt) })
	}
	if cmp.Or(query.Get("direction"), direction) == "desc" {
		slices.Reverse(found)
	}
	return list(r, found, s.pullJSON)
}

func (s *Server) getPull(r *http.Request) answer {
	p := s.findPull(number(r))
	if p == nil {
		return notFound()
	}
	return ok(s.fullPullJSON(p))
}

func (s *Server) listReviews(r *http.Request) answer {
	p := s.findPull(number(r))
	if p == nil {
		return notFound()
	}
	return list(r, p.reviews, s.reviewJSON)
}
