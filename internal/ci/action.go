package ci

import (
	"time"

	"ci-bot/internal/authz"
)

// CallTimeout bounds every request to GitHub and Jenkins. A request that has had
// no effect this long after it was decided on is taken to be lost.
const CallTimeout = 10 * time.Second

// Kind says what an action does.
type Kind int

// Reads, whose results hold until they grow old or new input arrives.
const (
	ReadLogin Kind = iota // ci-bot's own account
	ReadFacts
	ReadRole
	ReadChecks // other systems' statuses and check runs on the head
	ReadFiles  // that a pull request changes
	ReadPeers  // from the store: who shares the head, and what its gate shows
	ReadJob
	SurveyJob // a job, with its queued items and latest builds
	Scan      // a multibranch project, unless one has begun since Run.Scan.Since
	TakeSlot  // from the store, for a job with maxConcurrent
	CheckScan // whether a scan is under way
)

// Calls about one run's build. A run has one at a time, and its result is used once.
const (
	Start  Kind = iota + CheckScan + 1
	Look        // at its queue item or build
	Search      // its job's queued items, and its builds from Run.FromBuild on
	Stop
)

// MergePR merges the head. Its result is used once.
const MergePR = Stop + 1

// Signal is a way to stop a build.
type Signal string

// Interrupt is the politest signal.
const Interrupt Signal = "stop"

var signals = []Signal{Interrupt, "term", "kill"}

// Action is one call to GitHub or Jenkins.
type Action struct {
	Kind     Kind
	Question authz.Question // ReadRole
	Job      string         // ReadJob, SurveyJob
	Run      *Run           // from Scan on; not to be changed
	SHA      string         // ReadChecks, ReadPeers, MergePR
	Checks   Checks         // ReadChecks: the last reading
	Base     string         // ReadFiles, with SHA
	// Parameterised tells Start that the job declares parameters, even if none is sent.
	Parameterised bool
	Signal        Signal // Stop; none cancels the queue item
}

// Key is the same for actions of which only one may be under way.
type Key struct {
	kind     Kind
	question authz.Question
	name     string
}

// Key identifies the action.
func (a Action) Key() Key {
	if a.Run == nil {
		return Key{kind: a.Kind, question: a.Question, name: a.Job + a.SHA + a.Base}
	}
	return Key{kind: min(a.Kind, Start), name: a.Run.ID}
}

// Result is what came of an action.
type Result struct {
	Action  Action
	AskedAt time.Time
	Err     error

	Login    string
	Facts    Facts
	Answer   authz.Answer
	Checks   Checks
	Files    []string
	CutShort bool    // ReadFiles: there are more
	Peers    []State // ReadPeers: the other subjects at the head
	Green    bool    // ReadPeers: GitHub is known to show the gate open
	Job      Job
	Builds   []Build // Look, Search, SurveyJob: builds, oldest first, and then queued items
	Busy     bool    // Scan, CheckScan: a scan is under way or about to be. TakeSlot: none is free
	QueueID  int64   // Start
	Joined   bool    // Start
}
