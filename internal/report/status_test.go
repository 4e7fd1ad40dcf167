package report

import (
	"testing"

	"ci-bot/internal/build"
	"ci-bot/internal/ci"
)

func TestAnOldNameShowsSuccessOnlyForAPass(t *testing.T) {
	w := writer(t, 1, "job")
	for _, c := range []struct {
		what       string
		shown      Status
		outcome    build.Outcome // of job0
		retargeted bool
		want       State
	}{
		{"a new prefix, and a rerun that failed", Status{State: Success, Variant: "job0"}, build.Failed, false, Failure},
		{"a new prefix, and a build that passed", Status{State: Pending, Variant: "job0"}, build.Passed, false, Success},
		{"a new prefix, and a record with no variant", Status{State: Failure}, build.Passed, false, Error},
		{"removed or renamed after a failure", Status{State: Failure, Variant: "gone"}, build.Passed, false, Error},
		{"removed while it built", Status{State: Pending, Variant: "gone"}, build.Passed, false, Error},
		{"removed after a pass", Status{State: Success, Variant: "gone"}, build.Failed, false, Success},
		{"removed after a pass for another base", Status{State: Success, Variant: "gone"}, build.Passed, true, Error},
		{"turned green by an earlier release", Status{State: Success, Description: "Removed from the config"}, build.Passed, false, Error},
	} {
		state, _ := ended(w, 1, c.outcome, "")
		state.Retargeted, c.shown.Name = c.retargeted, "old/name"
		got := w.Statuses([]ci.State{state}, []Status{c.shown})[2]
		if again := w.Statuses([]ci.State{state}, []Status{got})[2]; got.Name != c.shown.Name || got.State != c.want || again != got {
			t.Errorf("%s: got %+v, and then %+v", c.what, got, again)
		}
	}
}
