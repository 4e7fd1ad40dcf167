package ci

import (
	"strings"
	"time"
)

// Job is what Jenkins says of a job.
type Job struct {
	Buildable  bool
	NextBuild  int
	Parameters []Parameter
}

// Parameter is a parameter that a job declares.
type Parameter struct {
	Name    string
	Boolean bool
	Choices []string
	Default string
}

// Build is a build or, with no Number, a queue item.
type Build struct {
	Job        string
	QueueID    int64
	Number     int
	Parameters map[string]string
	Hidden     map[string]bool // parameters whose values Jenkins does not show
	Ours       bool            // ci-bot's user is among its causes
	Others     bool            // another user, a timer or another job is
	Replay     bool            // a Replay or a Restart from Stage, which proves nothing
	Cancelled  bool            // left the queue without starting
	Finished   bool
	Result     string
	Revision   string // multibranch only
	StartedAt  time.Time
	Duration   time.Duration
}

// Carries reports whether b got these parameters.
func (b Build) Carries(parameters map[string]string) bool {
	for name, sent := range parameters {
		if !b.got(name, sent) {
			return false
		}
	}
	return true
}

// got reports whether b got this value. Jenkins hides a password's, may trim a
// string, and spells booleans its own way.
func (b Build) got(name, sent string) bool {
	value, shown := b.Parameters[name]
	if !shown {
		return b.Hidden[name]
	}
	isBoolean := value == "true" || value == "false"
	return strings.TrimSpace(value) == strings.TrimSpace(sent) || isBoolean && strings.EqualFold(value, sent)
}
