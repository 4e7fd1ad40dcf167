package bisect

import (
	"math/rand/v2"
	"testing"
)

func play(s Search, build func(s Search, commit int) Result) (Search, Step) {
	for {
		step := s.Next()
		if step.Answer != Undecided {
			return s, step
		}
		s.Builds = append(s.Builds, Build{step.Commit, build(s, step.Commit)})
	}
}

func TestEveryCulpritIsFoundDespiteOneFlake(t *testing.T) {
	for red := 1; red <= 40; red++ {
		for culprit := 1; culprit <= red; culprit++ {
			for flake := range Limit(red) {
				s, step := play(Search{Red: red}, func(s Search, commit int) Result {
					if commit >= culprit || len(s.Builds) == flake {
						return Bad
					}
					return Good
				})
				if step.Answer != Culprit || step.Bad != culprit {
					t.Fatalf("culprit %d of %d: %+v after %v", culprit, red, step, s.Builds)
				}
			}
		}
	}
}

func TestWhateverTheResultsTheLimitHoldsAndACulpritHasItsProof(t *testing.T) {
	random, answers := rand.New(rand.NewPCG(1, 0)), map[Answer]bool{}
	for range 5000 {
		s, step := play(Search{Red: random.IntN(20), KnownFlake: random.IntN(2) == 0}, func(Search, int) Result {
			return []Result{Good, Bad, Bad, Bad, Skipped}[random.IntN(5)]
		})
		answers[step.Answer] = true
		proven := s.count(step.Bad, Bad) >= 3 && (!s.KnownFlake || s.count(step.Bad, Bad) >= 4) && s.count(step.Bad, Good) == 0 && s.count(step.Bad-1, Good) > 0
		if len(s.Builds) > Limit(s.Red) || step.Answer == Culprit && !proven {
			t.Fatalf("%+v after %+v", step, s)
		}
	}
	if len(answers) != 4 {
		t.Errorf("only these answers came: %v", answers)
	}
}

func TestAMachineThatIsRepairedDuringTheSearchConvictsNobody(t *testing.T) {
	for red := 1; red <= 16; red++ {
		for repairedAt := range Limit(red) {
			s, step := play(Search{Red: red}, func(s Search, _ int) Result {
				if len(s.Builds) < repairedAt {
					return Bad
				}
				return Good
			})
			if step.Answer == Culprit {
				t.Fatalf("commit %d is blamed after %v", step.Bad, s.Builds)
			}
		}
	}
}
