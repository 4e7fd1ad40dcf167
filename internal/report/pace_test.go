package report

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"ci-bot/internal/build"
	"ci-bot/internal/ci"
)

// asked is a pull request whose every variant has just been queued.
func asked(w Writer) ci.State {
	s := ci.State{Subject: ci.PR("a/b", 1), Active: true, Facts: ci.Facts{SHA: "abc"}}
	for _, v := range w.Project.Variants {
		s.Runs = append(s.Runs, &ci.Run{Build: build.Build{ID: v.Name, SHA: "abc", Phase: build.Queued, Job: "x", AskedAt: time.Unix(1, 0)},
			Variant: v.Name, Definition: v.Definition})
	}
	return s
}

func advance(r *ci.Run) {
	if r.Phase == build.Queued {
		r.Phase, r.Number = build.Building, 1
	} else {
		r.Phase, r.Outcome, r.EndedAt, r.Duration = build.Ended, build.Passed, time.Unix(2, 0), time.Hour
	}
}

// writes plays each start and each pass alone, in a random order, and counts what GitHub would be sent.
func writes(w Writer, s ci.State, seed uint64) (comments, statuses int, summary string) {
	events := slices.DeleteFunc(slices.Concat(s.Runs, s.Runs), func(r *ci.Run) bool { return r.Outcome != "" || r.Blocked() })
	rand.New(rand.NewPCG(seed, 0)).Shuffle(len(events), func(i, j int) { events[i], events[j] = events[j], events[i] })
	gist, shown := "", []Status(nil)
	for i := 0; i <= len(events); i++ {
		if i > 0 {
			advance(events[i-1])
		}
		states := []ci.State{s}
		if next := w.Gist(s, states, nil); next != gist {
			gist, summary, comments = next, w.Summary(s, states, nil), comments+1
		}
		next := w.Statuses(states, shown)
		statuses += len(slices.DeleteFunc(slices.Clone(next), func(status Status) bool { return slices.Contains(shown, status) }))
		shown = next
	}
	return comments, statuses, summary
}

func TestTwentyVariantsCostFewWritesInAnyOrder(t *testing.T) {
	w := writer(t, 20, "job")
	for seed := range uint64(20) {
		comments, statuses, summary := writes(w, asked(w), seed)
		if comments != 4 || statuses != 65 || strings.Count(summary, "✅") != 20 || strings.Contains(summary, "in batches") {
			t.Fatalf("seed %d: %d comments and %d statuses, ending in\n%s", seed, comments, statuses, summary)
		}
	}
}

func TestAFewRerunsAreFollowedOneByOne(t *testing.T) {
	w := writer(t, 20, "job")
	s := asked(w)
	for _, r := range s.Runs[2:] {
		advance(r)
		advance(r)
	}
	s.Runs[0].AskedAt = time.Unix(3, 0)
	if comments, _, _ := writes(w, s, 1); comments != 5 {
		t.Errorf("%d comments for two starts and two passes", comments)
	}
}

func TestTheLastPassIsShownThoughARunIsHeldForGood(t *testing.T) {
	w := writer(t, 20, "job")
	s := asked(w)
	s.Runs[0].Phase, s.Runs[0].BlockedBy = build.Waiting, ci.Blocker{Need: "job1", Failed: true}
	s.Runs[1].Outcome, s.Runs[1].EndedAt = build.Failed, time.Unix(2, 0)
	if _, _, summary := writes(w, s, 1); strings.Count(summary, "✅") != 18 {
		t.Error(summary)
	}
}

func TestWhatMattersIsNeverHeldBack(t *testing.T) {
	w := writer(t, 20, "job")
	for name, change := range map[string]func(s *ci.State){
		"a failure":     func(s *ci.State) { s.Runs[0].Outcome, s.Runs[0].EndedAt = build.Failed, time.Unix(2, 0) },
		"an outage":     func(s *ci.State) { s.Runs[0].Reason, s.Runs[0].Retry.Failures = "Jenkins cannot be reached", 1 },
		"a failed need": func(s *ci.State) { s.Runs[0].BlockedBy = ci.Blocker{Need: "job1", Failed: true} },
		"a rerun":       func(s *ci.State) { s.Runs[0].ID = "another" },
		"a hold":        func(s *ci.State) { s.Holds = []ci.Act{{By: "someone"}} },
		"an override":   func(s *ci.State) { s.Overrides = map[string]ci.Act{"job0": {By: "admin"}} },
	} {
		before, after := asked(w), asked(w)
		if change(&after); w.Gist(before, nil, nil) == w.Gist(after, nil, nil) {
			t.Errorf("%s causes no edit", name)
		}
	}

	for i := 1; i < len(w.Project.Jobs); i++ {
		w.Project.Jobs[i].Optional = true
	}
	s := asked(w)
	advance(s.Runs[0])
	before := w.Gist(s, []ci.State{s}, nil)
	if advance(s.Runs[0]); before == w.Gist(s, []ci.State{s}, nil) {
		t.Error("the pass that opens the gate causes no edit")
	}
}
