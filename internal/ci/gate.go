package ci

import (
	"slices"
	"time"

	"ci-bot/internal/build"
	"ci-bot/internal/matrix"
)

// Gate lists what keeps a subject's head from merging. For Jenkins builds it relies on ci-bot's own records
// alone. Its lists hold only variants and checks that are required.
type Gate struct {
	Failed   []string // variants that ended without passing
	UnderWay []string
	NotRun   []string
	Expired  []string // passed, but longer ago than gate.maxAge

	FailedChecks, AwaitedChecks []string // of other systems
	Companions                  []string // that have yet to merge
	Holds                       []Act
	BlockingLabels              []string // those of pullLabels.block that the pull request has
	// OldEnoughAt is when the pull request will have been open for gate.minAge. It is zero once it has.
	OldEnoughAt time.Time

	Passed, Overridden int // Passed includes the variants that are replaced
	// Until is when the gate next changes with time alone, as when a pass expires; zero for never.
	Until time.Time
}

// Obstacles lists the variants and checks that keep the gate closed.
func (g Gate) Obstacles() []string {
	return slices.Concat(g.Failed, g.FailedChecks, g.UnderWay, g.NotRun, g.Expired, g.AwaitedChecks, g.Companions)
}

// Open reports whether the head may merge.
func (g Gate) Open() bool {
	return len(g.Obstacles())+len(g.Holds)+len(g.BlockingLabels) == 0 && g.OldEnoughAt.IsZero()
}

// Gate evaluates the head's gate at the given time. Only an explicit pass, a replacement or an override
// counts.
func (s *State) Gate(p *matrix.Project, at time.Time) Gate {
	g := Gate{Holds: s.Holds}
	for _, v := range p.Variants {
		_, overridden := s.Overrides[v.Name]
		switch r, replacement := s.Current(v), s.Replacement(p, v, at); {
		case !s.Requirement(p, v).Required():
		case overridden:
			g.Overridden++
		case replacement != nil:
			g.Passed++
			for _, pass := range replacement {
				g.changesAt(s.expiry(p, pass))
			}
		case r == nil:
			g.NotRun = append(g.NotRun, v.Name)
		case r.Outcome == "":
			g.UnderWay = append(g.UnderWay, v.Name)
		case r.Outcome != build.Passed:
			g.Failed = append(g.Failed, v.Name)
		case !s.passCounts(p, r, at):
			g.Expired = append(g.Expired, v.Name)
		default:
			g.Passed++
			g.changesAt(s.expiry(p, r))
		}
	}
	s.gateCompanions(&g)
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
	for _, label := range p.PullLabels.Block {
		if s.Facts.HasLabel(label) {
			g.BlockingLabels = append(g.BlockingLabels, label)
		}
	}
	if oldEnough := s.Facts.CreatedAt.Add(p.Gate.MinAge); p.Gate.MinAge > 0 && s.Subject.IsPR() && at.Before(oldEnough) {
		g.OldEnoughAt = oldEnough
		g.changesAt(oldEnough)
	}
	return g
}

// changesAt brings Until forward to t, unless t is zero.
func (g *Gate) changesAt(t time.Time) {
	if !t.IsZero() && (g.Until.IsZero() || t.Before(g.Until)) {
		g.Until = t
	}
}

// Expired reports whether a run of a required variant passed too long ago to count.
func (s *State) Expired(p *matrix.Project, r *Run, at time.Time) bool {
	v := p.Variant(r.Variant)
	return r.Outcome == build.Passed && !s.passCounts(p, r, at) && v != nil && s.Requirement(p, v).Required()
}

// passCounts reports whether a run has passed, and recently enough.
func (s *State) passCounts(p *matrix.Project, r *Run, at time.Time) bool {
	expiry := s.expiry(p, r)
	return r.Outcome == build.Passed && (expiry.IsZero() || at.Before(expiry))
}

// expiry returns when a run's pass stops counting. It is zero if that never happens, as on a branch, which is
// built once.
func (s *State) expiry(p *matrix.Project, r *Run) time.Time {
	if p.Gate.MaxAge == 0 || r.Outcome != build.Passed || s.Subject.IsBranch() {
		return time.Time{}
	}
	return r.passedAt().Add(p.Gate.MaxAge)
}

// Gatekeepers picks the subjects that decide a commit's gate, from all those at that commit. They are the open
// pull requests or, if there is none, the branches. The commit's gate is open only if all of theirs are.
func Gatekeepers(states []State) []State {
	open := slices.DeleteFunc(slices.Clone(states), func(s State) bool { return !s.Facts.Open() })
	if prs := slices.DeleteFunc(slices.Clone(open), func(s State) bool { return s.Subject.IsBranch() }); len(prs) > 0 {
		return prs
	}
	return open
}
