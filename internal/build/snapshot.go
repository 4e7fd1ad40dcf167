package build

import (
	"slices"
	"strings"
	"time"
)

// Job is what Jenkins says of a job.
type Job struct {
	Buildable  bool
	NextBuild  int
	Parameters []Parameter
}

// Declares reports whether the job has a parameter of this name.
func (j Job) Declares(name string) bool {
	return slices.ContainsFunc(j.Parameters, func(p Parameter) bool { return p.Name == name })
}

// Parameter is a parameter that a job declares.
type Parameter struct {
	Name    string
	Boolean bool
	Choices []string
	// OfPlugin says that its type is not one of Jenkins's own, so its default may be worked out anew for each request.
	OfPlugin bool
}

// Snapshot is what Jenkins says of a build or, with no Number, of a queue item.
type Snapshot struct {
	Job          string
	QueueID      int64
	Number       int
	Parameters   map[string]string
	Hidden       map[string]bool // parameters whose values Jenkins does not show
	Ours         bool            // ci-bot's user is among its causes
	Others       bool            // another user, a timer or another job is among its causes
	Automatic    bool            // a multibranch project's scans and events are its only causes
	Replay       bool            // a Replay or a Restart from Stage, which proves nothing
	Cancelled    bool            // left the queue without starting
	Finished     bool
	Result       string
	Revision     string // multibranch only
	StartedAt    time.Time
	Duration     time.Duration
	Interruption string // why it was aborted, if Jenkins says

	// Only the watcher's listing sets the fields below.
	Wait      QueueWait // of a queue item, or of the build's step or matrix run that has waited longest
	OnMachine bool      // one of its steps or matrix runs holds a machine
}

// QueueWait is what Jenkins says of something that waits in its queue.
type QueueWait struct {
	Why   string
	Since time.Time
	Stuck bool // no machine can take it, or it has waited unusually long
}

// Carries reports whether s got all of these parameter values.
func (s Snapshot) Carries(parameters map[string]string) bool { return s.changed(parameters) == nil }

// changed names, in order, the parameters that s did not get as they were sent.
func (s Snapshot) changed(parameters map[string]string) (names []string) {
	for name, sent := range parameters {
		if !s.Got(name, sent) {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

// Got reports whether s got this value. Jenkins hides a password's, may trim a
// string, and spells booleans its own way.
func (s Snapshot) Got(name, sent string) bool {
	value, shown := s.Parameters[name]
	if !shown {
		return s.Hidden[name]
	}
	isBoolean := value == "true" || value == "false"
	return strings.TrimSpace(value) == strings.TrimSpace(sent) || isBoolean && strings.EqualFold(value, sent)
}

// EndedAt returns when a finished build ended. It uses Jenkins's times, since ci-bot may have been down, but
// is never later than now, since Jenkins's clock may be ahead.
func (s Snapshot) EndedAt(now time.Time) time.Time {
	if ended := s.StartedAt.Add(s.Duration); ended.Before(now) {
		return ended
	}
	return now
}

// mayWorsen reports whether a build that seems to have passed may yet fail. A pipeline
// that set its own result shows as finished once its script has ended, a moment before
// Jenkins records the true result and the duration. If Jenkins is restarted in that
// moment, it records the result alone, so the duration cannot be awaited for ever.
func (s Snapshot) mayWorsen() bool {
	return s.Duration == 0 && (s.Result == "SUCCESS" || s.Result == "UNSTABLE")
}

// Takes reports whether a build would get this very value. To Jenkins, any
// boolean that is not "true" is false.
func (p Parameter) Takes(value string) bool {
	if p.Boolean {
		return strings.EqualFold(value, "true") || strings.EqualFold(value, "false")
	}
	return p.Choices == nil || slices.Contains(p.Choices, value)
}
