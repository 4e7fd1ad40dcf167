package store

import (
	"context"
	"fmt"
	"slices"
	"testing"

	"ci-bot/internal/build"
	"ci-bot/internal/ci"
	"ci-bot/internal/testenv"
)

// openAndClosed saves #1, which is open, and #2, which is closed. Both have
// failed with the signature "alike", and no work is left.
func openAndClosed(t *testing.T, s *Store) {
	t.Helper()
	for number, closed := range map[int]bool{1: false, 2: true} {
		pr, id := ci.PR("a/b", number), fmt.Sprint(number)
		save(t, s, ci.State{Subject: pr, Active: true, Facts: ci.Facts{SHA: id, Base: "master", Closed: closed},
			Runs: []*ci.Run{{Build: build.Build{ID: id, SHA: id, Phase: build.Ended, Outcome: build.Failed}, Variant: "unit", Base: "master"}}})
		testenv.OK(t, s.SaveReport(t.Context(), pr, ci.Report{Run: id, Signature: "alike"}))
		execute(t, s, `DELETE FROM work`)
	}
}

// woken names the rows of a kind that there is work on.
func woken(t *testing.T, s *Store, kind Kind) []string {
	t.Helper()
	return column(t, s, `SELECT name FROM work WHERE kind = $1 ORDER BY name`, kind)
}

func TestANewConfigWakesNoClosedPR(t *testing.T) {
	onBoth(t, func(t *testing.T, ctx context.Context, s *Store) {
		testenv.Must(s.RegisterRepository(ctx, "a/b", "old", false, noon))(t)
		openAndClosed(t, s)
		testenv.Must(s.RegisterRepository(ctx, "a/b", "new", false, noon))(t)
		same(t, []string{"a/b#1"}, woken(t, s, Posts))
		same(t, []string{"a/b#1"}, woken(t, s, Drive))
		same(t, []string{"a/b 1"}, woken(t, s, Statuses))
	})
}

func TestAFailureOnTheBaseBranchWakesNoClosedPRsSummary(t *testing.T) {
	onBoth(t, func(t *testing.T, ctx context.Context, s *Store) {
		openAndClosed(t, s)
		master := ci.Branch("a/b", "master", "tip")
		save(t, s, ci.State{Subject: master, Active: true, Facts: ci.Facts{SHA: "tip", Base: "master"},
			Runs: []*ci.Run{{Build: build.Build{ID: "tip", SHA: "tip", Phase: build.Ended, Outcome: build.Failed}, Variant: "unit",
				Base: "master", Findings: ci.Findings{Examining: ci.OfLog}}}})
		testenv.OK(t, s.SaveReport(ctx, master, ci.Report{Run: "tip", Signature: "alike"}))
		same(t, []string{"a/b#1"}, slices.DeleteFunc(woken(t, s, Posts), func(name string) bool { return name == master.String() }))
	})
}
