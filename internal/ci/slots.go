package ci

import (
	"time"

	"ci-bot/internal/build"
	"ci-bot/internal/call"
	"ci-bot/internal/matrix"
)

// Slot is a run's claim to one of the builds that a job with maxConcurrent may have
// at once. It is kept until the run's build has ended.
type Slot struct {
	Job     string    `json:"job"`
	Limit   int       `json:"most"`
	Since   time.Time `json:"since"`
	Granted bool      `json:"granted,omitempty"`
	// Refused says that the store had no free slot. The watcher sends a hint when it is time to ask again.
	Refused bool       `json:"refused,omitempty"`
	Waited  bool       `json:"waited,omitempty"` // the run has been refused a slot at least once
	Retry   call.Retry `json:"retry,omitzero"`
}

// InLine reports whether the run holds a slot of its job, or waits for one.
func (r *Run) InLine() bool { return r.Slot.Limit > 0 && r.Phase != build.Ended }

// takeSlot reports whether the job has room for the run. The store decides,
// for all subjects and replicas, by the order in which runs came to be ready.
func (d scheduler) takeSlot(r *Run, v *matrix.Variant) bool {
	slot, limit := &r.Slot, v.Job.MaxConcurrent
	r.BlockedBy = Blocker{}
	switch {
	case limit == 0:
		*slot = Slot{}
		return true
	case slot.Granted:
		return true
	case slot.Limit == 0:
		*slot = Slot{Job: v.Job.Name, Limit: limit, Since: d.Now, Retry: call.Retry{At: d.Now}}
	case slot.Limit != limit:
		slot.Limit, slot.Refused, slot.Retry.At = limit, false, d.Now
	}
	if !slot.Refused {
		if granted, ok := call.ReadWithRetry(d.Step, TakeSlot{Run: r}, &slot.Retry); ok && granted.Value {
			slot.Granted, slot.Retry = true, call.Retry{}
			return true
		} else if ok {
			slot.Refused, slot.Waited, slot.Retry = true, true, call.Retry{}
		}
	}
	if slot.Waited {
		r.BlockedBy.Slots = limit
	}
	return false
}

// countAgainstLimit gives a slot to a build that took no turn: it was adopted, or started before its job had a limit.
func (d scheduler) countAgainstLimit(r *Run) {
	if v := d.project.Variant(r.Variant); v != nil && v.Job.MaxConcurrent > 0 && !r.Slot.Granted {
		r.Slot = Slot{Job: v.Job.Name, Limit: v.Job.MaxConcurrent, Since: r.AskedAt, Granted: true}
	}
}
