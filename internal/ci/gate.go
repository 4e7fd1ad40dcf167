package ci

import (
	"slices"
	"time"

	"ci-bot/internal/matrix"
)

// Gate is what stands between a subject's head and a merge. For Jenkins it
// rests on ci-bot's own records alone. Its lists name what is required.
type Gate struct {
	Failed   []string // variants that ended without passing
	UnderWay []string
	NotRun   []string
	Expired  []string // passed, but longer ago than gate.maxAge

	FailedChecks, AwaitedChecks []string // of other systems
	Holds                       []Act

	Passed, Overridden int
	// Until is when the first pass expires; zero for never.
	Until time.Time
}

// Obstacles lists the variants and checks that keep the gate closed.
func (g Gate) Obstacles() []string {
	return slices.Concat(g.Failed, g.FailedChecks, g.UnderWay, g.NotRun, g.Expired, g.AwaitedChecks)
}

// Open reports whether the head may merge.
func (g Gate) Open() bool { return len(g.Obstacles())+len(g.Holds) == 0 }

// Gate weighs the head as of a time. Only an explicit pass or override counts.
func (s *State) Gate(p *matrix.Project, at time.Time) Gate {
	g := Gate{Holds: s.Holds}
	for _, v := range p.Variants {
		_, overridden := s.Overrides[v.Name]
		switch r := s.Current(v); {
		case !v.Job.Gates() || s.Skipped(p, v) != "":
		case overridden:
			g.Overridden++
		case r == nil:
			g.NotRun = append(g.NotRun, v.Name)
		case r.Outcome == "":
			g.UnderWay = append(g.UnderWay, v.Name)
		case r.Outcome != Passed:
			g.Failed = append(g.Failed, v.Name)
		case s.Expired(p, r, at):
			g.Expired = append(g.Expired, v.Name)
		default:
			g.Passed++
			if expiry := s.expiry(p, r); !expiry.IsZero() && (g.Until.IsZero() || expiry.Before(g.Until)) {
				g.Until = expiry
			}
		}
	}
	for _, name := range p.Gate.Require {
		_, overridden := s.Overrides[name]
		switch result := s.Checks.Result(name); {
		case overridden:
			g.Overridden++
		case result == CheckFailed:
			g.FailedChecks = append(g.FailedChecks, name)
		case result != CheckPassed:
			g.AwaitedChecks = append(g.AwaitedChecks, name)
		}
	}
	return g
}

// Expired reports whether a run passed too long ago to count.
func (s *State) Expired(p *matrix.Project, r *Run, at time.Time) bool {
	expiry := s.expiry(p, r)
	return !expiry.IsZero() && !at.Before(expiry)
}

// expiry is zero for what never expires, as on a branch, which is built once.
func (s *State) expiry(p *matrix.Project, r *Run) time.Time {
	v := p.Variant(r.Variant)
	if p.Gate.MaxAge == 0 || r.Outcome != Passed || s.Subject.Branch != "" || v == nil || !v.Job.Gates() {
		return time.Time{}
	}
	return r.EndedAt.Add(p.Gate.MaxAge)
}

// Gatekeepers picks, from the subjects at one commit, those whose gates all have
// to be open for the commit's to be: the open pull requests or, with none, the branches.
func Gatekeepers(states []State) []State {
	open := slices.DeleteFunc(slices.Clone(states), func(s State) bool { return !s.Facts.Open() })
	if prs := slices.DeleteFunc(slices.Clone(open), func(s State) bool { return s.Subject.Branch != "" }); len(prs) > 0 {
		return prs
	}
	return open
}
