package github

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"ci-bot/internal/commands"
	"ci-bot/internal/testenv"
)

func TestGitHubsExamplePayloads(t *testing.T) {
	const pr, issue = "codertocat/hello-world#2", "codertocat/hello-world#1"
	want := map[string]string{
		"issue_comment.created.json":               issue + " comment/492700400 by Codertocat on an issue",
		"derived/issue_comment.created.on_pr.json": issue + " comment/492700400 by Codertocat run",
		"pull_request_review.submitted.json":       pr + " review/237895671 by Codertocat",
		"pull_request_review_comment.created.json": pr + " diff/284312630 by Codertocat",
		"pull_request.opened.json":                 pr + " [head]",
		"pull_request.synchronize.json":            pr + " [head]",
		"pull_request.reopened.json":               pr + " [head]",
		"pull_request.ready_for_review.json":       pr + " [head]",
		"derived/pull_request.edited.json":         pr + " [head]",
		"merge_group.checks_requested.json":        "octo-org/octo-repo@gh-readonly-queue/main/pr-104-929f8209d40f77f4abc622a499c93a83babdbe64 2ffea6db159f6b6c47a24e778fb9ef40cf6b1c7d [head]",
		"status.json":                              "{6113728f27ae82c7b1a177c8d03f9e96e0adf246 default Codertocat true}",
		"push.json":                                "codertocat/hello-world@master 6113728f27ae82c7b1a177c8d03f9e96e0adf246 [head]",
		"check_run.rerequested.json":               "{d6fde92930d4715a2b49857d24b940956b26d2d3 randscape  false}",
		"derived/check_run.rerequested.json":       "{d6fde92930d4715a2b49857d24b940956b26d2d3 randscape  false}",
		"pull_request.labeled.json":                pr + " [facts] {bug Codertocat true [bug]}",
		"pull_request.closed.json":                 pr + " [facts]",
	}
	folder := testenv.Shared(t, "webhooks")
	for _, pattern := range []string{"*.json", "derived/*.json"} {
		for _, path := range testenv.Must(filepath.Glob(filepath.Join(folder, pattern)))(t) {
			name := filepath.ToSlash(testenv.Must(filepath.Rel(folder, path))(t))
			kind, _, _ := strings.Cut(filepath.Base(path), ".")
			event, err := parseEvent(kind, testenv.Must(os.ReadFile(path))(t))
			if got := meaning(event); err != nil || got != want[name] {
				t.Errorf("%s: got %q, %v; want %q", name, got, err, want[name])
			}
			delete(want, name)
		}
	}
	if len(want) > 0 {
		t.Errorf("not found: %v", want)
	}
}

func meaning(e Event) (text string) {
	if c := e.Comment; c != nil && !c.CreatedAt.IsZero() {
		text = fmt.Sprint(e.Subject, " ", c.ID, " by ", c.Author)
		if c.OnIssue {
			text += " on an issue"
		}
		if record := c.Record(commands.Vocabulary{Names: []string{"bot"}}, "robot"); record != nil {
			text += " " + string(record.Commands[0].Verb)
		}
	}
	if e.Check != nil {
		text = fmt.Sprint(*e.Check)
	}
	if len(e.Hints) > 0 {
		text = fmt.Sprint(e.Subject, " ", e.Hints)
	}
	if e.Label != nil {
		text += fmt.Sprint(" ", *e.Label)
	}
	return text
}
