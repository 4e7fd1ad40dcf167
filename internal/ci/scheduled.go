package ci

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"ci-bot/internal/build"
	"ci-bot/internal/call"
	"ci-bot/internal/matrix"
)

// Schedules says when each job's schedule last came due, or else was first seen. Its keys hold a job's name and its
// schedule, so that an edited schedule starts afresh.
type Schedules map[string]time.Time

// Due returns an errand to each branch's tip for each job whose time has come, however many of its times have passed.
// An errand's id names only the job, so the store takes it once for each head: a tip that has not moved is not built
// again. A schedule that is new counts from since. again is when the next is due, or zero.
func (s Schedules) Due(p *matrix.Project, repository string, tips map[string]string, since, now time.Time) (errands []Directive, next Schedules, again time.Time) {
	for i := range p.Jobs {
		job := &p.Jobs[i]
		if job.Schedule == "" {
			continue
		}
		key := job.Name + " " + job.Schedule
		last := cmp.Or(s[key], since)
		if !job.NextScheduled(last).After(now) {
			last = now
			for _, branch := range slices.Sorted(maps.Keys(tips)) {
				if p.BuildsOnRequest(branch) && job.IsFor(branch) {
					errands = append(errands, Directive{To: Branch(repository, branch, tips[branch]),
						Errand: &Comment{ID: "schedule/" + job.Name, CreatedAt: now, Errand: &Errand{Scheduled: job.Name}}})
				}
			}
		}
		if next == nil {
			next = Schedules{}
		}
		next[key] = last
		if at := job.NextScheduled(last); again.IsZero() || at.Before(again) {
			again = at
		}
	}
	return errands, next, again
}

// runScheduled starts a job's variants on the head of a branch, but for those that are under way there.
func (d commander) runScheduled(c *Comment) {
	entry := Entry{Kind: "schedule", Who: "ci-bot", Comment: c.ID}
	for _, v := range d.project.Variants {
		r := d.s.Current(v)
		if v.Job.Name != c.Errand.Scheduled || r != nil && r.Wanted() || d.s.Skipped(d.project, v) != "" {
			continue
		}
		if r != nil {
			r.supersede("Started again by the schedule", d.Now)
		}
		d.newRun(v, Origin{Scheduled: true})
		entry.About, entry.Rule = append(entry.About, v.Name), "the job's schedule is "+v.Job.Schedule
	}
	if entry.About != nil {
		d.audit(entry)
	}
}

// Yield is how a scheduled run's wait behind people's stands.
type Yield struct {
	// Waited says that others have been found waiting, and Over that none was at the last look.
	Waited bool       `json:"waited,omitempty"`
	Over   bool       `json:"over,omitempty"`
	Retry  call.Retry `json:"retry,omitzero"`
	// TipAt is when its commit was last found to be still the branch's tip, at a later time of the schedule.
	TipAt    time.Time  `json:"tipAt,omitzero"`
	TipRetry call.Retry `json:"tipRetry,omitzero"`
}

// paceScheduled blocks a scheduled run while others of its job wait for a machine, and ends one that is out of date. A
// multibranch job does not wait, since it could no longer build the commit once the branch has moved.
func (d scheduler) paceScheduled(r *Run, v *matrix.Variant) {
	if !r.Scheduled || !r.Unsent() || r.Scan.Asked() {
		return
	}
	switch y := &r.Yield; {
	case d.scheduleHasMovedOn(r, v):
		r.conclude(build.Cancelled, "Not built: the schedule has gone on to a newer commit", d.Now)
	case r.Blocked():
		y.Over = false
	case y.Over || r.Multibranch:
	default:
		// The job's variants share one question, so that they start together, as those of a push do.
		result, ok := call.ReadWithRetry(d.Step, TakeTicket{Run: "schedule of " + v.Job.Name, Job: v.Job.Name, Scheduled: true}, &y.Retry)
		if y.Over = ok && result.Value == "" && !d.observed.Pauses.isReleasing(v.Name, d.Now); y.Over {
			return
		}
		if ok {
			y.Waited = true
			d.pollStore(r.AskedAt)
		}
		// It is blocked while it asks, too, or the store would count it among those that wait for a machine.
		r.BlockedBy.People, r.BlockedBy.Paced = y.Waited, !y.Waited
	}
}

// scheduleHasMovedOn reports whether the schedule's next time has come, with a newer tip to build. Without this, a pause
// or a busy job would collect a build for each time. A job that pushes start keeps its run, since the gate waits for that.
func (d scheduler) scheduleHasMovedOn(r *Run, v *matrix.Variant) bool {
	y := &r.Yield
	next := v.Job.NextScheduled(cmp.Or(y.TipAt, r.AskedAt))
	if next.IsZero() || v.Job.RunsOnPushes() || !d.WaitUntil(next) || !d.head().hasFreshFacts(&y.TipRetry) {
		return false
	}
	if d.s.Facts.Overtaken {
		return true
	}
	y.TipAt, y.TipRetry = d.Now, call.Retry{}
	d.WakeAt(v.Job.NextScheduled(d.Now))
	return false
}
