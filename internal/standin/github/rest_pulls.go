package github

import (
	"cmp"
	"net/http"
	"slices"
)

// onPull makes an endpoint for the pull request whose number is in the path.
func (s *Server) onPull(serve func(*http.Request, *issue) answer) endpoint {
	return func(r *http.Request) answer {
		if p := s.findPull(number(r)); p != nil {
			return serve(r, p)
		}
		return notFound()
	}
}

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

func (s *Server) getPull(_ *http.Request, p *issue) answer {
	if s.replica != nil {
		if old, found := s.replica.pulls[p.Number]; found {
			return ok(old)
		}
		return notFound()
	}
	j := s.fullPullJSON(p)
	// After a push to the base, the first read only sets off the search for conflicts.
	if tip := s.branches[p.Base]; tip != cmp.Or(p.comparedWith, p.BaseSHA) {
		p.comparedWith, j.Mergeable, j.MergeableState = tip, nil, "unknown"
	}
	return ok(j)
}

func (s *Server) listPullDiffComments(r *http.Request, p *issue) answer {
	own := slices.DeleteFunc(slices.Clone(s.diffComments), func(c *comment) bool { return c.on != p })
	return listComments(r, own, r.URL.Query().Get("sort"), s.diffCommentJSON)
}

func (s *Server) listReviews(r *http.Request, p *issue) answer {
	return list(r, p.reviews, s.reviewJSON)
}
