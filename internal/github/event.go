package github

import (
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"time"

	"ci-bot/internal/ci"
	"ci-bot/internal/report"
)

// Event is what a delivery means to ci-bot. Most mean nothing, and are empty.
type Event struct {
	Subject ci.Subject
	Hints   []ci.Hint
	Comment *Comment
	// DeletedSummary is the id of a deleted comment that was marked as a summary.
	DeletedSummary int64
}

type account struct {
	Login string `json:"login"`
}

type numbered struct {
	Number      int       `json:"number"`
	User        account   `json:"user"`
	PullRequest *struct{} `json:"pull_request"`
}

type written struct {
	ID          int64     `json:"id"`
	User        account   `json:"user"`
	Body        string    `json:"body"`
	CreatedAt   time.Time `json:"created_at"`
	SubmittedAt time.Time `json:"submitted_at"`
}

// payload holds only the fields that are used. The library's parser fails on any
// badly typed field, needed or not, and GitHub sends some.
type payload struct {
	Action     string `json:"action"`
	Repository struct {
		FullName string `json:"full_name"`
	} `json:"repository"`
	Issue       numbered `json:"issue"`
	PullRequest numbered `json:"pull_request"`
	Comment     written  `json:"comment"`
	Review      written  `json:"review"`
	Changes     struct {
		Base *struct{} `json:"base"`
	} `json:"changes"`
}

var readers = map[string]func(payload) (Event, error){
	"pull_request":  payload.pullRequest,
	"issue_comment": payload.issueComment,
	"pull_request_review": func(p payload) (Event, error) {
		p.Review.CreatedAt = p.Review.SubmittedAt
		return p.comment("submitted", review, p.PullRequest, p.Review)
	},
	"pull_request_review_comment": func(p payload) (Event, error) {
		return p.comment("created", diffComment, p.PullRequest, p.Comment)
	},
}

var errIncomplete = errors.New("the payload lacks a field that its event always has")

// parseEvent reads a delivery's JSON. name is its X-GitHub-Event header.
func parseEvent(name string, body []byte) (Event, error) {
	read, ok := readers[name]
	if !ok {
		return Event{}, json.Unmarshal(body, &struct{}{})
	}
	var p payload
	if err := json.Unmarshal(body, &p); err != nil {
		return Event{}, err
	}
	if p.Repository.FullName == "" {
		return Event{}, errIncomplete
	}
	return read(p)
}

func (p payload) pullRequest() (Event, error) {
	event := Event{Subject: ci.PR(p.Repository.FullName, p.PullRequest.Number)}
	switch {
	case p.PullRequest.Number <= 0:
		return Event{}, errIncomplete
	case slices.Contains([]string{"opened", "synchronize", "reopened", "ready_for_review"}, p.Action), p.Action == "edited" && p.Changes.Base != nil:
		event.Hints = []ci.Hint{ci.HintHead}
	case p.Action == "closed" || p.Action == "converted_to_draft":
		event.Hints = []ci.Hint{ci.HintFacts}
	}
	return event, nil
}

func (p payload) issueComment() (Event, error) {
	event, err := p.comment("created", issueComment, p.Issue, p.Comment)
	if event.Comment != nil {
		event.Comment.OnIssue = p.Issue.PullRequest == nil
	}
	if p.Action == "deleted" && strings.Contains(p.Comment.Body, report.Marker(report.SummaryName)) {
		event.DeletedSummary = p.Comment.ID
	}
	return event, err
}

// comment counts only the action that makes a comment: anyone with write access
// can edit anyone's.
func (p payload) comment(action, kind string, on numbered, w written) (Event, error) {
	event := Event{Subject: ci.PR(p.Repository.FullName, on.Number)}
	if on.Number <= 0 || w.ID <= 0 {
		return Event{}, errIncomplete
	}
	if p.Action == action {
		event.Comment = new(newComment(kind, w.ID, event.Subject, w.User.Login, w.Body, w.CreatedAt, w.CreatedAt))
		event.Comment.Delivered, event.Comment.Opener = true, on.User.Login
	}
	return event, nil
}
