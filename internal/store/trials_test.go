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

func TestATrialIsNoEvidence(t *testing.T) {
	onBoth(t, func(t *testing.T, ctx context.Context, s *Store) {
		// ended saves a subject whose runs ended so, all with one error, and returns the evidence on the last.
		ended := func(subject ci.Subject, trials []bool, outcomes ...build.Outcome) ci.Evidence {
			state := ci.State{Subject: subject, Facts: ci.Facts{SHA: subject.String()[3:4] + fmt.Sprint(subject.Number)}}
			var r *ci.Run
			for i, outcome := range outcomes {
				r = &ci.Run{Serial: i, Variant: "lib", Base: "master", Build: build.Build{ID: fmt.Sprint(subject, i), SHA: state.Facts.SHA,
					AskedAt: time.Now(), Phase: build.Ended, Outcome: outcome, Progress: build.Progress{EndedAt: time.Now()}}}
				if state.Runs = append(state.Runs, r); trials[i] {
					r.Trial, r.ID = &ci.Trial{Purpose: ci.TryOptions}, build.TrialPrefix+r.ID
				}
				r.Report = &ci.Report{Run: r.ID, Signature: "s"}
			}
			save(t, s, state)
			for _, r := range state.Runs {
				testenv.OK(t, s.SaveReport(ctx, subject, *r.Report))
			}
			execute(t, s, `DELETE FROM work`)
			return testenv.Must(s.Thread(ctx, subject))(t).Evidence[r.ID]
		}
		ended(ci.Branch("a/b", "master", "m"), []bool{true}, build.Failed)
		ended(ci.PR("a/b", 1), []bool{true}, build.Failed)
		e := ended(ci.PR("a/b", 2), []bool{true, false}, build.Passed, build.Failed)
		same(t, [2]bool{}, [2]bool{e.Reversed, e.Compared})
		same(t, 0, len(e.Failures[ci.FailureKey{Signature: "s"}].OnPRs))
		same(t, 0, len(testenv.Must(s.LatestResults(ctx, "a/b", "master"))(t)))
	})
}
