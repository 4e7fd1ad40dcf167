package build

import (
	"time"
)

const (
	// A wait in Jenkins's queue is shown once it has lasted shortWait, if the status
	// would otherwise say "Building" or no machine can take it. An ordinary wait for
	// a build to start is shown after longWait, since each change costs a write to GitHub.
	shortWait = 10 * time.Second
	longWait  = 5 * time.Minute
	// rewordAfter is how often a reason that keeps changing is brought up to date.
	rewordAfter = 5 * time.Minute
)

// Delay says why a build that Jenkins has accepted is making no progress. It is only shown and counted;
// nothing is decided by it.
type Delay struct {
	Why    string    `json:"why,omitempty"`
	SeenAt time.Time `json:"seenAt,omitzero"`
	// IdleSince is when a running build began to wait with no machine at all; zero if it has one.
	IdleSince time.Time `json:"idleSince,omitzero"`
}

// Delay returns the delay of a build in the watcher's listing. Its Why is empty if the wait is too short to
// show.
func (s Snapshot) Delay(now time.Time) Delay {
	worthShowing := longWait
	if s.Number != 0 || s.Wait.Stuck {
		worthShowing = shortWait
	}
	delay := Delay{SeenAt: now}
	if s.Wait.Why == "" || now.Sub(s.Wait.Since) < worthShowing {
		return delay
	}
	if delay.Why = s.Wait.Why; s.Number != 0 && !s.OnMachine {
		delay.IdleSince = s.Wait.Since
	}
	return delay
}

// Outdates reports whether d differs enough from the stored delay, known, to replace it.
func (d Delay) Outdates(known Delay) bool {
	return (d.Why == "") != (known.Why == "") || d.IdleSince.IsZero() != known.IdleSince.IsZero() ||
		d.Why != known.Why && d.SeenAt.Sub(known.SeenAt) >= rewordAfter
}

// NoteDelay records a delay that the watcher saw while the build was in the given phase. It ignores one that
// is out of date.
func (b *Build) NoteDelay(phase Phase, delay Delay) {
	if !b.Wanted() || b.Phase != phase || !delay.SeenAt.After(b.Delay.SeenAt) {
		return
	}
	if !delay.IdleSince.IsZero() && b.Delay.Why != "" {
		delay.IdleSince = delay.SeenAt // the time until now is accounted for
	}
	b.endDelay(delay.SeenAt)
	b.Delay = delay
}

// endDelay clears the build's delay, and adds the time that it spent without a machine to Idle.
func (b *Build) endDelay(at time.Time) {
	if !b.Delay.IdleSince.IsZero() {
		b.Idle += max(at.Sub(b.Delay.IdleSince), 0)
	}
	b.Delay = Delay{}
}
