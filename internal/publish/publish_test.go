package publish

import (
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"ci-bot/internal/report"
	"ci-bot/internal/store"
)

func TestTheBudgetHoldsInEveryWindow(t *testing.T) {
	for ranks, want := range map[[3]rank][4]int{{reply, greeting, reply}: {80, 500, 0, 0}, {toStranger, toStranger, toStranger}: {8, 50, 8, 50}} {
		if got := peaks(t, ranks); got != want {
			t.Errorf("ranks %v: most in a minute and an hour, of all and of strangers: %v", ranks, got)
		}
	}
}

// peaks asks for comments far faster than GitHub allows, for over two hours.
func peaks(t *testing.T, ranks [3]rank) [4]int {
	random, now := rand.New(rand.NewPCG(1, 0)), time.Unix(0, 0)
	var spent []store.Spending
	for range 30_000 {
		now = now.Add(time.Duration(random.IntN(600)) * time.Millisecond)
		r := ranks[random.IntN(3)]
		if at := affordable(spent, r, now); at.IsZero() {
			spent = append(spent, store.Spending{At: now, Stranger: r == toStranger})
		} else if !at.After(now) || !affordable(spent, r, at).IsZero() {
			t.Fatalf("told to wait until %v, at %v", at, now)
		}
	}
	strangers := slices.DeleteFunc(slices.Clone(spent), func(s store.Spending) bool { return !s.Stranger })
	most := func(spent []store.Spending, window time.Duration) (most int) {
		for first, last := 0, 0; last < len(spent); last++ {
			for spent[last].At.Sub(spent[first].At) > window {
				first++
			}
			most = max(most, last-first+1)
		}
		return most
	}
	return [4]int{most(spent, time.Minute), most(spent, time.Hour), most(strangers, time.Minute), most(strangers, time.Hour)}
}

func TestGreetingsLeaveRoomForReplies(t *testing.T) {
	now := time.Unix(0, 0)
	spent := slices.Repeat([]store.Spending{{At: now}}, 60)
	if affordable(spent, greeting, now).IsZero() || !affordable(spent, reply, now).IsZero() {
		t.Error("after 60 comments in a minute, only a reply may go")
	}
}

func TestTheGateClosesFirstAndOpensLast(t *testing.T) {
	variant := report.Status{Name: "v"}
	gate := func(state report.State) report.Status { return report.Status{Name: "ci-bot/gate", State: state} }
	for _, c := range [][2][]report.Status{
		{{variant, gate(report.Pending)}, {gate(report.Pending), variant}},
		{{gate(report.Success), variant}, {variant}},
		{{gate(report.Success)}, {gate(report.Success)}},
	} {
		if got := choose(c[0]); !slices.Equal(got, c[1]) {
			t.Error(c[0], "gave", got)
		}
	}
}
