package publish

import (
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"ci-bot/internal/store"
)

func TestTheBudgetHoldsInEveryWindow(t *testing.T) {
	for ranks, want := range map[[3]rank][4]int{{rankReply, rankSummary, rankReply}: {80, 500, 0, 0}, {rankStrangerReply, rankStrangerReply, rankStrangerReply}: {8, 50, 8, 50}} {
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
		if at := nextAllowed(spent, r, now); at.IsZero() {
			spent = append(spent, store.Spending{At: now, Stranger: r == rankStrangerReply})
		} else if !at.After(now) || !nextAllowed(spent, r, at).IsZero() {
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
	if nextAllowed(spent, rankSummary, now).IsZero() || !nextAllowed(spent, rankReply, now).IsZero() {
		t.Error("after 60 comments in a minute, only a reply may go")
	}
}
