package publish

import (
	"fmt"
	"testing"
	"time"

	"ci-bot/internal/build"
	"ci-bot/internal/call"
	"ci-bot/internal/ci"
	"ci-bot/internal/store"
	"ci-bot/internal/testenv"
)

func TestCommentsThatFailLeaveTheBudgetWhole(t *testing.T) {
	for _, cause := range []call.Cause{call.Unknown, call.NotDone, call.Denied, call.Missing} {
		t.Run(fmt.Sprint(cause), func(t *testing.T) {
			f := setUp(t, 1)
			issue := f.ask(1, 2)
			f.fail("comment", cause)
			for range 4 {
				_, _ = f.post(issue) // an outage is an error, and a refusal is none
				f.now = f.now.Add(5 * time.Minute)
			}
			f.refuse, f.now = nil, f.now.Add(5*time.Minute)
			testenv.Must(f.post(issue))(t)
			equal(t, "tries", f.count("comment"), 10)
			testenv.Must(f.db.SpendMany(t.Context(), store.Spending{}, time.Time{}, func(past []store.Spending) int {
				equal(t, "comments that count against the budget", len(past), 2)
				return 0
			}))(t)
		})
	}
}

func TestACommentIsGivenUpOnAfterADay(t *testing.T) {
	for _, cause := range []call.Cause{call.Unknown, call.Denied, call.Missing} {
		for name, subject := range map[string]func(*fixture) ci.State{
			"reply":   func(f *fixture) ci.State { return f.ask(1, 1) },
			"summary": func(f *fixture) ci.State { return f.open(1, build.Passed) },
		} {
			t.Run(fmt.Sprint(name, cause), func(t *testing.T) {
				f := setUp(t, 1)
				s := subject(f)
				f.fail("comment", cause)
				if took, tries := f.untilQuiet(s, f.post), f.count("comment"); took < 23*time.Hour || took > 26*time.Hour || tries > 60 {
					t.Errorf("%d tries in %s", tries, took)
				}
				f.refuse = nil
				testenv.Must(f.post(s))(t)
				equal(t, "comments", len(f.comments), 0)
			})
		}
	}
}

func TestASummaryOnALockedConversationIsTriedAgainWhenItChanges(t *testing.T) {
	f := setUp(t, 1)
	pr := f.open(1, build.Failed)
	f.fail("comment", call.Refused)
	for range 3 {
		testenv.Must(f.post(pr))(t)
	}
	equal(t, "tries, however often the row is woken", f.count("comment"), 1)
	f.untilQuiet(pr, f.post)
	f.refuse = nil
	testenv.Must(f.post(f.open(1, build.Passed)))(t)
	equal(t, "summaries", len(f.comments), 1)
}

func TestNeitherALimitNorDowntimeEndsAReply(t *testing.T) {
	f := setUp(t, 1)
	issue := f.ask(1, 1)
	for i := range 10 {
		if f.fail("comment", call.NotDone); i >= 2 {
			f.refuse = func(string) error { return &call.Failure{Cause: call.NotDone, NotBefore: f.now.Add(time.Hour)} }
		}
		if _, err := f.post(issue); err == nil {
			t.Fatal("the reply is no longer tried")
		}
		f.now = f.now.Add(48 * time.Hour)
	}
	f.refuse = nil
	testenv.Must(f.post(issue))(t)
	equal(t, "replies", len(f.comments), 1)
}

func TestASummaryThatIsListedButGives404IsNotPostedAgain(t *testing.T) {
	f := setUp(t, 1)
	testenv.Must(f.post(f.open(1, build.Failed)))(t)
	f.fail("edit", call.Missing)
	f.untilQuiet(f.open(1, build.Passed), f.post)
	if len(f.comments) != 1 || f.count("edit") > 60 {
		t.Errorf("%d summaries, after %d edits", len(f.comments), f.count("edit"))
	}
}
