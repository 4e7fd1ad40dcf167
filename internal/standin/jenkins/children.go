package jenkins

import (
	"maps"
	"slices"
	"strconv"
	"strings"
)

// CancelledByParent is the reason to give Abort for a child that its build step stops.
const CancelledByParent = "Calling Pipeline was cancelled"

// StartChild does what a running pipeline's build step does: it starts a build of another job, with the pipeline as its
// cause, and returns its number. Only the parent's log names the child, and by its display name.
func (s *Server) StartChild(parentJob string, parentNumber int, job string) int {
	defer s.enter()()
	parent, n := s.findBuild(parentJob, parentNumber), s.find(job)
	s.lastID++
	it := &queueItem{id: s.lastID, task: n, order: order{causes: []cause{{upstream: parent}}}}
	s.start(it)
	parent.printed = append(parent.printed, "[Pipeline] build", "Scheduling project: "+n.fullDisplayName(), "Starting building: "+it.run.fullDisplayName())
	return it.run.number
}

// tellParent writes what the build step logs when a child ends.
func (r *run) tellParent() {
	if parent := r.causes[0].upstream; parent != nil && !parent.finished {
		parent.printed = append(parent.printed, "Build "+r.fullDisplayName()+" completed: "+r.result)
	}
}

// RunConfiguration gives a running build of a matrix project the finished run of one configuration, such as
// "compiler=gcc,os=linux". The run has the build's number, and worsens its result.
func (s *Server) RunConfiguration(job string, number int, configuration, result string, o Output) {
	defer s.enter()()
	parent := s.findBuild(job, number)
	project := parent.job
	if project.configurations == nil {
		project.configurations = map[string]*node{}
	}
	if project.configurations[configuration] == nil {
		project.configurations[configuration] = &node{name: configuration, parent: project}
	}
	n := project.configurations[configuration]
	r := &run{order: order{values: parent.values, causes: []cause{{upstream: parent}}}, job: n, number: number, freestyle: true,
		started: s.now, ended: s.now, finished: true, result: result, output: o}
	n.builds = append(n.builds, r)
	slices.SortFunc(n.builds, func(a, b *run) int { return a.number - b.number })
	parent.printed = append(parent.printed, "Triggering "+n.fullDisplayName(), n.fullDisplayName()+" completed with result "+result)
	parent.worstRun = worse(parent.worstRun, result)
}

// runs lists a matrix build's runs. For a configuration that this build did not run, Jenkins lists the run of an
// earlier build.
func (r *run) runs() (runs []*run) {
	for _, name := range slices.Sorted(maps.Keys(r.job.configurations)) {
		for _, candidate := range slices.Backward(r.job.configurations[name].builds) {
			if candidate.number <= r.number {
				runs = append(runs, candidate)
				break
			}
		}
	}
	return runs
}

func (n *node) isConfiguration() bool { return n.parent != nil && n.parent.settings.Matrix }

// SetDisplayName gives a job or a folder the name by which pages and logs call it.
func (s *Server) SetDisplayName(path, name string) {
	defer s.enter()()
	s.find(path).label = name
}

func (n *node) displayName() string {
	switch {
	case n.label != "":
		return n.label
	case n.isBranch():
		return refName(n.name)
	case n.isConfiguration(): // the axes' values, without their names
		var values []string
		for pair := range strings.SplitSeq(n.name, ",") {
			_, value, _ := strings.Cut(pair, "=")
			values = append(values, value)
		}
		return strings.Join(values, ",")
	}
	return n.name
}

func (n *node) fullDisplayName() string {
	if n.parent == nil || n.parent.parent == nil {
		return n.displayName()
	}
	return n.parent.fullDisplayName() + " » " + n.displayName()
}

func (r *run) fullDisplayName() string {
	return r.job.fullDisplayName() + " #" + strconv.Itoa(r.number)
}
