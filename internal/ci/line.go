package ci

import (
	"time"

	"ci-bot/internal/matrix"
)

// Place is a run's place in the line for a job with maxConcurrent. It is kept
// until the run's build has ended.
type Place struct {
	Job     string    `json:"job"`
	Most    int       `json:"most"`
	Since   time.Time `json:"since"`
	Granted bool      `json:"granted,omitempty"`
	// Refused says that the store has said no. The watcher tells when to ask again.
	Refused bool `json:"refused,omitempty"`
	Waited  bool `json:"waited,omitempty"` // it has said so before
}

// InLine reports whether the run holds a slot of its job, or waits for one.
func (r *Run) InLine() bool { return r.Place.Most > 0 && r.Phase != Ended }

// admitted reports whether the job has room for the run. The store decides,
// for all subjects and replicas, by the order in which runs came to be ready.
func (d *decider) admitted(r *Run, v *matrix.Variant) bool {
	most := v.Job.MaxConcurrent
	r.Hold = Hold{}
	switch {
	case most == 0:
		r.Place = Place{}
		return true
	case r.Place.Granted:
		return true
	case r.Place.Most == 0:
		r.Place = Place{Job: v.Job.Name, Most: most, Since: d.now}
		r.Next.At = d.now
	case r.Place.Most != most:
		r.Place.Most, r.Place.Refused, r.Next.At = most, false, d.now
	}
	if !r.Place.Refused {
		if result, ok := d.insist(Action{Kind: TakeSlot, Run: r}, &r.Next); ok && !result.Busy {
			r.Place.Granted, r.Next = true, Retry{}
			return true
		} else if ok {
			r.Place.Refused, r.Place.Waited = true, true
		}
	}
	if r.Place.Waited {
		r.Hold.Slots = most
	}
	return false
}

// occupy counts a build that took no turn: it was adopted, or started before its job had a limit.
func (d *decider) occupy(r *Run) {
	if v := d.project.Variant(r.Variant); v != nil && v.Job.MaxConcurrent > 0 && !r.Place.Granted {
		r.Place = Place{Job: v.Job.Name, Most: v.Job.MaxConcurrent, Since: r.AskedAt, Granted: true}
	}
}
