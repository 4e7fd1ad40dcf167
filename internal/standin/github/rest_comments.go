package github

import (
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"
)

const maxCommentLength = 65536

func (s *Server) listAllComments(r *http.Request) answer {
	return listComments(r, s.comments, r.URL.Query().Get("sort"), s.commentJSON)
}

func (s *Server) listDiffComments(r *http.Request) answer {
	return listComments(r, s.diffComments, r.URL.Query().Get("sort"), s.diffCommentJSON)
}

func (s *Server) listIssueComments(r *http.Request) answer {
	on := s.findIssue(number(r))
	if on == nil {
		return notFound()
	}
	return listComments(r, on.comments, "", s.commentJSON)
}

// listComments reads the description to the letter: since means strictly
// after, and direction is ignored without sort.
func listComments[J any](r *http.Request, all []*comment, sortBy string, render func(*comment) J) answer {
	query := r.URL.Query()
	found := slices.Clone(all)
	if query.Has("since") {
		since, err := time.Parse(time.RFC3339, query.Get("since"))
		if err != nil {
			return invalid("IssueComment", "since", "since is not an ISO 8601 timestamp")
		}
		found = slices.DeleteFunc(found, func(c *comment) bool { return !c.UpdatedAt.After(since) })
	}
	if sortBy == "updated" {
		slices.SortStableFunc(found, func(a, b *comment) int { return a.UpdatedAt.Compare(b.UpdatedAt) })
	}
	if sortBy != "" && query.Get("direction") == "desc" {
		slices.Reverse(found)
	}
	return list(r, found, render)
}

func (s *Server) postComment(r *http.Request) answer {
	on := s.findIssue(number(r))
	if on == nil {
		return notFound()
	}
	if s.refusals.locked[on.Number] {
		return failure(http.StatusForbidden, "Unable to create comment because issue is locked.")
	}
	return withCommentBody(r, func(body string) answer {
		s.usage.NewComments++
		return created(s.commentJSON(s.addComment(on, s.opts.Login, body)))
	})
}

// patchComment does not ask whose comment it is: any writer may edit any.
func (s *Server) patchComment(r *http.Request) answer {
	id, err := strconv.ParseInt(r.PathValue("id"), 10, 64)
	c := s.findComment(id)
	if err != nil || c == nil {
		return notFound()
	}
	return withCommentBody(r, func(body string) answer {
		s.usage.Edits++
		s.editComment(c, s.opts.Login, body)
		return ok(s.commentJSON(c))
	})
}

// withCommentBody calls write if r holds a text that GitHub would accept.
func withCommentBody(r *http.Request, write func(body string) answer) answer {
	var in struct {
		Body string `json:"body"`
	}
	switch {
	case !decode(r, &in):
		return badJSON()
	case strings.TrimSpace(in.Body) == "":
		return invalid("IssueComment", "body", "Body cannot be blank")
	case utf8.RuneCountInString(in.Body) > maxCommentLength:
		return invalid("IssueComment", "body", "Body is too long (maximum is 65536 characters)")
	}
	return write(in.Body)
}
