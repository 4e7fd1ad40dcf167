package jenkins

import (
	"net/url"
	"path"
	"slices"
	"strings"
)

// Multibranch holds the settings of a multibranch project.
type Multibranch struct {
	// Parameters are what the Jenkinsfile declares. A branch's job gets them
	// when a build starts, so its first build has none.
	Parameters []Parameter
	// SuppressTriggers makes a scan create jobs but build none.
	SuppressTriggers bool
	Disabled         bool
	// NoRevision makes builds never show a revision, as with merge conflicts.
	NoRevision bool
	// ExtendedRead lets Options.User read config.xml, and that of its jobs.
	ExtendedRead bool

	// The settings below show in config.xml, and do not change what a scan builds.

	// Suppression is a finer form of SuppressTriggers.
	Suppression *Suppression
	// NumToKeep and ArtifactNumToKeep are the limits of the branch property
	// "Discard old builds". Zero means no limit.
	NumToKeep, ArtifactNumToKeep int
	// PropertiesFor gives the branch properties only to the names that match
	// this one pattern, such as "PR-*", as a named exception does.
	PropertiesFor string
	// BuildStrategies are the classes of the branch source's build strategies.
	BuildStrategies []string
}

// Suppression holds the settings of "Suppress automatic SCM triggering".
type Suppression struct {
	// Regex matches the names that Jenkins may still build by itself.
	Regex string
	// Strategy says what is suppressed even for those: "INDEXING", "EVENTS" or
	// "NONE". If it is empty, config.xml leaves it out, which means "NONE".
	Strategy string
}

// Organization holds the settings of an organisation folder. They show in its
// config.xml, and do not change what its projects build.
type Organization struct {
	Suppression *Suppression
	// ExtendedRead lets Options.User read the folder's config.xml.
	ExtendedRead bool
}

// SetOrganization creates an organisation folder, or changes its settings.
// SetMultibranch puts projects in it.
func (s *Server) SetOrganization(path string, o Organization) {
	defer s.enter()()
	n := s.create(path)
	if n.children == nil {
		n.children = map[string]*node{}
	}
	n.organization = &o
}

type project struct {
	settings Multibranch

	log                string // of the latest scan; empty if there was none
	everCompleted      bool
	asked, overlapping int
}

var branchEncoder = strings.NewReplacer(
	"%", "%25", "/", "%2F", "?", "%3F", "#", "%23", "[", "%5B", "]", "%5D", `\`, "%5C",
)

func refName(jobName string) string {
	if ref, err := url.PathUnescape(jobName); err == nil {
		return ref
	}
	return jobName
}

// SetMultibranch creates a multibranch project, with its folders, or changes
// its settings. A new project has never been scanned and has no jobs.
func (s *Server) SetMultibranch(path string, m Multibranch) {
	defer s.enter()()
	n := s.create(path)
	if n.children == nil {
		n.children = map[string]*node{}
	}
	if n.project == nil {
		n.project = &project{}
	}
	m.Parameters = cloneParameters(m.Parameters)
	n.project.settings = m
}

// HoldScans keeps scans under way, having found nothing yet, until it is
// called with false. A further scan queues behind, and more merge into that.
func (s *Server) HoldScans(held bool) {
	defer s.enter()()
	s.scansHeld = held
	if !held {
		for _, n := range s.scans {
			s.completeScan(n)
		}
		s.scans = nil
	}
}

// Scans reports how many requests for a scan the project has received, and
// how many of those came while one was queued or under way.
func (s *Server) Scans(path string) (asked int, overlapping int) {
	defer s.enter()()
	n := s.find(path)
	if n == nil || n.project == nil {
		return 0, 0
	}
	return n.project.asked, n.project.overlapping
}

func (s *Server) scanning(n *node) bool { return slices.Contains(s.scans, n) }

func (s *Server) startScan(n *node) {
	n.project.log = "Started by user " + s.opts.User + "\n"
	if s.scansHeld {
		s.scans = append(s.scans, n)
		return
	}
	s.completeScan(n)
}

func (s *Server) completeScan(n *node) {
	p := n.project
	for _, job := range n.children {
		job.closed = true
	}
	for _, ref := range s.opts.Refs() {
		s.discover(n, ref)
	}
	p.log += "Finished: SUCCESS\n"
	p.everCompleted = true
}

func (s *Server) discover(project *node, ref string) {
	job := project.child(branchEncoder.Replace(ref))
	job.closed = false
	head := s.opts.Head(ref)
	unchanged := job.scheduledHead != nil && *job.scheduledHead == head
	if unchanged || project.project.settings.SuppressTriggers || !job.buildable() || job.settings.Vetoed {
		return
	}
	job.scheduledHead = &head
	s.schedule(job, order{values: defaults(job.settings.Parameters), causes: []cause{{}}}, quietPeriod)
}

// findOrDiscover is find, except that it creates a missing job directly under
// a multibranch project, as an event from GitHub would.
func (s *Server) findOrDiscover(job string) *node {
	if project := s.find(path.Dir(job)); project != nil && project.project != nil {
		return project.child(path.Base(job))
	}
	return s.find(job)
}
