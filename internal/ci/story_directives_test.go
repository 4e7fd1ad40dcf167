package ci_test

import (
	"slices"

	"ci-bot/internal/ci"
)

// fakeRepository is what the store holds beyond the story's subject.
type fakeRepository struct {
	pauses   ci.Pauses
	waiting  []*ci.Run   // other subjects' runs
	evidence ci.Evidence // on each of the subject's runs
	errands  []ci.Directive
}

// carryOut stores the last decision's directives, and reports whether there were any.
func (s *story) carryOut() bool {
	for _, d := range s.state.Directives {
		switch {
		case d.Pause != nil:
			held := slices.DeleteFunc(slices.Clone(s.state.Runs), func(r *ci.Run) bool { return !r.Blocked() })
			s.repository.pauses = s.repository.pauses.With(*d.Pause, append(held, s.repository.waiting...))
		case d.To == s.state.Subject:
			s.state.Comments = append(s.state.Comments, d.Errand)
		default:
			s.repository.errands = append(s.repository.errands, d)
		}
	}
	s.observed.Pauses = s.repository.pauses
	return len(s.state.Directives) > 0
}

func (s *story) failedPulls() []ci.FailedPull {
	pull := ci.FailedPull{State: s.state, Evidence: map[string]ci.Evidence{}}
	for _, r := range s.state.Runs {
		pull.Evidence[r.ID] = s.repository.evidence
	}
	return []ci.FailedPull{pull}
}
