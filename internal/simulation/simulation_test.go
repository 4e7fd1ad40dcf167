package simulation

import (
	"flag"
	"fmt"
	"runtime"
	"strings"
	"sync"
	"testing"
)

var (
	histories = flag.Int("histories", 300, "how many histories to run")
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
	seen := make([]map[string]int, runtime.GOMAXPROCS(0))
	var shards sync.WaitGroup
	for shard := range seen {
		seen[shard] = map[string]int{}
		shards.Go(func() {
			for seed := 1 + shard; seed <= *histories && !t.Failed(); seed += len(seen) {
				w := newWorld(uint64(seed))
				w.seen = seen[shard]
				if problem := w.play(); problem != "" {
					t.Errorf("%s\nsee it with: go test ./internal/simulation -v -run 'Histories$' -seed %d", problem, seed)
				}
			}
		})
	}
	shards.Wait()

	// A check that is never reached cannot fail.
	for _, event := range hardCases {
		count := 0
		for _, shard := range seen {
			count += shard[event]
		}
		if t.Logf("%s: %d", event, count); count == 0 && !t.Failed() {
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
