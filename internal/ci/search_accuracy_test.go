package ci_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"testing"

	"ci-bot/internal/bisect"
	"ci-bot/internal/ci"
)

var searches = flag.Int("searches", 200, "how many searches to simulate at each rate of flakes")

// score counts the answers of many searches.
type score struct{ right, innocent, builds int }

// add scores one search. Commit 0 stands for the answer that there is no culprit, and -1 for no answer.
func (s *score) add(named, culprit, builds int) {
	if s.builds += builds; named == culprit {
		s.right++
	} else if named > 0 {
		s.innocent++
	}
}

func (s score) String() string {
	return fmt.Sprintf("%.1f%% right, %.2f%% innocent, %.2f builds", 100*share(s.right), 100*share(s.innocent), share(s.builds))
}

func share(count int) float64 { return float64(count) / float64(*searches) }

// TestTheAccuracyOfSearches plays red heads through Decide. Each is 1 to 32 commits after the last pass, and 40% have no
// culprit. A flake looks exactly like the breakage, and is not known as a flake.
func TestTheAccuracyOfSearches(t *testing.T) {
	for _, flakes := range []float64{0.02, 0.1, 0.3} {
		var ours, plain score
		for seed := range uint64(*searches) {
			random := rand.New(rand.NewPCG(seed, 17))
			commits, culprit := 1+random.IntN(32), 0
			if random.Float64() >= 0.4 {
				culprit = 1 + random.IntN(commits)
			}
			fails := func(n int) bool { return culprit > 0 && n >= culprit || random.Float64() < flakes }
			named, builds := searchByTheRules(t, commits, fails)
			if ours.add(named, culprit, builds); builds > bisect.Limit(commits) {
				t.Errorf("seed %d took %d builds for %d commits", seed, builds, commits)
			}
			named, builds = bisectPlainly(commits, fails)
			plain.add(named, culprit, builds)
		}
		t.Logf("%2.0f%% flakes: ci-bot %s; plain bisection %s", 100*flakes, ours, plain)
		if flakes <= 0.1 && (share(ours.right) < 0.98 || share(ours.innocent) >= 0.01 || share(ours.builds) > 6) {
			t.Errorf("the targets are missed at %.0f%% flakes", 100*flakes)
		}
	}
}

func searchByTheRules(t *testing.T, commits int, fails func(n int) bool) (named, builds int) {
	s := newRedStory(t, commits, finds+oneJob)
	s.endNext(brokenFrom(0, compileError))
	s.endAll(func(_ string, n int) *finding {
		if fails(n) {
			return &compileError
		}
		return nil
	})
	switch b := s.store.breakages[0]; b.State {
	case ci.Dismissed:
	case ci.CulpritFound:
		named = b.Pull - 100
	default:
		named = -1
	}
	return named, len(s.jenkins.builds) - 1
}

// bisectPlainly believes every result, as git bisect does.
func bisectPlainly(commits int, fails func(n int) bool) (named, builds int) {
	good, bad := 0, commits
	for ; bad-good > 1; builds++ {
		if middle := (good + bad) / 2; fails(middle) {
			bad = middle
		} else {
			good = middle
		}
	}
	return bad, builds
}
