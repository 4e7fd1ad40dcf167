package store

import (
	"context"
	"testing"

	"ci-bot/internal/build"
	"ci-bot/internal/ci"
	"ci-bot/internal/testenv"
)

// PostgreSQL refuses a NUL, and bytes that are not UTF-8, in any text: one to store, or one to look for.
func TestAnyBytesCanBeStoredAndLookedFor(t *testing.T) {
	for _, text := range []string{"nul\x00", "latin-1 \xe9", "cut short \xe6\x9e", "surrogate \xed\xa0\x80"} {
		onBoth(t, func(t *testing.T, ctx context.Context, s *Store) {
			report := &ci.Report{Run: "failed", Signature: text, Tests: []string{text}}
			state := ci.State{Subject: subject, Facts: ci.Facts{SHA: "x", Title: text}, Audit: []ci.Entry{{Reason: text}}}
			for serial, outcome := range []build.Outcome{build.Failed, build.Passed} {
				state.Runs = append(state.Runs, &ci.Run{Build: build.Build{ID: string(outcome), Job: text, Phase: build.Ended, Outcome: outcome, Progress: build.Progress{EndedAt: noon}},
					Serial: serial, Variant: text, Base: text, Findings: ci.Findings{Report: report}})
			}
			save(t, s, state)
			testenv.OK(t, s.SaveReport(ctx, subject, *report))
			same(t, int64(1), tallied(t, s, "a/b").Passed)
			same(t, 1, len(testenv.Must(s.Flakes(ctx, "a/b", noon))(t)))

			same(t, true, testenv.Must(s.AddComment(ctx, subject, &ci.Comment{ID: "comment/1", Author: text}))(t))
			testenv.OK(t, s.AddHints(ctx, subject, ci.Hint(text)))
			inbox := testenv.Must(s.Inbox(ctx, subject))(t)
			same(t, [2]int{1, 1}, [2]int{len(inbox.Comments), len(inbox.Hints)})
			state.Audit = nil
			testenv.OK(t, s.Save(ctx, claim(t, s, Drive, true), state, state, inbox.Hints))
			same(t, 0, len(testenv.Must(s.Inbox(ctx, subject))(t).Hints))

			same(t, false, testenv.Must(s.State(ctx, ci.Branch("a/b", text, text)))(t).Facts.Known())
			testenv.OK(t, s.Audit(ctx, text, func(subject string, _ ci.Entry) error {
				t.Errorf("%q has an entry", subject)
				return nil
			}))
		})
	}
}
