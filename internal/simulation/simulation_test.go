package simulation

import (
	"flag"
	"fmt"
	"runtime"
	"strings"
	"testing"
)

var (
	histories = flag.Int("histories", 200, "how many histories to run")
	onlySeed  = flag.Uint64("seed", 0, "run this history alone, and print it")
)

func TestHistories(t *testing.T) {
	if *onlySeed != 0 {
		w := newWorld(*onlySeed)
		w.trace = t.Logf
		if problem := w.play(); problem != "" {
			t.Fatal(problem)
		}
		return
	}
	shards := runtime.GOMAXPROCS(0)
	for shard := range shards {
		t.Run(fmt.Sprint(shard), func(t *testing.T) {
			t.Parallel()
			seen := map[string]int{}
			for seed := 1 + shard; seed <= *histories; seed += shards {
				w := newWorld(uint64(seed))
				w.seen = seen
				if problem := w.play(); problem != "" {
					t.Fatalf("%s\nsee it with: go test ./internal/simulation -run 'Histories$' -seed %d", problem, seed)
				}
			}
			t.Log(seen)
		})
	}
}

// A check that is never reached cannot fail.
func TestHistoriesReachTheHardCases(t *testing.T) {
	seen := map[string]int{}
	for seed := range uint64(60) {
		w := newWorld(seed + 1)
		w.seen = seen
		w.play()
	}
	for _, event := range hardCases {
		if seen[event] == 0 {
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
