package simulation

import (
	"flag"
	"fmt"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"ci-bot/internal/testenv"
)

var (
	histories = flag.Int("histories", 300, "how many histories to run")
	onlySeed  = flag.Uint64("seed", 0, "run this history alone, and print it")
)

func TestHistories(t *testing.T) { playAll(t, *histories, newWorld, hardCases) }

// playAll plays a history for each seed up to count, in which each of the cases must happen at least once.
func playAll(t *testing.T, count int, newWorld func(seed uint64) *world, cases []string) {
	if testenv.RaceDetector() {
		t.Skip("a history has one goroutine, so the race detector would only slow it")
	}
	if *onlySeed != 0 {
		w := newWorld(*onlySeed)
		w.trace = t.Logf
		if problem := w.play(); problem != "" {
			t.Fatal(problem)
		}
		return
	}
	seen := make([]map[string]int, runtime.GOMAXPROCS(0))
	var failures atomic.Int64
	var shards sync.WaitGroup
	for shard := range seen {
		seen[shard] = map[string]int{}
		shards.Go(func() {
			for seed := 1 + shard; seed <= count && failures.Load() < 8; seed += len(seen) {
				w := newWorld(uint64(seed))
				w.seen = seen[shard]
				if problem := w.play(); problem != "" {
					failures.Add(1)
					t.Errorf("%s\nsee it with: go test ./internal/simulation -v -run '%s$' -seed %d", problem, t.Name(), seed)
				}
			}
		})
	}
	shards.Wait()

	// A check that is never reached cannot fail.
	for _, event := range cases {
		count := 0
		for _, shard := range seen {
			count += shard[event]
		}
		if failures.Load() > 0 {
			return
		}
		if t.Logf("%s: %d", event, count); count == 0 {
			t.Errorf("never happened: %s", event)
		}
	}
}

func TestASeedGivesOneHistory(t *testing.T) {
	tell := func() string {
		var story strings.Builder
		w := newWorld(7)
		w.trace = func(format string, args ...any) { fmt.Fprintf(&story, format+"\n", args...) }
		w.play()
		return story.String()
	}
	if first, second := tell(), tell(); first != second || first == "" {
		t.Error("two runs of one seed differ")
	}
}
