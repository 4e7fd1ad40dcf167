package ci

import "ci-bot/internal/matrix"

// Gate is what stands between a subject's head and a merge. It rests on
// ci-bot's own records alone. Its lists name required variants.
type Gate struct {
	Failed   []string // ended without passing
	UnderWay []string
	NotRun   []string
	Passed   int
}

// Open reports whether the head may merge.
func (g Gate) Open() bool { return len(g.Failed)+len(g.UnderWay)+len(g.NotRun) == 0 }

// Gate weighs the head's runs.
func (s *State) Gate(p *matrix.Project) (g Gate) {
	for _, v := range p.Variants {
		switch r := s.Current(v); {
		case v.Job.Optional:
		case r == nil:
			g.NotRun = append(g.NotRun, v.Name)
		case r.Outcome == "":
			g.UnderWay = append(g.UnderWay, v.Name)
		case r.Outcome == Passed:
			g.Passed++
		default:
			g.Failed = append(g.Failed, v.Name)
		}
	}
	return g
}
