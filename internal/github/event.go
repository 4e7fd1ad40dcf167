package github

import (
	"encoding/json"
	"errors"
	"regexp"
	"slices"
	"strings"
	"time"

	"ci-bot/internal/ci"
	"ci-bot/internal/report"
)

// Event is what a delivery means to ci-bot. Most deliveries mean nothing to it, and give an empty Event.
type Event struct {
	Subject ci.Subject
	// RepositoryID stays the same when the repository in Subject gets another name.
	RepositoryID int64
	Hints        []ci.Hint
	// Expected goes with the hints, and says what a reading of the subject should show.
	Expected ci.Hint
	// Label is set if the hints are about a label, and so matter only to a project that uses it.
	Label   *LabelChange
	Comment *Comment
	// DeletedSummary is the id of a deleted comment that was marked as a summary.
	DeletedSummary int64
	Check          *Check
	Rerequest      *Rerequest
}

// LabelChange says that somebody applied a label to a pull request, or removed it.
type LabelChange struct {
	Name, By string
	Applied  bool
	Labels   []string // all that the pull request had afterwards
}

// Check says that a status or a check run has changed. In its Event, only the repository of Subject is set.
type Check struct {
	SHA, Name string
	// By is who wrote it, for a status.
	By       string
	IsStatus bool
}

type account struct {
	Login string `json:"login"`
}

type issueRef struct {
	Number      int       `json:"number"`
	User        account   `json:"user"`
	PullRequest *struct{} `json:"pull_request"`
}

type commentPayload struct {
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
		ID       int64  `json:"id"`
		FullName string `json:"full_name"`
	} `json:"repository"`
	Issue       issueRef       `json:"issue"`
	PullRequest pullRequest    `json:"pull_request"`
	Comment     commentPayload `json:"comment"`
	Review      commentPayload `json:"review"`
	Changes     struct {
		Base  *struct{} `json:"base"`
		Title *struct{} `json:"title"`
	} `json:"changes"`
	Sender account `json:"sender"`
	Label  label   `json:"label"`

	Ref        string `json:"ref"` // push
	Before     string `json:"before"`
	After      string `json:"after"`
	Deleted    bool   `json:"deleted"`
	Reason     string `json:"reason"` // merge_group
	MergeGroup struct {
		Ref string `json:"head_ref"`
		SHA string `json:"head_sha"`
	} `json:"merge_group"`

	SHA        string       `json:"sha"` // status
	Context    string       `json:"context"`
	CheckRun   checkPayload `json:"check_run"`
	CheckSuite checkPayload `json:"check_suite"`
}

var readers = map[string]func(payload) (Event, error){
	"pull_request":  payload.pullRequest,
	"issue_comment": payload.issueComment,
	// All that matters of a rename or a transfer is the repository's id and its new name.
	"repository": func(payload) (Event, error) { return Event{}, nil },
	"push": func(p payload) (Event, error) {
		if p.Deleted {
			return p.branch(p.Ref, p.Before, ci.HintFacts)
		}
		return p.branch(p.Ref, p.After, ci.HintHead)
	},
	"merge_group": func(p payload) (Event, error) {
		if p.Action == "destroyed" && p.Reason != "merged" {
			return p.branch(p.MergeGroup.Ref, p.MergeGroup.SHA, ci.HintDropped)
		} else if p.Action == "checks_requested" {
			return p.branch(p.MergeGroup.Ref, p.MergeGroup.SHA, ci.HintHead)
		}
		return p.branch(p.MergeGroup.Ref, p.MergeGroup.SHA, ci.HintFacts)
	},
	"status": func(p payload) (Event, error) {
		return p.check(Check{SHA: p.SHA, Name: p.Context, By: p.Sender.Login, IsStatus: true})
	},
	"check_run":   payload.checkRun,
	"check_suite": payload.checkSuite,
	"pull_request_review": func(p payload) (Event, error) {
		p.Review.CreatedAt = p.Review.SubmittedAt
		return p.comment("submitted", review, issueRef{Number: p.PullRequest.Number, User: p.PullRequest.User}, p.Review)
	},
	"pull_request_review_comment": func(p payload) (Event, error) {
		return p.comment("created", diffComment, issueRef{Number: p.PullRequest.Number, User: p.PullRequest.User}, p.Comment)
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
	event, err := read(p)
	event.Subject.Repository, event.RepositoryID = strings.ToLower(p.Repository.FullName), p.Repository.ID // set even if there is an error
	return event, err
}

func (p payload) pullRequest() (Event, error) {
	event := Event{Subject: ci.PR(p.Repository.FullName, p.PullRequest.Number)}
	switch {
	case p.PullRequest.Number <= 0:
		return Event{}, errIncomplete
	case slices.Contains([]string{"opened", "synchronize", "reopened", "ready_for_review", "stacked"}, p.Action), p.Action == "edited" && p.Changes.Base != nil:
		event.Hints = []ci.Hint{ci.HintHead}
	case p.Action == "closed" || p.Action == "converted_to_draft" || p.Action == "dequeued", p.Action == "edited" && p.Changes.Title != nil:
		event.Hints = []ci.Hint{ci.HintFacts}
	case p.Action == "labeled" || p.Action == "unlabeled":
		event.Hints = []ci.Hint{ci.HintFacts}
		event.Label = &LabelChange{Name: p.Label.Name, By: p.Sender.Login, Applied: p.Action == "labeled", Labels: labelNames(p.PullRequest.Labels)}
	default:
		return event, nil
	}
	event.Expected = ci.HintExpect(p.PullRequest.facts(), p.Before)
	return event, nil
}

var commitID = regexp.MustCompile(`^[0-9a-f]{40,64}$`)

func (p payload) branch(ref, sha string, hint ci.Hint) (Event, error) {
	if !commitID.MatchString(sha) {
		return Event{}, errIncomplete
	}
	name, isBranch := strings.CutPrefix(ref, "refs/heads/")
	if !isBranch || name == "" {
		return Event{}, nil
	}
	event := Event{Subject: ci.Branch(p.Repository.FullName, name, sha), Hints: []ci.Hint{hint}}
	if hint == ci.HintHead || p.Deleted {
		event.Expected = ci.HintExpect(ci.Facts{SHA: sha, Closed: p.Deleted}, p.Before)
	}
	return event, nil
}

func (p payload) check(c Check) (Event, error) {
	if !commitID.MatchString(c.SHA) {
		return Event{}, errIncomplete
	}
	return Event{Subject: ci.PR(p.Repository.FullName, 0), Check: &c}, nil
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

// comment reads the event of a comment or a review. It ignores every action but the one that creates it, since
// anyone with write access can edit anyone's comment.
func (p payload) comment(action, kind string, on issueRef, w commentPayload) (Event, error) {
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
