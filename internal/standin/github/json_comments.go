package github

import (
	"fmt"
	"time"
)

// remarkJSON is what the three kinds of comment have in common.
type remarkJSON struct {
	identity
	User        *userJSON `json:"user"`
	Body        *string   `json:"body"`
	Association string    `json:"author_association"`
	HTMLURL     string    `json:"html_url"`
}

func (s *Server) remarkJSON(c *comment, anchor string) remarkJSON {
	return remarkJSON{
		identify(c.ID), s.account(c.Author), new(c.Body), association,
		fmt.Sprintf("%s#%s%d", s.htmlURL(c.on), anchor, c.ID),
	}
}

type commentJSON struct {
	remarkJSON
	stamps
	URL      string `json:"url"`
	IssueURL string `json:"issue_url"`
	App      null   `json:"performed_via_github_app"`
}

func (s *Server) commentJSON(c *comment) commentJSON {
	return commentJSON{
		remarkJSON: s.remarkJSON(c, "issuecomment-"), stamps: c.stamps,
		URL: s.api("/issues/comments/%d", c.ID), IssueURL: s.api("/issues/%d", c.on.Number),
	}
}

// reviewJSON has no updated_at, so REST cannot tell that a review was edited.
type reviewJSON struct {
	remarkJSON
	State       string          `json:"state"`
	CommitID    string          `json:"commit_id"`
	SubmittedAt time.Time       `json:"submitted_at"`
	PullURL     string          `json:"pull_request_url"`
	Links       map[string]href `json:"_links"`
}

func (s *Server) reviewJSON(c *comment) reviewJSON {
	remark, pull := s.remarkJSON(c, "pullrequestreview-"), s.api("/pulls/%d", c.on.Number)
	return reviewJSON{
		remarkJSON: remark, State: "COMMENTED", CommitID: c.sha, SubmittedAt: c.CreatedAt, PullURL: pull,
		Links: map[string]href{"html": {remark.HTMLURL}, "pull_request": {pull}},
	}
}

type diffCommentJSON struct {
	remarkJSON
	stamps
	URL              string          `json:"url"`
	PullURL          string          `json:"pull_request_url"`
	ReviewID         int64           `json:"pull_request_review_id"`
	CommitID         string          `json:"commit_id"`
	OriginalCommitID string          `json:"original_commit_id"`
	Path             string          `json:"path"`
	DiffHunk         string          `json:"diff_hunk"`
	Line             int             `json:"line"`
	Side             string          `json:"side"`
	Links            map[string]href `json:"_links"`
}

func (s *Server) diffCommentJSON(c *comment) diffCommentJSON {
	remark := s.remarkJSON(c, "discussion_r")
	url, pull := s.api("/pulls/comments/%d", c.ID), s.api("/pulls/%d", c.on.Number)
	return diffCommentJSON{
		remarkJSON: remark, stamps: c.stamps, URL: url, PullURL: pull, ReviewID: c.reviewID,
		// commit_id follows the head while the line survives; only the original
		// says what the author saw.
		CommitID: c.on.SHA, OriginalCommitID: c.sha,
		Path: "README.md", DiffHunk: "@@ -0,0 +1 @@\n+A new line.", Line: 1, Side: "RIGHT",
		Links: map[string]href{"self": {url}, "html": {remark.HTMLURL}, "pull_request": {pull}},
	}
}
