package store

import (
	"context"
	"errors"
	"sync"
	"testing"
	"time"

	"ci-bot/internal/ci"
	"ci-bot/internal/commands"
	"ci-bot/internal/testenv"
)

func TestADoubleClickIsStoredOnce(t *testing.T) {
	onBoth(t, func(t *testing.T, ctx context.Context, s *Store) {
		press := func(by string, verb commands.Verb, seen int, after time.Duration) ci.Press {
			return ci.Press{By: by, At: noon.Add(after), Command: commands.Command{To: commands.Own, Verb: verb}, Seen: seen}
		}
		var clicks sync.WaitGroup
		for range 4 {
			clicks.Go(func() {
				if err := s.AddPress(ctx, subject, press("mara", commands.Run, 0, 0)); err != nil {
					t.Error(err)
				}
			})
		}
		clicks.Wait()
		for _, step := range []struct {
			what  string
			press ci.Press
			count int
		}{
			{"the page was renewed between the clicks", press("mara", commands.Run, 1, 300*time.Millisecond), 1},
			{"the old form is sent again", press("Mara", commands.Run, 0, time.Hour), 1},
			{"somebody else presses", press("noor", commands.Run, 0, time.Hour), 2},
			{"a page that shows the first press", press("mara", commands.Run, 1, time.Hour), 3},
			{"another button", press("mara", commands.Cancel, 1, time.Hour), 4},
			{"the first button, after that other", press("mara", commands.Run, 1, time.Hour), 5},
		} {
			testenv.OK(t, s.AddPress(ctx, subject, step.press))
			if got := testenv.Must(s.Presses(ctx, subject, "mara"))(t).Count; got != step.count {
				t.Errorf("%s: %d presses, not %d", step.what, got, step.count)
			}
		}
		claim(t, s, Drive, true)
		// They count towards the hourly limit of commands, in the order in which they were made.
		last := testenv.Must(s.Inbox(ctx, subject))(t).Comments[4]
		same(t, "press/5", last.ID)
		same(t, 2, last.Earlier)

		for i := range MaxPressesPerHour - 3 {
			testenv.OK(t, s.AddPress(ctx, ci.PR("a/b", 2+i), press("mara", commands.Run, 0, time.Hour)))
		}
		if err := s.AddPress(ctx, ci.Repository("a/b"), press("mara", commands.Pause, 0, time.Hour)); !errors.Is(err, ErrTooManyPresses) {
			t.Errorf("over the limit: %v", err)
		}
		testenv.OK(t, s.AddPress(ctx, ci.Repository("a/b"), press("mara", commands.Pause, 0, 2*time.Hour)))
	})
}
