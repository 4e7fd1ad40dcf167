package jenkins

import (
	"maps"
	"net/url"
	"slices"
	"strings"
)

// Job holds the settings of a job, which is a pipeline unless Freestyle or Matrix is set.
type Job struct {
	Freestyle bool
	Matrix    bool // a multi-configuration project
	Disabled  bool
	// NoBuild and NoCancel take those permissions away from Options.User.
	NoBuild, NoCancel bool
	// DiscoverOnly leaves Options.User with Job/Discover alone: the job's folder does not list it, and its addresses answer 403.
	DiscoverOnly bool
	// Vetoed makes a plugin refuse every request for a build.
	Vetoed     bool
	Parameters []Parameter
	// IgnoresStop and IgnoresTerm make builds hang on after that signal.
	IgnoresStop, IgnoresTerm bool
	// ExtendedRead lets Options.User read config.xml.
	ExtendedRead bool
	// Triggers are classes, such as "hudson.triggers.SCMTrigger". They show in
	// config.xml, and never fire.
	Triggers []string
	// NumToKeep, ArtifactNumToKeep and DaysToKeep are the limits of "Discard
	// old builds". Zero means no limit. DaysToKeep only shows in config.xml.
	NumToKeep, ArtifactNumToKeep, DaysToKeep int
	// NoConcurrentBuilds forbids concurrent builds, and AbortPrevious is a
	// pipeline's disableConcurrentBuilds(abortPrevious: true). They show in
	// config.xml and the API, and neither hold back nor abort a build.
	NoConcurrentBuilds, AbortPrevious bool
	// OverrideIndexTriggers is a Jenkinsfile's overrideIndexTriggers(true). It
	// only shows in config.xml and the API.
	OverrideIndexTriggers bool
}

// A node is a folder, a multibranch project or a job.
type node struct {
	name   string
	label  string // its display name, if it has one
	parent *node

	children map[string]*node // nil for a job
	project  *project         // set for a multibranch project

	organization *Organization // set for an organisation folder

	settings   Job
	builds     []*run // those not deleted, oldest first
	lastNumber int

	configurations map[string]*node // of a matrix project

	// For the jobs of a multibranch project.
	closed        bool    // the last scan no longer found the ref
	scheduledHead *string // what a scan last scheduled; other builds do not count
}

func (n *node) isJob() bool { return n.children == nil }

func (n *node) isBranch() bool { return n.parent != nil && n.parent.project != nil }

func (n *node) buildable() bool {
	if n.isBranch() && (n.closed || n.parent.project.settings.Disabled) {
		return false
	}
	return !n.settings.Disabled
}

func (n *node) fullName() string {
	if n.parent == nil || n.parent.parent == nil {
		return n.name
	}
	return n.parent.fullName() + "/" + n.name
}

// url is relative to the root URL. Escaping a branch's already encoded name
// is what doubles the encoding.
func (n *node) url() string {
	if n.parent == nil {
		return ""
	}
	if n.isConfiguration() {
		return n.parent.url() + url.PathEscape(n.name) + "/"
	}
	return n.parent.url() + "job/" + url.PathEscape(n.name) + "/"
}

// sortedChildren lists the children that Options.User may read.
func (n *node) sortedChildren() []*node {
	children := slices.SortedFunc(maps.Values(n.children), func(a, b *node) int {
		return strings.Compare(a.name, b.name)
	})
	return slices.DeleteFunc(children, func(child *node) bool { return child.settings.DiscoverOnly })
}

func (n *node) within(ancestor *node) bool {
	return n == ancestor || n.parent != nil && n.parent.within(ancestor)
}

// build returns nil for a build that does not exist or was deleted.
func (n *node) build(number int) *run {
	i, ok := slices.BinarySearchFunc(n.builds, number, func(r *run, number int) int {
		return r.number - number
	})
	if !ok {
		return nil
	}
	return n.builds[i]
}

// child returns the named child, making a job of that name if there is none.
func (n *node) child(name string) *node {
	if n.children == nil {
		n.children = map[string]*node{}
	}
	if n.children[name] == nil {
		n.children[name] = &node{name: name, parent: n}
	}
	return n.children[name]
}

func (s *Server) create(path string) *node {
	n := s.root
	for name := range strings.SplitSeq(path, "/") {
		n = n.child(name)
	}
	return n
}

func (s *Server) find(path string) *node {
	n := s.root
	for name := range strings.SplitSeq(path, "/") {
		if n = n.children[name]; n == nil {
			return nil
		}
	}
	return n
}

func (s *Server) findBuild(job string, number int) *run {
	if n := s.find(job); n != nil {
		return n.build(number)
	}
	return nil
}

// SetJob creates the job at a path such as "folder/sub/name", with its
// folders, or changes its settings and keeps its builds. Under a multibranch
// project it does so for a branch's job.
func (s *Server) SetJob(path string, j Job) {
	defer s.enter()()
	n := s.create(path)
	j.Parameters = cloneParameters(j.Parameters)
	n.settings = j
	if j.Disabled {
		s.cancelWhere(func(it *queueItem) bool { return it.task == n && it.kind == buildRequest })
	}
}

// DeleteJob removes a job, folder or project. As in Jenkins, that cancels
// what it has queued and aborts what it has running.
func (s *Server) DeleteJob(path string) {
	defer s.enter()()
	n := s.find(path)
	if n == nil {
		return
	}
	for _, r := range slices.Clone(s.running) {
		if r.job.within(n) {
			s.finish(r, aborted)
		}
	}
	s.cancelWhere(func(it *queueItem) bool { return it.task.within(n) })
	s.scans = slices.DeleteFunc(s.scans, func(p *node) bool { return p.within(n) })
	delete(n.parent.children, n.name)
}
