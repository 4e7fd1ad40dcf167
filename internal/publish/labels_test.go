package publish

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"ci-bot/internal/build"
	"ci-bot/internal/call"
	"ci-bot/internal/ci"
	"ci-bot/internal/config"
	"ci-bot/internal/store"
	"ci-bot/internal/testenv"
)

func (f *fixture) Labels(context.Context, ci.Subject) ([]string, error) {
	return slices.Clone(f.labels), f.request("label list")
}

func (f *fixture) AddLabel(_ context.Context, _ ci.Subject, name string) error {
	err := f.request("label add " + name)
	if err == nil {
		f.labels = append(f.labels, name)
	}
	return err
}

func (f *fixture) RemoveLabel(_ context.Context, _ ci.Subject, name string) error {
	err := f.request("label remove " + name)
	if err == nil {
		f.labels = slices.DeleteFunc(f.labels, func(label string) bool { return strings.EqualFold(label, name) })
	}
	return err
}

func (f *fixture) withStateLabels() *fixture {
	f.Projects[repository].PullLabels.State = config.StateLabels{Failure: "red", Success: "green"}
	return f
}

// wantLabelRequests publishes until all is quiet, and checks the requests about labels since the last check.
func (f *fixture) wantLabelRequests(s ci.State, want string) {
	f.t.Helper()
	f.untilQuiet(s, f.post)
	requests := slices.DeleteFunc(f.requests, func(request string) bool { return !strings.HasPrefix(request, "label ") })
	equal(f.t, "requests", strings.ReplaceAll(strings.Join(requests, ", "), "label ", ""), want)
	f.requests, f.now = nil, f.now.Add(time.Minute)
}

func TestStateLabelsAreWrittenAsADiff(t *testing.T) {
	testenv.Databases(t, func(t *testing.T, database string) {
		f := setUpOn(t, database, 1).withStateLabels()
		f.labels = []string{"bug", "Green"}
		s := f.open(1, build.Failed)
		f.wantLabelRequests(s, "list, remove green, add red")
		f.wantLabelRequests(s, "")
		f.wantLabelRequests(f.open(1, build.Passed), "remove red, add green")

		testenv.OK(t, f.db.StateLabelsSeen(t.Context(), s.Subject, []string{"green"}, f.now))
		f.wantLabelRequests(s, "")
		f.labels = append(f.labels, "red")
		testenv.OK(t, f.db.StateLabelsSeen(t.Context(), s.Subject, []string{"red", "green"}, f.now.Add(-time.Second)))
		f.wantLabelRequests(s, "list, remove red")

		f.wantLabelRequests(f.open(1, ""), "remove green") // the config has no label for pending
		equal(t, "labels", fmt.Sprint(f.labels), "[bug]")
	})
}

func TestAStateLabelIsPutRightAfterALostAnswer(t *testing.T) {
	f := setUp(t, 1).withStateLabels()
	f.wantLabelRequests(f.open(1, build.Failed), "list, add red")
	f.fail("label add", call.Unknown)
	_, err := f.post(f.open(1, build.Passed))
	equal(t, "the write failed", err != nil, true)
	f.labels, f.refuse, f.requests = []string{"green"}, nil, nil // it took effect
	f.wantLabelRequests(f.open(1, build.Failed), "list, remove green, add red")
}

func TestStateLabelsLeaveHalfTheBudgetToComments(t *testing.T) {
	f := setUp(t, 1).withStateLabels()
	testenv.Must(f.db.SpendMany(t.Context(), store.Spending{At: f.now}, time.Time{}, func([]store.Spending) int { return 40 }))(t)
	s := f.open(1, build.Passed)
	again := testenv.Must(f.post(s))(t)
	equal(t, "summaries", f.count("comment"), 1)
	equal(t, "requests about labels", f.count("label"), 0)
	equal(t, "the wait", again.Sub(f.now), windows[0].length)
	f.wantLabelRequests(s, "list, add green")
}

func TestAUsedLabelIsRemovedOnceForEachUse(t *testing.T) {
	f := setUp(t, 1)
	s := f.open(1, build.Passed)
	for _, use := range []string{"label/1", "label/2"} {
		s.UsedLabels = map[string]string{"go": use}
		f.save(s)
		f.wantLabelRequests(s, "remove go")
		f.wantLabelRequests(s, "")
	}
	s.UsedLabels = map[string]string{"go": "label/3"}
	f.save(s)
	f.fail("label remove", call.Denied)
	equal(t, "a refused removal is tried for most of a day", f.untilQuiet(s, f.post) > 20*time.Hour, true)
}
