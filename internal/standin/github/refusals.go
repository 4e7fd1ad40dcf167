package github

import "slices"

// refusals is what GitHub turns down for the time being, though the request is sound.
type refusals struct {
	locked      map[int]bool // conversations, by number
	forkCommits bool
	checkRuns   bool
}

// LockConversation locks or unlocks issue or pull request n. New comments through
// the API then get 403, as an App's do. People with write access can still comment.
func (s *Server) LockConversation(n int, locked bool) {
	s.mu.Lock()
	defer s.unlock()
	if s.refusals.locked == nil {
		s.refusals.locked = map[int]bool{}
	}
	s.refusals.locked[n] = locked
}

// HideForkCommits has the statuses of a fork's new head refused with 422, as they
// are for some seconds after a push, until it is called with false.
func (s *Server) HideForkCommits(hidden bool) {
	s.mu.Lock()
	defer s.unlock()
	s.refusals.forkCommits = hidden
}

func (s *Server) isHidden(c *commit) bool {
	return s.refusals.forkCommits && len(c.posted) == 0 &&
		slices.ContainsFunc(s.issues, func(p *issue) bool { return p.Fork && p.SHA == c.sha })
}

// DenyCheckRuns has listings of check runs refused with 403, as a fine-grained
// token's are in a private repository.
func (s *Server) DenyCheckRuns(denied bool) {
	s.mu.Lock()
	defer s.unlock()
	s.refusals.checkRuns = denied
}
