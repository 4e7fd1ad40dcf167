package github

import (
	"context"
	"errors"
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
	// An error of an unknown type, such as a timeout of GitHub's own, is no refusal.
	if !pr.Queued && errors.Is(err, errGraphQL) && !call.Is(err, call.NotDone) && !call.Is(err, call.Unknown) {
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
	repository, err := c.presentName(ctx, subject.Repository)
	if err != nil {
		return queuedPull{}, err
	}
	owner, name := split(repository)
	err = c.graphQL(ctx, subject, "read the merge queue", queueQuery, queueVariables{Owner: owner, Name: name, Number: subject.Number}, &data)
	if err == nil && data.Repository.PullRequest.ID == "" {
		err = &call.Failure{Reason: "GitHub's answer names no pull request"}
	}
	return data.Repository.PullRequest, err
}
