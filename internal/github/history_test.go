package github

import (
	"fmt"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"

	"ci-bot/internal/ci"
	standin "ci-bot/internal/standin/github"
	"ci-bot/internal/testenv"
)

func TestComparingCommits(t *testing.T) {
	github, c, _ := setUp(t)
	root := github.Branch("master")
	renamed := github.Commit([]string{root}, standin.File{Name: "docs/a.md", RenamedFrom: "src/a.cc"})
	other := github.Commit([]string{root}, standin.File{Name: "b"})
	var many []standin.File
	var listed []string
	for i := range 301 {
		many, listed = append(many, standin.File{Name: fmt.Sprint(i)}), append(listed, fmt.Sprint(i))
	}
	for _, test := range []struct {
		base, head string
		want       ci.Comparison
	}{
		{root, root, ci.Comparison{Status: ci.Identical}},
		{root, renamed, ci.Comparison{Status: ci.Ahead, AheadBy: 1, Files: ci.Files{Names: []string{"docs/a.md", "src/a.cc"}}}},
		{renamed, root, ci.Comparison{Status: ci.Behind, BehindBy: 1}},
		{renamed, other, ci.Comparison{Status: ci.Diverged, AheadBy: 1, BehindBy: 1, Files: ci.Files{Names: []string{"b"}}}},
		{renamed, github.Commit([]string{renamed, other}), ci.Comparison{Status: ci.Ahead, AheadBy: 2, Files: ci.Files{Names: []string{"b"}}}},
		{root, github.Commit([]string{root}, many...), ci.Comparison{Status: ci.Ahead, AheadBy: 1, Files: ci.Files{Names: listed[:300], CutShort: true}}},
	} {
		if diff := cmp.Diff(test.want, testenv.Must(c.Compare(t.Context(), "a/b", test.base, test.head))(t)); diff != "" {
			t.Error(diff)
		}
	}
}

func TestListingFirstParentCommitsAndTheirPullRequests(t *testing.T) {
	github, c, _ := setUp(t)
	root, n := github.Branch("master"), github.OpenPR(standin.NewPR{Author: "x", Title: "Break it"})
	side := github.Push(n)
	var want []string
	for range 120 {
		want = append(want, github.PushBranch("master"))
	}
	github.MergeBy(n, "y")
	tip := github.Branch("master")
	list := func(base, head string) ci.Commits { return testenv.Must(c.Commits(t.Context(), "a/b", base, head))(t) }
	if got := list(root, tip); !slices.Equal(got.SHAs, append(want, tip)) {
		t.Errorf("over two pages and a merge: %+v", got)
	}
	for _, base := range []string{side, github.Commit([]string{root}), github.Commit(nil)} {
		if got := list(base, tip); !got.Diverged || got.SHAs != nil {
			t.Errorf("from a commit that is no first parent: %+v", got)
		}
	}
	far := tip
	for range ci.MaxListedCommits + 1 {
		far = github.Commit([]string{far})
	}
	before := github.Usage().Requests
	if got := list(tip, far); !got.TooMany || github.Usage().Requests != before+1 {
		t.Errorf("too many: %+v, after %d requests", got, github.Usage().Requests-before)
	}

	open := github.PR(github.OpenPR(standin.NewPR{Author: "z"})).SHA
	for sha, want := range map[string]ci.MergedPR{tip: {Number: n, Author: "x", Title: "Break it"}, want[0]: {}, open: {}} {
		if got := testenv.Must(c.MergedPR(t.Context(), "a/b", "master", sha))(t); got != want {
			t.Errorf("got %+v, want %+v", got, want)
		}
	}
}
