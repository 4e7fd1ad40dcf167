package jenkins

import (
	"net/url"
)

// HoldQueue keeps requests for builds queued, and gives each running pipeline
// a placeholder item, as if every machine were busy. It does not hold scans.
func (s *Server) HoldQueue(held bool) {
	defer s.enter()()
	if held && !s.queueHeld {
		for _, r := range s.running {
			if !r.freestyle {
				s.enqueue(&queueItem{kind: placeholder, task: r.job, run: r})
			}
		}
	}
	s.queueHeld = held
}

// HoldCheckouts keeps pipelines that start from now on in their first moment:
// building but not in progress, with no revision and no parameters installed.
// They resolve the head when it is called with false.
func (s *Server) HoldCheckouts(held bool) {
	defer s.enter()()
	s.checkoutsHeld = held
	for _, r := range s.running {
		if !held && !r.checkedOut {
			s.checkOut(r)
		}
	}
}

// Finish ends a build and reports whether it was running. A worse result
// from SetResult stands.
func (s *Server) Finish(job string, number int, result string) bool {
	defer s.enter()()
	r := s.findBuild(job, number)
	if r == nil || r.finished {
		return false
	}
	s.finish(r, result)
	return true
}

// Abort ends a build as ABORTED, with a cause of interruption such as "Aborted by alice".
func (s *Server) Abort(job string, number int, why string) {
	defer s.enter()()
	if r := s.findBuild(job, number); r != nil && !r.finished {
		r.interruption = why
		s.finish(r, aborted)
	}
}

// LeakExecutor keeps a pipeline's node step on its executor for good, even after the build's end.
func (s *Server) LeakExecutor(job string, number int) {
	defer s.enter()()
	s.leaked = append(s.leaked, s.findBuild(job, number))
}

// WaitForLabel has a running pipeline's node step ask for a label that no
// machine has. It waits in the queue until AddMachine.
func (s *Server) WaitForLabel(job string, number int, label string) {
	defer s.enter()()
	r := s.findBuild(job, number)
	s.enqueue(&queueItem{kind: placeholder, task: r.job, run: r, noMachine: label})
}

// AddMachine releases the node steps that wait for this label.
func (s *Server) AddMachine(label string) {
	defer s.enter()()
	for _, it := range s.queue {
		if it.noMachine == label {
			it.noMachine = ""
		}
	}
}

// Discover does what GitHub's webhook to Jenkins does for a new pull request or
// branch: it creates the job and, unless triggers are suppressed, schedules a build.
func (s *Server) Discover(project, ref string) {
	defer s.enter()()
	s.discover(s.find(project), ref)
}

// SetResult gives a running build a result without ending it. A freestyle
// build also enters post-production: in progress, but no longer building.
func (s *Server) SetResult(job string, number int, result string) {
	defer s.enter()()
	if r := s.findBuild(job, number); r != nil && !r.finished {
		r.worsen(result)
	}
}

// EndScript puts a running pipeline in the moment between its last step and Finish.
// If SetResult gave it a result, only its duration of 0 shows that it has not ended.
func (s *Server) EndScript(job string, number int) {
	defer s.enter()()
	s.findBuild(job, number).scriptEnded = true
}

// Trigger asks for a build as somebody else, without a quiet period. The
// request is bound and merged like any other, and nothing happens if Jenkins
// would refuse it. A missing job of a multibranch project is created first.
func (s *Server) Trigger(job, user string, params map[string]string) {
	defer s.enter()()
	n := s.findOrDiscover(job)
	if n == nil || !n.isJob() || !n.buildable() || n.settings.Vetoed {
		return
	}
	form := url.Values{}
	for name, text := range params {
		form.Set(name, text)
	}
	if values, err := bind(n.settings.Parameters, form); err == nil {
		s.schedule(n, order{values: values, causes: []cause{{user: user}}}, 0)
	}
}

// Replay runs a build again as Options.User, with the same parameters and
// revision. A replay never merges with another request.
func (s *Server) Replay(job string, number int) {
	defer s.enter()()
	r := s.findBuild(job, number)
	if r == nil {
		return
	}
	causes := []cause{{user: s.opts.User}, {replayOf: number}}
	s.schedule(r.job, order{values: r.values, causes: causes, revision: r.revision, replay: true}, 0)
}

// DeleteBuild removes a build from its job, aborting it if it is running.
func (s *Server) DeleteBuild(job string, number int) {
	defer s.enter()()
	if r := s.findBuild(job, number); r != nil {
		s.remove(r)
	}
}

// ExpireItems forgets the items that have left the queue, as Jenkins does
// after five minutes.
func (s *Server) ExpireItems() {
	defer s.enter()()
	s.left = nil
}

// SetDown makes every request fail with 503, as while Jenkins is starting.
func (s *Server) SetDown(down bool) {
	defer s.enter()()
	s.down = down
}
