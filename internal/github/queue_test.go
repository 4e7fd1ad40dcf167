package github

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"ci-bot/internal/call"
	"ci-bot/internal/ci"
	standin "ci-bot/internal/standin/github"
	"ci-bot/internal/testenv"
)

func TestAnAppUsesTheMergeQueue(t *testing.T) {
	i, ctx := install(t, 7, time.Hour), t.Context()
	i.github.Configure(standin.Settings{Rules: map[string]standin.Rules{"master": {MergeQueue: true}}})
	pr := i.github.PR(i.github.OpenPR(standin.NewPR{Author: "x"}))
	subject, head := ci.PR("a/b", pr.Number), i.github.Push(pr.Number)
	if err := i.Merge(ctx, subject, head, "merge"); !errors.Is(err, ci.ErrQueueRequired) {
		t.Errorf("a direct merge: %v", err)
	}
	if err := i.Enqueue(ctx, subject, pr.SHA); !call.Is(err, call.Outdated) || i.github.PR(pr.Number).Queued {
		t.Errorf("an old head: %v", err)
	}
	for range 2 {
		testenv.OK(t, i.Enqueue(ctx, subject, head))
	}
	if place := testenv.Must(i.Queue(ctx, subject))(t); place != (ci.QueuePlace{Queued: true}) {
		t.Errorf("enqueued: %+v", place)
	}
	for range 2 {
		testenv.OK(t, i.Dequeue(ctx, subject))
	}
	if place := testenv.Must(i.Queue(ctx, subject))(t); place.Queued || place.Reason != "manual" || place.RemovedAt.IsZero() {
		t.Errorf("dequeued: %+v", place)
	}
}

func TestGraphQLErrorsOnAnEnterpriseServer(t *testing.T) {
	for kind, want := range map[string]call.Cause{"FORBIDDEN": call.Denied, "RATE_LIMITED": call.NotDone, "UNPROCESSABLE": call.Refused, "": call.Unknown} {
		mux := http.NewServeMux()
		mux.HandleFunc("POST /api/graphql", func(w http.ResponseWriter, _ *http.Request) {
			_, _ = fmt.Fprintf(w, `{"data": null, "errors": [{"type": %q, "message": "No"}]}`, kind)
		})
		server := httptest.NewServer(mux)
		t.Cleanup(server.Close)
		c := testenv.Must(New(Options{URL: server.URL + "/api/v3", Token: "token"}))(t)
		if err := c.Dequeue(t.Context(), ci.PR("a/b", 1)); !call.Is(err, want) {
			t.Errorf("%s: %v", kind, err)
		}
	}
}

func TestGitHubsOwnFaultDoesNotShowThatItLeftTheQueue(t *testing.T) {
	for _, fault := range []string{
		`{"message": "Something went wrong while executing your query."}`,
		`{"message": "We couldn't respond to your request in time."}`,
		`{"type": "SERVICE_UNAVAILABLE", "message": "Try later."}`,
	} {
		answers := make(chan string, 2)
		answers <- `{"data": {"repository": {"pullRequest": {"id": "PR_1", "isInMergeQueue": false}}}}` // from before it was enqueued
		answers <- `{"data": null, "errors": [` + fault + `]}`
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = fmt.Fprint(w, <-answers) }))
		t.Cleanup(server.Close)
		c := testenv.Must(New(Options{URL: server.URL + "/api/v3", Token: "token"}))(t)
		if err := c.Dequeue(t.Context(), ci.PR("a/b", 1)); err == nil {
			t.Errorf("%s: the pull request is taken to be out of the queue", fault)
		}
	}
}

func TestALimitOnGraphQLIsWaitedOut(t *testing.T) {
	for _, secondary := range []bool{false, true} {
		i, until := install(t, 7, time.Hour), time.Now().Add(10*time.Minute)
		i.github.Limit(standin.Limit{GraphQL: true, Secondary: secondary, Until: until})
		if _, err := i.Queue(t.Context(), i.pr); !call.Is(err, call.NotDone) || call.AsFailure(err).NotBefore.Before(until) {
			t.Errorf("secondary %v: %#v", secondary, err)
		}
		// The REST API has a quota of its own, but shares the secondary limits.
		if _, err := i.Facts(t.Context(), i.pr); (err != nil) != secondary {
			t.Errorf("secondary %v: the REST API gives %v", secondary, err)
		}
	}
}

func TestTheMergeQueueIsAskedUnderTheRepositorysPresentName(t *testing.T) {
	i := install(t, 7, time.Hour)
	i.github.Configure(standin.Settings{Rules: map[string]standin.Rules{"master": {MergeQueue: true}}})
	testenv.OK(t, i.Enqueue(t.Context(), i.pr, i.github.PR(i.pr.Number).SHA))
	i.github.Rename("a/new")
	i.github.AddRepository("a/b", false)
	i.ResolveWith(func(context.Context, string) (Identity, error) { return Identity{ID: 1, Name: "a/new"}, nil })
	if err := i.Dequeue(t.Context(), i.pr); err != nil || i.github.PR(i.pr.Number).Queued {
		t.Errorf("it is still queued: %v", err)
	}
}
