package web

import (
	"fmt"
	"strings"
	"testing"

	"ci-bot/internal/build"
	"ci-bot/internal/ci"
	"ci-bot/internal/testenv"
	"ci-bot/internal/view"
)

func wantIn(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is missing", part)
		}
	}
}

func TestARunSaysThatItsScheduleAskedForIt(t *testing.T) {
	s := newSite(t)
	head := s.pull(1, 0)
	head.Subject, head.Runs = ci.Branch("a/b", "master", head.Facts.SHA), head.Runs[:1]
	head.Runs[0].Scheduled = true
	s.save(head)
	path := "/projects/a/b/heads/" + head.Facts.SHA + "/master"
	wantIn(t, s.get(path).Body.String(), ">Schedule<")
	wantIn(t, s.get("/api/v1"+path).Body.String(), `"scheduled":true`)
}

func TestOneOfAThingIsSingular(t *testing.T) {
	s := newSite(t)
	state := s.pull(1, 0)
	state.Runs = state.Runs[:1]
	s.save(state)
	s.tally()
	wantIn(t, s.get("/projects/a/b/admin?days=1").Body.String(), "in 1 build<", "of 1 result<", "over the last 1 day,")
}

func TestASearchSaysWhatItWaitsFor(t *testing.T) {
	for delay, want := range map[ci.TicketDelay]string{ci.BudgetSpent: "goes on tomorrow", ci.OthersWait: "waits behind others", ci.UnderPause: "waits for the pause to end"} {
		var text strings.Builder
		waiting := list[view.Breakage]{Items: []view.Breakage{{Open: true, WaitsFor: delay}}}
		testenv.OK(t, templates.ExecuteTemplate(&text, "breakages", page{Body: gridPage{Breakages: waiting}}))
		wantIn(t, text.String(), want)
	}
}

func TestAPauseNamesAllOfItsVariants(t *testing.T) {
	var pause ci.Pause
	for i := range 13 {
		pause.Variants = append(pause.Variants, fmt.Sprint("job", i))
	}
	var text strings.Builder
	testenv.OK(t, templates.ExecuteTemplate(&text, "top", page{Pauses: []ci.Pause{pause}}))
	wantIn(t, text.String(), append(pause.Variants, "13 variants")...)
}

func TestTheDemoSaysWhichPullRequestsAreOnlyHistory(t *testing.T) {
	s := newSite(t)
	invented := s.pull(2, 0)
	invented.Facts.Page = ""
	s.save(s.pull(1, 0))
	s.save(invented)
	saysSo := func(number string) bool {
		return strings.Contains(s.get("/projects/a/b/pulls/"+number).Body.String(), "so it has no buttons")
	}
	if saysSo("2") {
		t.Error("outside the demo, a pull request is called history")
	}
	if s.Demo = "http://demo.invalid/"; saysSo("1") || !saysSo("2") {
		t.Errorf("called history: the stand-in's pull request %v, the invented one %v", saysSo("1"), saysSo("2"))
	}
}

func TestAnOverriddenFailureIsNotListedAboveOneThatCounts(t *testing.T) {
	s := newSite(t)
	state := s.pull(1, 0)
	overridden, failed := state.Runs[0], state.Runs[5]
	overridden.Outcome, failed.Outcome = build.Failed, build.Failed
	state.Overrides = map[string]ci.Act{overridden.Variant: {By: "admin"}}
	s.save(state)
	text := s.get("/projects/a/b/pulls/1").Body.String()
	if strings.Index(text, `id="run-`+overridden.Variant) < strings.Index(text, `id="run-`+failed.Variant) {
		t.Error("the overridden variant comes first")
	}
}
