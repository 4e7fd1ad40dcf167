package github

import (
	"context"
	"errors"
	"net/http"
	"strings"
	"time"

	"ci-bot/internal/call"
	"ci-bot/internal/ci"
)

// Only the GraphQL API can take a pull request out of the merge queue, or say whether it is there.
const (
	queueQuery = `query($owner: String!, $name: String!, $number: Int!) {
  repository(owner: $owner, name: $name) {
    pullRequest(number: $number) {
      id headRefOid merged isInMergeQueue
      timelineItems(last: 1, itemTypes: [REMOVED_FROM_MERGE_QUEUE_EVENT]) { nodes { ... on RemovedFromMergeQueueEvent { createdAt reason } } }
    }
  }
}`
	enqueueMutation = `mutation($id: ID!, $head: GitObjectID!) { enqueuePullRequest(input: {pullRequestId: $id, expectedHeadOid: $head}) { clientMutationId } }`
	dequeueMutation = `mutation($id: ID!) { dequeuePullRequest(input: {id: $id}) { clientMutationId } }`
)

type queueVariables struct {
	Owner  string `json:"owner,omitempty"`
	Name   string `json:"name,omitempty"`
	Number int    `json:"number,omitempty"`
	ID     string `json:"id,omitempty"`
	Head   string `json:"head,omitempty"`
}

type queuedPull struct {
	ID       string `json:"id"`
	Head     string `json:"headRefOid"`
	Merged   bool   `json:"merged"`
	Queued   bool   `json:"isInMergeQueue"`
	Removals struct {
		Nodes []struct {
			At     time.Time `json:"createdAt"`
			Reason string    `json:"reason"`
		} `json:"nodes"`
	} `json:"timelineItems"`
}

// Queue reads where a pull request stands with the merge queue.
func (c *Client) Queue(ctx context.Context, subject ci.Subject) (ci.QueuePlace, error) {
	pr, err := c.queuedPull(ctx, subject)
	place := ci.QueuePlace{Queued: pr.Queued, Merged: pr.Merged}
	for _, removal := range pr.Removals.Nodes {
		place.RemovedAt, place.Reason = removal.At, removal.Reason
	}
	return place, err
}

// Enqueue adds a pull request to the merge queue, provided that its head is still this commit.
func (c *Client) Enqueue(ctx context.Context, subject ci.Subject, sha string) error {
	switch pr, err := c.queuedPull(ctx, subject); {
	case call.Is(err, call.Unknown): // it was only a read
		return &call.Failure{Cause: call.NotDone, Reason: call.AsFailure(err).Reason, Err: err}
	case err != nil:
		return err
	case pr.Head != sha:
		return &call.Failure{Cause: call.Outdated, Reason: "The pull request has changed"}
	case pr.Queued:
		return nil
	default:
		err = c.graphQL(ctx, subject, "add it to the merge queue", enqueueMutation, queueVariables{ID: pr.ID, Head: sha}, nil)
		if err != nil && strings.Contains(err.Error(), "already in the queue") {
			return nil
		}
		return err
	}
}

// Dequeue takes a pull request out of the merge queue. It succeeds for one that is not there.
func (c *Client) Dequeue(ctx context.Context, subject ci.Subject) error {
	pr, err := c.queuedPull(ctx, subject)
	if err != nil {
		return err
	}
	// The reading may be from before it was enqueued, so it is believed only once GitHub has refused too.
	err = c.graphQL(ctx, subject, "take it out of the merge queue", dequeueMutation, queueVariables{ID: pr.ID}, nil)
	// "Something went wrong" is how GitHub words a fault or a timeout of its own, which is no refusal.
	if !pr.Queued && errors.Is(err, errGraphQL) && !call.Is(err, call.NotDone) && !strings.Contains(err.Error(), "Something went wrong") {
		return nil
	}
	return err
}

func (c *Client) queuedPull(ctx context.Context, subject ci.Subject) (queuedPull, error) {
	var data struct {
		Repository struct {
			PullRequest queuedPull `json:"pullRequest"`
		} `json:"repository"`
	}
	owner, name := split(subject.Repository)
	err := c.graphQL(ctx, subject, "read the merge queue", queueQuery, queueVariables{Owner: owner, Name: name, Number: subject.Number}, &data)
	if err == nil && data.Repository.PullRequest.ID == "" {
		err = &call.Failure{Reason: "GitHub's answer names no pull request"}
	}
	return data.Repository.PullRequest, err
}

// errGraphQL is in the failure of a request that GitHub answered with a list of errors.
var errGraphQL = errors.New("GraphQL error")

// graphQL sends one query or mutation. Its errors come with the status 200.
func (c *Client) graphQL(ctx context.Context, subject ci.Subject, doing, query string, variables queueVariables, data any) error {
	path := "graphql"
	if strings.HasSuffix(c.api.BaseURL.Path, "/api/v3/") { // GitHub Enterprise Server has it at /api/graphql
		path = "../graphql"
	}
	request, err := c.api.NewRequest(http.MethodPost, path, struct {
		Query     string         `json:"query"`
		Variables queueVariables `json:"variables"`
	}{query, variables})
	answer := struct {
		Data   any `json:"data"`
		Errors []struct {
			Type    string `json:"type"`
			Message string `json:"message"`
		} `json:"errors"`
	}{Data: data}
	if err == nil {
		_, err = c.api.Do(onBehalfOf(ctx, subject.Repository), request, &answer)
	}
	if err != nil || len(answer.Errors) == 0 {
		return failure(doing, err)
	}
	first := answer.Errors[0]
	f := &call.Failure{Reason: "GitHub says: " + first.Message, Err: errGraphQL}
	switch first.Type {
	case "UNPROCESSABLE":
		f.Cause = causeOfRefusal(first.Message)
	case "FORBIDDEN", "INSUFFICIENT_SCOPES":
		f.Cause, f.Reason = call.Denied, "GitHub does not let ci-bot "+doing
	case "NOT_FOUND":
		f.Cause = call.Missing
	case "RATE_LIMITED", "RATE_LIMIT":
		f.Cause = call.NotDone
	}
	return f
}
