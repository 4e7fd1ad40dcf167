package github_test

import (
	"crypto/hmac"
	"crypto/sha256"
	"fmt"
	"io"
	"strings"
	"testing"

	"ci-bot/internal/standin/github"
)

func TestEvents(t *testing.T) {
	f := setUp(t)
	f.PushBranch("release")
	plain := f.OpenIssue("reporter")
	f.listen()
	var n int
	var id int64
	var sha, group string
	type fields = map[string]string
	// The steps build on each other; the fields are those of the last event.
	for _, step := range []struct {
		act    func()
		events string
		fields fields
	}{
		{func() { f.OpenPR(github.NewPR{}) }, "push pull_request.opened", fields{"pull_request.head.repo.fork": "false"}},
		{func() { n = f.OpenPR(github.NewPR{Author: "author", Fork: true, Draft: true}) }, "pull_request.opened", fields{"pull_request.head.repo.full_name": "author/mxnet"}},
		{func() { sha = f.Push(n) }, "pull_request.synchronize", nil},
		{func() { f.Retarget(n, "release") }, "pull_request.edited", fields{"changes.base.ref.from": "master"}},
		{func() { f.MarkReady(n) }, "pull_request.ready_for_review", fields{"pull_request.draft": "false"}},
		{func() { f.Close(n) }, "pull_request.closed", fields{"pull_request.merged": "false"}},
		{func() { f.Reopen(n) }, "pull_request.reopened", fields{"pull_request.closed_at": "null"}},
		{func() { f.Comment(plain, "reporter", "a") }, "issue_comment.created", fields{"issue.pull_request": "", "issue.html_url": "https://github.invalid/apache/mxnet/issues/1"}},
		{func() { id = f.Comment(n, "author", "a") }, "issue_comment.created", fields{"issue.pull_request.html_url": "https://github.invalid/apache/mxnet/pull/3"}},
		{func() { f.EditComment(id, "editor", "b") }, "issue_comment.edited", fields{"changes.body.from": "a", "comment.user.login": "author", "sender.login": "editor"}},
		{func() { f.DeleteComment(id, "editor") }, "issue_comment.deleted", nil},
		{func() { f.Review(n, "reviewer", "") }, "pull_request_review.submitted", fields{"review.state": "commented", "review.body": "null"}},
		{func() { f.DiffComment(n, "reviewer", "a") }, "pull_request_review.submitted pull_request_review_comment.created", fields{"comment.body": "a"}},
		{func() { f.call(201, "POST "+repo+"/statuses/"+sha, `{"state":"success"}`) }, "status", fields{"context": "default", "sender.login": "bot"}},
		{func() { f.SetCheckRun(sha, "lint", "queued", "") }, "check_run.created", fields{"check_run.conclusion": "null"}},
		{func() { f.SetCheckRun(sha, "lint", "completed", "failure") }, "check_run.completed", fields{"check_run.conclusion": "failure"}},
		{func() { group, _ = f.QueueGroup(n) }, "push merge_group.checks_requested", fields{"merge_group.base_ref": "refs/heads/release"}},
		{func() { f.DropGroup(group) }, "merge_group.destroyed push", fields{"deleted": "true", "head_commit": "null"}},
		{func() { f.MergeBy(n, "maintainer") }, "pull_request.closed push", fields{"ref": "refs/heads/release", "repository.created_at": "1767225600"}},
		{func() { f.DeleteBranch("change-2") }, "push pull_request.closed", fields{"number": "2"}},
	} {
		f.events = nil
		step.act()
		var names []string
		for _, d := range f.events {
			names = append(names, strings.TrimSuffix(d.Event+"."+field(t, d.Body, "action"), "."))
		}
		if got := strings.Join(names, " "); got != step.events {
			t.Fatalf("events %q, want %q", got, step.events)
		}
		for path, want := range step.fields {
			equal(t, step.events+": "+path, field(t, f.events[len(f.events)-1].Body, path), want)
		}
	}
}

func TestDeliveryRequestIsSigned(t *testing.T) {
	f := setUp(t)
	f.listen()
	f.PushBranch("master")
	r, err := f.events[0].Request(t.Context(), "http://bot.invalid/webhook")
	if err != nil {
		t.Fatal(err)
	}
	mac := hmac.New(sha256.New, []byte("secret"))
	if _, err := io.Copy(mac, r.Body); err != nil {
		t.Fatal(err)
	}
	equal(t, "signature", r.Header.Get("X-Hub-Signature-256"), fmt.Sprintf("sha256=%x", mac.Sum(nil)))
	equal(t, "event", r.Header.Get("X-GitHub-Event"), "push")
	equal(t, "delivery", r.Header.Get("X-GitHub-Delivery"), f.events[0].ID)
}
