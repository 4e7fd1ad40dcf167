package store

import (
	"context"
	"fmt"
	"testing"
	"time"

	"ci-bot/internal/ci"
	"ci-bot/internal/testenv"
)

func TestARuleThatWasRelaxedMakesNoFlake(t *testing.T) {
	for flaky, failure := range map[bool]*ci.Report{true: {Signature: "s"}, false: {Signature: "s", Problems: []string{"too large"}}} {
		t.Run(fmt.Sprint("flaky=", flaky), func(t *testing.T) {
			onBoth(t, func(t *testing.T, ctx context.Context, s *Store) {
				// ended saves a pull request with runs that ended so, and returns the evidence on them.
				ended := func(number int, outcomes ...ci.Outcome) map[string]ci.Evidence {
					state := ci.State{Subject: ci.PR("a/b", number), Facts: ci.Facts{SHA: fmt.Sprint("sha", number)}}
					for i, outcome := range outcomes {
						r := &ci.Run{ID: fmt.Sprint(number, outcome), Serial: i, Variant: "lib", SHA: state.Facts.SHA, Base: "master", Phase: ci.Ended, Outcome: outcome, EndedAt: time.Now()}
						if state.Runs = append(state.Runs, r); outcome == ci.Failed {
							r.Report = failure
							execute(t, s, fmt.Sprintf(`INSERT INTO reports (run, subject, repository, signature, made_at, sized, data)
								VALUES ('%s', '%s', 'a/b', 's', NOW, FALSE, '%s')`, r.ID, state.Subject, testenv.Must(document{failure}.Value())(t)))
						}
					}
					save(t, s, state)
					return testenv.Must(s.Thread(ctx, state.Subject))(t).Evidence
				}
				here := ended(1, ci.Failed, ci.Passed)
				same(t, [2]bool{flaky, flaky}, [2]bool{here["1failed"].Reversed, here["1passed"].Reversed})
				same(t, []ci.Sighting{{Subject: ci.PR("a/b", 1), SHA: "sha1", Reversed: flaky}}, ended(2, ci.Failed)["2failed"].Elsewhere)
			})
		})
	}
}
