package github

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"time"

	"ci-bot/internal/ci"
)

// IssueEvent is an entry in the history of a repository's issues and pull requests.
type IssueEvent struct {
	At      time.Time
	Subject ci.Subject
	// Labelling is set if somebody applied a label to a pull request.
	Labelling *ci.Labelling
}

type issueEvent struct {
	ID        int64     `json:"id"`
	Event     string    `json:"event"`
	Actor     account   `json:"actor"` // null once the account is deleted
	Label     label     `json:"label"`
	Issue     issueRef  `json:"issue"`
	CreatedAt time.Time `json:"created_at"`
}

// IssueEvents lists the events of all issues and pull requests. Only this tells one use of a label from
// another: a delivery has no id for it.
func (c *Client) IssueEvents(ctx context.Context, repository, etag string, since time.Time) (Changes[IssueEvent], error) {
	return changes(ctx, c, repository, "issues/events", url.Values{}, etag, since, func(e *issueEvent) (IssueEvent, time.Time) {
		event := IssueEvent{At: e.CreatedAt.UTC(), Subject: ci.PR(repository, e.Issue.Number)}
		if e.Event == "labeled" && e.Issue.PullRequest != nil && e.Actor.Login != "" {
			event.Labelling = &ci.Labelling{ID: e.ID, Label: e.Label.Name, By: e.Actor.Login, At: event.At}
		}
		return event, event.At
	})
}

// Labellings picks from IssueEvents those in which somebody applied a label to one pull request.
func (c *Client) Labellings(ctx context.Context, subject ci.Subject, etag string, since time.Time) (found []ci.Labelling, err error) {
	events, err := c.IssueEvents(ctx, subject.Repository, etag, since)
	for _, event := range events.Items {
		if event.Subject == subject && event.Labelling != nil {
			found = append(found, *event.Labelling)
		}
	}
	return found, err
}

// Labels lists a pull request's labels.
func (c *Client) Labels(ctx context.Context, subject ci.Subject) ([]string, error) {
	labels, err := readAll[label](ctx, c, fmt.Sprintf("repos/%s/issues/%d/labels", subject.Repository, subject.Number))
	return labelNames(labels), failure("list the pull request's labels", err)
}

func labelNames(labels []label) (names []string) {
	for _, label := range labels {
		names = append(names, label.Name)
	}
	return names
}

// AddLabel applies a label to a pull request, and leaves its other labels as they are.
func (c *Client) AddLabel(ctx context.Context, subject ci.Subject, name string) error {
	// The library sends a bare list, which GitHub takes but no longer recommends.
	request, err := c.api.NewRequest(http.MethodPost, fmt.Sprintf("repos/%s/issues/%d/labels", subject.Repository, subject.Number),
		map[string][]string{"labels": {name}})
	if err == nil {
		_, err = c.api.Do(ctx, request, nil)
	}
	return failure("apply the label "+name, err)
}

// RemoveLabel takes a label off a pull request. It is no error if the label is not there.
func (c *Client) RemoveLabel(ctx context.Context, subject ci.Subject, name string) error {
	owner, repository := split(subject.Repository)
	// The library puts the name into the address as it is.
	_, err := c.api.Issues.RemoveLabelForIssue(ctx, owner, repository, subject.Number, url.PathEscape(name))
	if status(err) == http.StatusNotFound {
		return nil
	}
	return failure("remove the label "+name, err)
}
