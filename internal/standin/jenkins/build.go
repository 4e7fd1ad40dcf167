package jenkins

import (
	"cmp"
	"slices"
	"strconv"
	"time"
)

const aborted = "ABORTED"

var resultsBestFirst = []string{"SUCCESS", "UNSTABLE", "FAILURE", "NOT_BUILT", aborted}

// A cause is one reason for a build. The zero cause is a scan.
type cause struct {
	user     string
	replayOf int
	upstream *run
	rebuild  bool // upstream is the build that the Rebuilder plugin repeats
}

// An order is what a queue item hands on to its build.
type order struct {
	values   []value
	causes   []cause
	revision string // known before the checkout only for a replay
	replay   bool
	// waiting is the pipeline whose build step waits for the build, and names it in its log.
	waiting *run
}

// A run is a build.
type run struct {
	order
	job       *node
	number    int
	label     string // its display name, if it has set one
	queueID   int64
	freestyle bool

	started, ended time.Time
	checkedOut     bool
	scriptEnded    bool // a pipeline has run its last step, and Jenkins has yet to record the end
	finished       bool
	discarded      bool
	result         string // can be set before the end
	signals        []string
	interruption   string   // why it was aborted, if Jenkins knows
	printed        []string // lines of the log, before those of output
	output         Output
	worstRun       string // the worst result among a matrix build's runs
}

func (r *run) url() string { return r.job.url() + strconv.Itoa(r.number) + "/" }

func (r *run) title() string { return r.job.fullName() + " #" + strconv.Itoa(r.number) }

// building is already false during a freestyle build's post-production, and once
// the script of a pipeline that set its own result has ended.
func (r *run) building() bool {
	return !r.finished && (r.result == "" || !r.freestyle && !r.scriptEnded)
}

// inProgress is still false for a pipeline that has only just started.
func (r *run) inProgress() bool { return !r.finished && r.checkedOut && !r.scriptEnded }

// worsen sets the result, which Jenkins never lets improve.
func (r *run) worsen(result string) { r.result = worse(r.result, result) }

func worse(a, b string) string {
	if a == "" || slices.Index(resultsBestFirst, b) > slices.Index(resultsBestFirst, a) {
		return b
	}
	return a
}

func (s *Server) start(it *queueItem) {
	job := it.task
	job.lastNumber++
	r := &run{
		order:     it.order,
		job:       job,
		number:    job.lastNumber,
		queueID:   it.id,
		freestyle: job.settings.Freestyle || job.settings.Matrix,
		started:   s.now,
	}
	it.run = r
	job.builds = append(job.builds, r)
	s.history = append(s.history, r)
	s.running = append(s.running, r)
	if r.freestyle || !s.checkoutsHeld {
		s.checkOut(r)
	}
}

// checkOut is the moment at which a branch's build learns its commit and
// runs the Jenkinsfile, which in turn declares the job's parameters.
func (s *Server) checkOut(r *run) {
	r.checkedOut = true
	if !r.job.isBranch() {
		return
	}
	m := r.job.parent.project.settings
	r.job.settings.Parameters = m.Parameters
	if r.revision == "" && !m.NoRevision {
		r.revision = s.opts.Head(refName(r.job.name))
	}
}

func (s *Server) finish(r *run, result string) {
	if r.finished {
		return
	}
	r.worsen(worse(r.worstRun, result))
	r.finished, r.ended = true, s.now
	r.tellParent()
	s.running = slices.DeleteFunc(s.running, func(other *run) bool { return other == r })
	s.cancelWhere(func(it *queueItem) bool { return it.kind == placeholder && it.run == r })
	r.job.discardOldBuilds()
}

// discardOldBuilds keeps the highest numbers, whichever builds ended last. It
// spares running builds and the latest that succeeded.
func (n *node) discardOldBuilds() {
	if n.settings.NumToKeep+n.settings.ArtifactNumToKeep == 0 {
		return
	}
	var lastSuccess *run
	for rank := range len(n.builds) {
		r := n.builds[len(n.builds)-1-rank]
		switch {
		case !r.finished:
		case r.result == "SUCCESS" && lastSuccess == nil:
			lastSuccess = r
		case n.settings.NumToKeep > 0 && rank >= n.settings.NumToKeep:
			r.discarded = true
		case n.settings.ArtifactNumToKeep > 0 && rank >= n.settings.ArtifactNumToKeep:
			r.output.Artifacts = nil
		}
	}
	n.builds = slices.DeleteFunc(n.builds, func(r *run) bool { return r.discarded })
}

func (s *Server) remove(r *run) {
	s.finish(r, aborted)
	r.job.builds = slices.DeleteFunc(r.job.builds, func(other *run) bool { return other == r })
}

// Build is a copy of the state of a build.
type Build struct {
	Job        string
	Number     int
	QueueID    int64
	Parameters map[string]string
	Revision   string
	// Result is empty until the build has finished, whatever SetResult set.
	Result string
	// Cause is the user who asked first, "indexing" for a scan, or "upstream" for a child.
	Cause   string
	Started time.Time
	// Signals lists the "stop", "term" and "kill" requests that it received.
	Signals []string
}

// Builds returns every build ever started, oldest first, deleted ones included.
func (s *Server) Builds() []Build {
	defer s.enter()()
	builds := make([]Build, len(s.history))
	for i, r := range s.history {
		builds[i] = Build{
			Job:        r.job.fullName(),
			Number:     r.number,
			QueueID:    r.queueID,
			Parameters: valueMap(r.values),
			Revision:   r.revision,
			Cause:      cmp.Or(r.causes[0].user, "indexing"),
			Started:    r.started,
			Signals:    slices.Clone(r.signals),
		}
		if r.causes[0].upstream != nil {
			builds[i].Cause = "upstream"
		}
		if r.finished {
			builds[i].Result = r.result
		}
	}
	return builds
}
