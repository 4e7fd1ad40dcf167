package github

import "maps"

// replica is an older copy of the repository, from which reads are answered.
type replica struct {
	pulls       map[int]fullPullJSON
	branches    map[string]string
	issueEvents int // how many it has
}

// Lag has reads of a pull request, a branch or the issue events show them as they are now, until
// it is called with false. Deliveries go on telling of each change.
func (s *Server) Lag(lagging bool) {
	s.mu.Lock()
	defer s.unlock()
	if s.replica = nil; !lagging {
		return
	}
	s.replica = &replica{pulls: map[int]fullPullJSON{}, branches: maps.Clone(s.branches), issueEvents: len(s.issueEvents)}
	for _, p := range s.issues {
		if p.isPull {
			s.replica.pulls[p.Number] = s.fullPullJSON(p)
		}
	}
}
