package store

import (
	"context"
	"errors"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"ci-bot/internal/build"
	"ci-bot/internal/ci"
	"ci-bot/internal/testenv"
)

func TestDirectivesTakeEffectWithTheirCommentOrNotAtAll(t *testing.T) {
	onBoth(t, func(t *testing.T, ctx context.Context, s *Store) {
		save := func(state ci.State) Lease {
			testenv.OK(t, s.Wake(ctx, Drive, state.Subject.String()))
			lease := claim(t, s, Drive, true)
			testenv.OK(t, s.Save(ctx, lease, ci.State{Subject: state.Subject}, state, nil))
			testenv.OK(t, s.Finish(ctx, lease, time.Time{}, 0))
			return lease
		}
		held := func(id string) []*ci.Run {
			return []*ci.Run{{Variant: "unit", Build: build.Build{ID: id, Phase: build.Waiting, AskedAt: noon}, Admission: ci.Admission{BlockedBy: ci.Blocker{PausedBy: "admin"}}}}
		}
		obeyed := func(directives ...ci.Directive) ci.State {
			return ci.State{Subject: subject, Comments: []*ci.Comment{{ID: "comment/1", Stage: ci.Done}}, Directives: directives}
		}
		change := func(paused bool) ci.Directive {
			return ci.Directive{Pause: &ci.PauseChange{Scopes: []string{""}, ObeyedAt: noon, PauseSetting: ci.PauseSetting{Paused: paused, By: "admin", At: noon}}}
		}
		save(ci.State{Subject: ci.PR("a/b", 2), Runs: held("ours")})
		ended := save(ci.State{Subject: ci.PR("a/bc", 2), Runs: held("theirs")})

		if err := s.Save(ctx, ended, ci.State{Subject: subject}, obeyed(change(true)), nil); !errors.Is(err, ErrLeaseLost) {
			t.Fatalf("saving with no lease: %v", err)
		}
		if testenv.Must(s.Pauses(ctx, "a/b"))(t).Of("unit").Paused {
			t.Error("a save that failed has paused")
		}

		errand := ci.Directive{To: ci.PR("a/b", 3), Errand: &ci.Comment{ID: "errand/1", Errand: &ci.Errand{}}}
		save(obeyed(change(true), errand, errand))
		if inbox := testenv.Must(s.Inbox(ctx, errand.To))(t); len(inbox.Comments) != 1 || !inbox.Pauses.Of("unit").Paused {
			t.Errorf("the inbox is %+v", inbox)
		}
		save(obeyed(change(false)))
		if releases := testenv.Must(s.Pauses(ctx, "a/b"))(t).Releases; len(releases) != 1 || !releases[0].Ends.Equal(noon.Add(ci.ReleaseGap)) {
			t.Errorf("the releases are %+v, not one of a single run", releases)
		}

		testenv.Must(s.FanOut(ctx, claim(t, s, Fanout, true)))(t)
		if diff := cmp.Diff([]string{"a/b#2", "a/b#3"}, column(t, s, `SELECT name FROM work WHERE kind = 'drive' ORDER BY name`)); diff != "" {
			t.Error(diff)
		}
	})
}
