package store

import (
	"context"
	"fmt"
	"testing"
	"time"

	"ci-bot/internal/ci"
	"ci-bot/internal/testenv"
)

// tallied tallies all that is due, and sums a repository's figures.
func tallied(t *testing.T, s *Store, repository string) (sum ci.Tally) {
	t.Helper()
	testenv.OK(t, s.Wake(t.Context(), Tally, "runs"))
	lease := claim(t, s, Tally, true)
	for testenv.Must(s.TallyRuns(t.Context(), lease))(t) {
	}
	testenv.OK(t, s.Finish(t.Context(), lease, time.Time{}, 0))
	for _, day := range testenv.Must(s.Tallies(t.Context(), repository, time.Unix(0, 0)))(t) {
		sum = sum.Add(day.Tally)
	}
	return sum
}

func TestEachRunIsTalliedOnce(t *testing.T) {
	onBoth(t, func(t *testing.T, ctx context.Context, s *Store) {
		testenv.Must(s.Serve(ctx, "a/b", "", false, noon))(t)
		state := ci.State{Subject: subject, Facts: ci.Facts{SHA: "x"}}
		add := func(variant string, outcome ci.Outcome, report *ci.Report) *ci.Run {
			r := &ci.Run{ID: fmt.Sprint(len(state.Runs)), Serial: len(state.Runs), Variant: variant, Phase: ci.Ended, Outcome: outcome, Report: report,
				Number: 1, SentAt: noon, StartedAt: noon.Add(time.Second), Duration: 10 * time.Second, EndedAt: noon}
			state.Runs = append(state.Runs, r)
			return r
		}
		flake := &ci.Report{Signature: "s", Cause: "timed out"}
		for _, outcome := range []ci.Outcome{ci.Failed, ci.Failed, ci.Passed, ci.Failed, ci.Passed} {
			add("flaky", outcome, map[ci.Outcome]*ci.Report{ci.Failed: flake}[outcome])
		}
		add("limit raised", ci.Failed, &ci.Report{Problems: []string{"too large"}})
		add("limit raised", ci.Passed, &ci.Report{Sizes: []ci.Size{{Bytes: 3}, {Bytes: 4}}})
		add("mended", ci.Failed, flake).SHA = "before"
		add("mended", ci.Passed, nil)
		add("other", ci.Dropped, nil)
		late := add("other", "", nil)
		late.Phase = ci.Building
		save(t, s, state)
		want := ci.Tally{Passed: 4, Failed: 5, Flaky: 3, Builds: 10, WaitedMS: 10_000, UsedMS: 100_000, JudgedMS: 90_000, WastedMS: 10_000, Sized: 1, Bytes: 7}
		same(t, want, tallied(t, s, "a/b"))
		same(t, map[ci.Activity]int{ci.InBuild: 1}, testenv.Must(s.Backlog(ctx))(t).Runs)

		late.Phase, late.Outcome = ci.Ended, ci.Errored
		for _, r := range state.Runs {
			r.Archived = true
		}
		save(t, s, state)
		same(t, want.Add(ci.Tally{Errors: 1, Builds: 1, WaitedMS: 1000, UsedMS: 10_000}), tallied(t, s, "a/b"))
		same(t, []*ci.Flake{{Signature: "s", Failures: 3, Variants: []string{"flaky"}, Day: noon.Truncate(dayLength), Cause: "timed out", Subject: subject}},
			testenv.Must(s.Flakes(ctx, "a/b", noon))(t))

		testenv.Must(s.Prune(ctx, noon))(t)
		same(t, int64(11), tallied(t, s, "a/b").Builds)
		testenv.Must(s.Prune(ctx, noon.Add(dayLength)))(t)
		same(t, ci.Tally{}, tallied(t, s, "a/b"))
	})
}
