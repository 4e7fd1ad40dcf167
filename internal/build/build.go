// Package build holds the rules for one build's life in Jenkins: sending the request,
// finding the build, following it, stopping it, and waiting for its job to exist.
//
// A Build knows a job, parameters, a commit and a timeout, and whether it is still
// wanted. It knows no comment, config or gate. Like package ci, which calls it, this
// package does no I/O and reads no clock.
//
// Start with phase.go, and then read send.go, unanswered.go, follow.go and stop.go.
// A Build is stored as JSON, so its keys and the values of its constants never change.
package build

import (
	"time"

	"ci-bot/internal/call"
)

// IDParameter carries a build's ID to a job that declares it.
const IDParameter = "CI_BOT_RUN"

// Outcome is how a build turned out. It is set once, independently of the phase. A build with an outcome is no
// longer wanted, and is stopped if it is still under way.
type Outcome string

// The outcomes. A build that is still wanted has none.
const (
	Passed    Outcome = "passed"
	Failed    Outcome = "failed"
	Errored   Outcome = "error"
	Cancelled Outcome = "cancelled" // by a command
	Dropped   Outcome = "dropped"   // by a push, a close or a rerun
)

// Build is ci-bot's record of one build that it wants from Jenkins.
type Build struct {
	ID          string    `json:"id"`
	SHA         string    `json:"sha"`
	Job         string    `json:"job"`
	Multibranch bool      `json:"multibranch,omitempty"`
	AskedAt     time.Time `json:"askedAt"`

	Phase   Phase   `json:"phase"`
	Outcome Outcome `json:"outcome,omitempty"`
	// Reason explains the outcome or, before there is one, why the build is making no progress.
	Reason string `json:"reason,omitempty"`

	Schedule
	Submission
	Discovery
	Progress
	Stopping
}

// Schedule says when Jenkins is next called about a build. At most one of the two times is set. A queued or
// running build usually has neither, because the watcher sends a hint when it changes.
type Schedule struct {
	Retry  call.Retry `json:"next,omitzero"`   // after a call that failed
	PollAt time.Time  `json:"pollAt,omitzero"` // after a call that succeeded
}

// nextCall is when to call Jenkins again, or zero. Readings from before it are not used.
func (s Schedule) nextCall() time.Time {
	if s.Retry.At.IsZero() {
		return s.PollAt
	}
	return s.Retry.At
}

// callAt moves the next call to a time, and keeps the count of failures.
func (s *Schedule) callAt(t time.Time) { s.PollAt, s.Retry.At = t, time.Time{} }

// Progress is what Jenkins has reported about a build.
type Progress struct {
	QueueID   int64         `json:"queueId,omitempty"`
	Number    int           `json:"number,omitempty"`
	Revision  string        `json:"revision,omitempty"`
	StartedAt time.Time     `json:"startedAt,omitzero"`
	EndedAt   time.Time     `json:"endedAt,omitzero"`
	Duration  time.Duration `json:"duration,omitempty"`

	LookedAt time.Time `json:"seenAt,omitzero"`  // when Jenkins last answered about it
	Misses   int       `json:"misses,omitempty"` // looks in a row that did not find the build, or its final result

	Delay Delay         `json:"delay,omitzero"`
	Idle  time.Duration `json:"idle,omitempty"` // the part of Duration that a pipeline spent waiting for a machine
}

// Wanted reports whether the build's result still matters.
func (b *Build) Wanted() bool { return b.Outcome == "" }

// Accepted reports whether Jenkins is known to have taken the build.
func (b *Build) Accepted() bool { return b.QueueID != 0 || b.Number != 0 }

// InJenkins reports whether the watcher should find the build in Jenkins's listing.
func (b *Build) InJenkins() bool { return b.Phase == Queued || b.Phase == Building }

// Unsent reports whether Jenkins cannot have heard of the build, so that anything about it may still change.
func (b *Build) Unsent() bool { return b.Phase == Waiting && b.LostRequests == 0 }

// HasOwnID reports whether the request carried the build's ID, so that the build can be neither shared nor mistaken.
func (b *Build) HasOwnID() bool { return b.Parameters[IDParameter] != "" }

// InTrouble reports whether calls about the build are failing, or its request is nowhere to be found.
func (b *Build) InTrouble() bool {
	return b.Retry.Failures > 0 || b.Phase == Sending && b.LookedAt.After(b.SentAt)
}

// Conclude gives the build its outcome, unless it has one.
func (b *Build) Conclude(outcome Outcome, reason string, now time.Time) {
	if !b.Wanted() {
		return
	}
	b.Outcome, b.Reason = outcome, reason
	if b.Phase == Ended {
		return // keep the end time and the duration that Jenkins reported
	}
	b.EndedAt = now
	b.endDelay(now)
	if !b.StartedAt.IsZero() {
		b.Duration = now.Sub(b.StartedAt)
	}
	switch {
	case b.InJenkins():
		b.Schedule = Schedule{PollAt: now} // look at the build now; Driver.update then stops it
	case b.Phase == Waiting && (!b.Scan.Asked() || outcome == Errored):
		b.end() // a build that asked for a scan is ended by Driver.AwaitScan instead
	}
}

// Fail ends the build at once, as an error unless it has an outcome. It is for when Jenkins has nothing to
// stop.
func (b *Build) Fail(reason string, now time.Time) {
	b.Conclude(Errored, reason, now)
	b.end()
}

// Explain records why a build that is still wanted is making no progress.
func (b *Build) Explain(reason string) {
	if b.Wanted() {
		b.Reason = reason
	}
}

// LookSoon schedules a look at the build, after a hint that it has changed in Jenkins. A build that is backing
// off ignores the hint and reports false, which is safe because the watcher repeats its hints.
func (b *Build) LookSoon(now time.Time) bool {
	if b.Retry.Failures > 0 || b.Misses > 0 {
		return false
	}
	b.callAt(now)
	return true
}
