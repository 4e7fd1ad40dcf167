package github

import (
	"fmt"
	"slices"
)

// Comment is a snapshot of an issue comment.
type Comment struct {
	ID           int64
	Author, Body string
	Edits        int
}

// comment is an issue comment, a review or a comment on the diff.
type comment struct {
	Comment
	stamps
	on       *issue
	sha      string // the head it was written against
	reviewID int64  // the review that holds a diff comment
}

// Comment has login comment on issue or pull request n, and returns the ID.
func (s *Server) Comment(n int, login, body string) int64 {
	s.mu.Lock()
	defer s.unlock()
	on := s.findIssue(n)
	if on == nil {
		panic(fmt.Sprintf("github stand-in: no issue %d", n))
	}
	return s.addComment(on, login, body).ID
}

// Review has login submit a review that only comments, and returns its ID.
func (s *Server) Review(n int, login, body string) int64 {
	s.mu.Lock()
	defer s.unlock()
	return s.addReview(s.mustPull(n), login, body).ID
}

// DiffComment has login comment on a line of the diff, and returns the ID. As
// on GitHub, the comment comes inside a review that has no text of its own.
func (s *Server) DiffComment(n int, login, body string) int64 {
	s.mu.Lock()
	defer s.unlock()
	p := s.mustPull(n)
	reviewID := s.addReview(p, login, "").ID
	c := s.newComment(p, login, body)
	c.reviewID = reviewID
	p.diffComments++
	s.diffComments = append(s.diffComments, c)
	s.emit("pull_request_review_comment", diffCommentEvent{s.envelope("created", login), s.diffCommentJSON(c), s.pullJSON(p)})
	return c.ID
}

// EditComment has editor replace the text of an issue comment. Its author
// stays the same.
func (s *Server) EditComment(id int64, editor, body string) {
	s.mu.Lock()
	defer s.unlock()
	s.editComment(s.mustComment(id), editor, body)
}

// DeleteComment has the login by delete an issue comment.
func (s *Server) DeleteComment(id int64, by string) {
	s.mu.Lock()
	defer s.unlock()
	c := s.mustComment(id)
	same := func(other *comment) bool { return other == c }
	s.comments = slices.DeleteFunc(s.comments, same)
	c.on.comments = slices.DeleteFunc(c.on.comments, same)
	c.on.UpdatedAt = s.now()
	s.emit("issue_comment", s.commentEvent("deleted", c, by))
}

// Comments returns the issue comments on n by ascending ID.
func (s *Server) Comments(n int) []Comment {
	s.mu.Lock()
	defer s.unlock()
	on := s.findIssue(n)
	if on == nil {
		return nil
	}
	return convert(on.comments, func(c *comment) Comment { return c.Comment })
}

func (s *Server) newComment(on *issue, login, body string) *comment {
	on.UpdatedAt = s.now()
	return &comment{
		Comment: Comment{ID: s.nextID(), Author: s.account(login).Login, Body: body},
		stamps:  stampsAt(on.UpdatedAt),
		on:      on,
		sha:     on.SHA,
	}
}

func (s *Server) addComment(on *issue, login, body string) *comment {
	c := s.newComment(on, login, body)
	on.comments = append(on.comments, c)
	s.comments = append(s.comments, c)
	s.emit("issue_comment", s.commentEvent("created", c, login))
	return c
}

func (s *Server) addReview(p *issue, login, body string) *comment {
	c := s.newComment(p, login, body)
	p.reviews = append(p.reviews, c)
	// The webhook differs from REST in the case of the state and in its null
	// for an empty body.
	review := s.reviewJSON(c)
	review.State, review.Body = fold(review.State), orNull(body)
	s.emit("pull_request_review", reviewEvent{s.envelope("submitted", login), review, s.pullJSON(p)})
	return c
}

func (s *Server) editComment(c *comment, editor, body string) {
	was := c.Body
	c.Body, c.UpdatedAt = body, s.now()
	c.Edits++
	c.on.UpdatedAt = c.UpdatedAt
	e := s.commentEvent("edited", c, editor)
	e.Changes = &changes{Body: &change{was}}
	s.emit("issue_comment", e)
}

func (s *Server) findComment(id int64) *comment {
	if i := slices.IndexFunc(s.comments, func(c *comment) bool { return c.ID == id }); i >= 0 {
		return s.comments[i]
	}
	return nil
}

func (s *Server) mustComment(id int64) *comment {
	c := s.findComment(id)
	if c == nil {
		panic(fmt.Sprintf("github stand-in: no issue comment %d", id))
	}
	return c
}
