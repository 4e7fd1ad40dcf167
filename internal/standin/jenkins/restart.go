package jenkins

import "slices"

// Restart stops Jenkins cleanly and starts it again, as a plugin update does.
// Queued items keep their ids. Left items, scans under way and requests that
// wait for the queue's lock are lost, and freestyle builds are aborted.
// Pipelines go on, each under a new queue id, as they are queued again to resume.
func (s *Server) Restart() {
	defer s.enter()()
	for _, r := range slices.Clone(s.running) {
		if r.freestyle {
			s.finish(r, aborted)
		}
	}
	s.boot()
}

// Crash is a Restart in which Jenkins cannot save. Queued items are lost too, and
// running freestyle builds vanish, though Builds lists them as aborted.
//
// The next request gets the id of the oldest request that was queued or, if
// none was, of the latest request.
func (s *Server) Crash() {
	defer s.enter()()
	reused := s.lastRequestID
	if i := slices.IndexFunc(s.queue, func(it *queueItem) bool { return it.kind == buildRequest }); i >= 0 {
		reused = s.queue[i].id
	}
	for _, r := range slices.Clone(s.running) {
		if r.freestyle {
			s.remove(r)
		}
	}
	s.queue = slices.DeleteFunc(s.queue, func(it *queueItem) bool { return it.kind != placeholder })
	s.boot()
	s.lastID = max(reused-1, 0)
}

func (s *Server) boot() {
	for _, r := range s.running {
		s.lastID++
		r.queueID = s.lastID
	}
	s.left, s.scans, s.leaked = nil, nil, nil
	s.boots++
}
