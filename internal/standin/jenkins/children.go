package jenkins

import (
	"cmp"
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
	it := &queueItem{id: s.lastID, task: n, order: order{causes: []cause{{upstream: parent}}, waiting: parent}}
	s.start(it)
	parent.printed = append(parent.printed, "[Pipeline] build", "Scheduling project: "+n.fullDisplayName(), "Starting building: "+it.run.fullDisplayName())
	return it.run.number
}

// QueueChild does what a build step with wait: false does. The child goes through the queue, and the log never gives its number.
func (s *Server) QueueChild(parentJob string, parentNumber int, job string) {
	defer s.enter()()
	parent, n := s.findBuild(parentJob, parentNumber), s.find(job)
	parent.printed = append(parent.printed, "[Pipeline] build", "Scheduling project: "+n.fullDisplayName())
	s.schedule(n, order{causes: []cause{{upstream: parent}}}, 0)
}

// Rebuild does what the Rebuilder plugin does for a user. The new build keeps those of the old one's causes that name no user.
func (s *Server) Rebuild(job string, number int, user string) {
	defer s.enter()()
	r := s.findBuild(job, number)
	kept := slices.DeleteFunc(slices.Clone(r.causes), func(c cause) bool { return c.user != "" || c.rebuild })
	s.schedule(r.job, order{values: r.values, causes: append(kept, cause{user: user}, cause{upstream: r, rebuild: true})}, 0)
}

// tellParent writes what the build step logs when a child ends.
func (r *run) tellParent() {
	if parent := r.waiting; parent != nil && !parent.finished {
		parent.printed = append(parent.printed, "Build "+r.fullDisplayName()+" completed: "+r.result)
	}
}

// QueueConfiguration has a running matrix build's run of one configuration ask for a label that no machine has.
func (s *Server) QueueConfiguration(job string, number int, configuration, label string) {
	defer s.enter()()
	parent := s.findBuild(job, number)
	s.enqueue(&queueItem{kind: placeholder, task: parent.job.configuration(configuration), run: parent, noMachine: label,
		order: order{values: parent.values, causes: []cause{{upstream: parent}}}})
}

// RunConfiguration gives a running build of a matrix project the run of one configuration, such as
// "compiler=gcc,os=linux". The run has the build's number and timestamp, and worsens its result. With no result, it is still running.
func (s *Server) RunConfiguration(job string, number int, configuration, result string, o Output) {
	defer s.enter()()
	parent := s.findBuild(job, number)
	n := parent.job.configuration(configuration)
	r := &run{order: order{values: parent.values, causes: []cause{{upstream: parent}}}, job: n, number: number, freestyle: true,
		started: parent.started, ended: s.now, checkedOut: true, finished: result != "", result: result, output: o}
	n.builds = append(n.builds, r)
	slices.SortFunc(n.builds, func(a, b *run) int { return a.number - b.number })
	parent.printed = append(parent.printed, "Triggering "+n.fullDisplayName())
	if r.finished {
		parent.printed = append(parent.printed, n.fullDisplayName()+" completed with result "+result)
		parent.worstRun = worse(parent.worstRun, result)
	}
}

// configuration returns a matrix project's configuration, making it if there is none.
func (n *node) configuration(name string) *node {
	if n.configurations == nil {
		n.configurations = map[string]*node{}
	}
	if n.configurations[name] == nil {
		n.configurations[name] = &node{name: name, parent: n}
	}
	return n.configurations[name]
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

// NameBuild does what a pipeline does by setting currentBuild.displayName.
func (s *Server) NameBuild(job string, number int, name string) {
	defer s.enter()()
	s.findBuild(job, number).label = name
}

func (r *run) displayName() string { return cmp.Or(r.label, "#"+strconv.Itoa(r.number)) }

func (r *run) fullDisplayName() string { return r.job.fullDisplayName() + " " + r.displayName() }
