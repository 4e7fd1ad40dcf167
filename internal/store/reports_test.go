package store

import (
	"context"
	"testing"
	"time"

	"ci-bot/internal/build"
	"ci-bot/internal/ci"
	"ci-bot/internal/testenv"
)

// A build whose second artifact cannot be read ends in an error, with only the first's size.
func TestTheSizeBaselineSkipsABuildThatEndedInAnError(t *testing.T) {
	onBoth(t, func(t *testing.T, ctx context.Context, s *Store) {
		save(t, s, ci.State{Subject: subject, Facts: ci.Facts{SHA: "head", Base: "master"},
			Runs: []*ci.Run{{Build: build.Build{ID: "checked", SHA: "head", Phase: build.Ended}, Variant: "lib", Base: "master",
				Findings: ci.Findings{Examining: ci.OfArtifacts}}}})
		asked := noon
		baselineAfter := func(sha string, outcome build.Outcome, sizes []ci.Size) []ci.Size {
			asked = asked.Add(time.Hour)
			head := ci.Branch("a/b", "master", sha)
			save(t, s, ci.State{Subject: head, Facts: ci.Facts{SHA: sha, Base: "master"},
				Runs: []*ci.Run{{Build: build.Build{ID: sha, SHA: sha, AskedAt: asked, Phase: build.Ended, Outcome: outcome}, Variant: "lib",
					Base: "master"}}})
			testenv.OK(t, s.SaveReport(ctx, head, ci.Report{Run: sha, Sizes: sizes}))
			testenv.OK(t, s.Finish(ctx, claim(t, s, Drive, true), time.Time{}, 0))
			return testenv.Must(s.RunToExamine(ctx, "checked"))(t).Base
		}
		passed := []ci.Size{{Path: "lib.so", Bytes: 100}, {Path: "lib.a", Bytes: 200}}
		tooLarge := []ci.Size{{Path: "lib.so", Bytes: 900}, {Path: "lib.a", Bytes: 200}}
		partial := []ci.Size{{Path: "lib.so", Bytes: 110}}

		same(t, []ci.Size(nil), baselineAfter("first", build.Errored, partial))
		same(t, passed, baselineAfter("second", build.Passed, passed))
		same(t, passed, baselineAfter("third", build.Errored, partial))
		same(t, tooLarge, baselineAfter("fourth", build.Failed, tooLarge))
	})
}
