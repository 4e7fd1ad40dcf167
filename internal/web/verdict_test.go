package web

import (
	"strings"
	"testing"

	"ci-bot/internal/build"
	"ci-bot/internal/ci"
	"ci-bot/internal/testenv"
)

func TestOnlyAPullRequestsFailureIsNewInThisPR(t *testing.T) {
	s := newSite(t)
	// Every variant fails alike, so that none is set apart from its siblings.
	fail := func(state ci.State, cause string) {
		for _, r := range state.Runs {
			r.Outcome, r.Report = build.Failed, &ci.Report{Run: r.ID, Signature: cause, Excerpt: []string{cause}}
			testenv.OK(t, s.Store.SaveReport(t.Context(), state.Subject, *r.Report))
		}
		s.save(state)
	}
	master := s.pull(2, 0)
	master.Subject = ci.Branch("a/b", "master", master.Facts.SHA)
	fail(master, "base.h is missing")
	fail(s.pull(1, 0), "cuda.h is missing")

	for _, c := range []struct {
		path, cause string
		isNew       bool
	}{
		{"/projects/a/b/pulls/1", "cuda.h is missing", true},
		{"/projects/a/b/heads/" + master.Facts.SHA + "/master", "base.h is missing", false},
	} {
		page := s.get(c.path).Body.String()
		if !strings.Contains(page, c.cause) {
			t.Errorf("%s does not show the failure:\n%s", c.path, page)
		}
		if got := strings.Contains(page, "New in this PR"); got != c.isNew {
			t.Errorf("%s says \"New in this PR\": got %v, want %v", c.path, got, c.isNew)
		}
	}
}
