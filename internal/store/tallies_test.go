package store

import (
	"context"
	"fmt"
	"testing"
	"time"

	"ci-bot/internal/build"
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
		testenv.Must(s.RegisterRepository(ctx, "a/b", "", false, noon))(t)
		state := ci.State{Subject: subject, Facts: ci.Facts{SHA: "x"}}
		add := func(variant string, outcome build.Outcome, report *ci.Report) *ci.Run {
			r := &ci.Run{Build: build.Build{ID: fmt.Sprint(len(state.Runs)), Phase: build.Ended, Outcome: outcome,
				Progress:   build.Progress{Number: 1, StartedAt: noon.Add(time.Second), Duration: 10 * time.Second, EndedAt: noon},
				Submission: build.Submission{SentAt: noon}},
				Serial: len(state.Runs), Variant: variant, Findings: ci.Findings{Report: report}}
			state.Runs = append(state.Runs, r)
			return r
		}
		flake := &ci.Report{Signature: "s", Cause: "timed out"}
		for _, outcome := range []build.Outcome{build.Failed, build.Failed, build.Passed, build.Failed, build.Passed} {
			add("flaky", outcome, map[build.Outcome]*ci.Report{build.Failed: flake}[outcome])
		}
		add("limit raised", build.Failed, &ci.Report{Problems: []string{"too large"}})
		add("limit raised", build.Passed, &ci.Report{Sizes: []ci.Size{{Bytes: 3}, {Bytes: 4}}})
		add("mended", build.Failed, flake).SHA = "before"
		add("mended", build.Passed, nil)
		add("other", build.Dropped, nil)
		late := add("other", "", nil)
		late.Phase = build.Building
		save(t, s, state)
		want := ci.Tally{Passed: 4, Failed: 5, Flaky: 3, Builds: 10, WaitedMS: 10_000, UsedMS: 100_000, JudgedMS: 90_000, WastedMS: 10_000, Sized: 1, Bytes: 7}
		same(t, want, tallied(t, s, "a/b"))
		same(t, map[ci.Activity]int{ci.InBuild: 1}, testenv.Must(s.Backlog(ctx))(t).Runs)

		late.Phase, late.Outcome = build.Ended, build.Errored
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
