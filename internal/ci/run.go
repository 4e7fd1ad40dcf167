package ci

import (
	"time"

	"ci-bot/internal/matrix"
)

// Phase says where a run's build is.
type Phase string

// The phases, in order.
const (
	Waiting  Phase = "waiting" // Jenkins has no build for it
	Sending  Phase = "sending" // Jenkins may have one: look before asking again
	Queued   Phase = "queued"
	Building Phase = "building"
	Ended    Phase = "ended" // nothing more to do in Jenkins
)

// Outcome is what a run came to. It is set once, and apart from the phase: a
// run with an outcome whose build has not ended is being stopped.
type Outcome string

// The outcomes. A run under way has none.
const (
	Passed    Outcome = "passed"
	Failed    Outcome = "failed"
	Errored   Outcome = "error"
	Cancelled Outcome = "cancelled" // by a command
	Dropped   Outcome = "dropped"   // by a push, a close or a rerun
)

// Run is our record of one attempt at one variant on one commit.
type Run struct {
	ID         string    `json:"id"`
	Serial     int       `json:"serial"` // its place among the subject's runs
	Variant    string    `json:"variant"`
	Definition string    `json:"definition"`
	SHA        string    `json:"sha"`
	Base       string    `json:"base"`
	By         string    `json:"by,omitempty"`      // who asked; empty for an automatic run
	Adopted    bool      `json:"adopted,omitempty"` // Jenkins had started it
	Place      Place     `json:"place,omitzero"`
	Named      bool      `json:"named,omitempty"`
	AskedAt    time.Time `json:"askedAt"`

	Phase   Phase   `json:"phase"`
	Outcome Outcome `json:"outcome,omitempty"`
	// Reason explains the outcome or, before there is one, a delay.
	Reason     string `json:"reason,omitempty"`
	Hold       Hold   `json:"hold,omitzero"`
	WasHeld    bool   `json:"wasHeld,omitempty"` // for a need or an approval
	Superseded bool   `json:"superseded,omitempty"`
	Archived   bool   `json:"archived,omitempty"`
	// Next says when to call Jenkins again. A run that is queued or building has
	// none as a rule: the watcher says when it has moved.
	Next Retry `json:"next,omitzero"`

	// AskedAgain is a command that found the run queued, or not failed. The next
	// look settles whether that was so.
	AskedAgain Request `json:"askedAgain,omitzero"`

	Job         string `json:"job"`
	Multibranch bool   `json:"multibranch,omitempty"`
	MayAdopt    bool   `json:"mayAdopt,omitempty"`
	// Intruded says that its job has a build while its commit awaits approval.
	Intruded bool      `json:"intruded,omitempty"`
	Expelled int       `json:"expelled,omitempty"` // signals sent to such builds, which go round
	Scan     ScanState `json:"scan,omitzero"`

	// What was sent, saved before sending.
	Parameters map[string]string `json:"parameters,omitempty"`
	FromBuild  int               `json:"fromBuild,omitempty"`
	SentAt     time.Time         `json:"sentAt,omitzero"`
	// Unaccounted counts the requests that Jenkins may yet act on, though no
	// look found a build for them.
	Unaccounted int `json:"unaccounted,omitempty"`
	Misses      int `json:"misses,omitempty"` // looks in a row that found nothing

	QueueID   int64         `json:"queueId,omitempty"`
	Joined    bool          `json:"joined,omitempty"` // Jenkins merged the request into a queued item
	Number    int           `json:"number,omitempty"`
	Revision  string        `json:"revision,omitempty"`
	StartedAt time.Time     `json:"startedAt,omitzero"`
	EndedAt   time.Time     `json:"endedAt,omitzero"`
	Duration  time.Duration `json:"duration,omitempty"`

	// Examining is set until Report has come. With artifacts to check, a run has
	// ended in Jenkins and still has no outcome.
	Examining  Examination `json:"examining,omitempty"`
	Report     *Report     `json:"report,omitempty"`
	Retries    int         `json:"retries,omitempty"` // automatic ones that led to this run
	NoRetry    bool        `json:"noRetry,omitempty"` // it was cancelled while its log was being read
	RetriedFor string      `json:"retriedFor,omitempty"`

	TimedOut    bool      `json:"timedOut,omitempty"`
	Signals     int       `json:"signals,omitempty"` // how many of stop, term and kill were sent
	SignalledAt time.Time `json:"signalledAt,omitzero"`
	Unstopped   string    `json:"unstopped,omitempty"` // why its build was left to go on
}

// Request is who asked for something, and when.
type Request struct {
	By       string    `json:"by"`
	At       time.Time `json:"at"`
	IfFailed bool      `json:"ifFailed,omitempty"`
}

// Hold is why a waiting run may not start.
type Hold struct {
	Need     string `json:"need,omitempty"` // a variant that must pass first
	Failed   bool   `json:"failed,omitempty"`
	Slots    int    `json:"slots,omitempty"`    // its job has this many, and all are taken
	Approval bool   `json:"approval,omitempty"` // an outsider's commit waits for "ok"
}

// Held reports whether the run waits for something other than Jenkins.
func (r *Run) Held() bool { return r.Outcome == "" && r.Hold != Hold{} }

// Accepted reports whether Jenkins is known to have taken the run.
func (r *Run) Accepted() bool { return r.QueueID != 0 || r.Number != 0 }

// InJenkins reports whether the run has a build that the watcher should find.
func (r *Run) InJenkins() bool { return r.Phase == Queued || r.Phase == Building }

// Guards reports whether the run's job must have no build: it is the subject's
// own, and the commit awaits approval.
func (r *Run) Guards() bool { return r.Multibranch && r.Held() && r.Hold.Approval }

func (r *Run) speaksFor(v *matrix.Variant) bool {
	unsent := r.Phase == Waiting && r.Outcome == "" && r.Unaccounted == 0
	return !r.Superseded && v != nil && (r.Definition == v.Definition || unsent)
}

// conclude gives the run its outcome, unless it has one.
func (r *Run) conclude(outcome Outcome, reason string, now time.Time) {
	if r.Outcome != "" {
		return
	}
	r.Outcome, r.Reason, r.EndedAt, r.Hold, r.AskedAgain = outcome, reason, now, Hold{}, Request{}
	if !r.StartedAt.IsZero() {
		r.Duration = now.Sub(r.StartedAt)
	}
	switch r.Phase {
	case Waiting:
		if r.Scan.Since.IsZero() || outcome == Errored {
			r.end()
		}
	case Queued, Building:
		r.Next = Retry{At: now}
	}
}

// end closes the run's dealings with Jenkins.
func (r *Run) end() { r.Phase, r.Next = Ended, Retry{} }

// fail ends a run that has no build to stop.
func (r *Run) fail(reason string, now time.Time) {
	r.conclude(Errored, reason, now)
	r.end()
}

func (r *Run) supersede(reason string, now time.Time) {
	r.Superseded = true
	r.conclude(Dropped, reason, now)
}

// moved takes the watcher's hint. That repeats itself, so a run that is backing off may ignore it.
func (r *Run) moved(now time.Time) {
	if (r.InJenkins() || r.Guards() || r.Place.Refused) && r.Next.Failures == 0 && r.Misses == 0 {
		r.Next.At, r.Intruded, r.Place.Refused = now, r.Guards(), false
	}
}

// delay notes why a run under way is not getting on.
func (r *Run) delay(reason string) {
	if r.Outcome == "" {
		r.Reason = reason
	}
}
