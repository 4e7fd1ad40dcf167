package ci

import (
	"crypto/sha256"
	"fmt"
	"time"

	"ci-bot/internal/config"
	"ci-bot/internal/matrix"
)

// errLagging is GitHub answering from a copy that is behind what it said before.
var errLagging = &Failure{Cause: NotDone, Reason: "GitHub's answer is out of date"}

// facts reports whether GitHub has been read since the latest input, and asks if not.
func (d *decider) facts(retry *Retry) bool {
	result, ok := d.insist(Action{Kind: ReadFacts}, retry)
	if ok && d.lagging(result.Facts) {
		d.backOff(retry, errLagging)
		return false
	}
	return ok
}

func (d *decider) lagging(f Facts) bool {
	return f.UpdatedAt.Before(d.s.Facts.UpdatedAt) && !f.Agrees(d.s.Facts)
}

// refreshFacts follows the subject's head, base and state, whoever had them read.
func (d *decider) refreshFacts() {
	if d.s.Stale && d.facts(&d.s.Retry) {
		d.s.Stale, d.s.Retry = false, Retry{}
	}
	if result, ok := d.result(Action{Kind: ReadFacts}, time.Time{}); ok && result.Err == nil && !d.lagging(result.Facts) {
		d.learn(result.Facts)
	}
}

func (d *decider) learn(now Facts) {
	was := d.s.Facts
	now.Closed = now.Closed || d.s.Dropped
	d.s.Facts = now
	if was.Known() && now.Base != was.Base {
		d.s.BaseSince = now.UpdatedAt
	}
	switch {
	case !was.Known():
		d.s.BuildDue = d.s.BuildDue || now.CreatedAt.After(d.observed.Since)
	case now.SHA != was.SHA:
		d.s.Retargeted, d.s.Checks = now.Base != was.Base, Checks{}
		d.void("A newer commit replaced this one")
	case now.Base != was.Base:
		d.s.Retargeted = true
		d.void("The base branch changed")
	case was.Closed && !now.Closed, was.Draft && !now.Draft:
		d.s.BuildDue = true
	}
	// A merge from before the first start, or one whose record was pruned, is no news.
	recent := now.MergedAt.After(d.observed.Since.Add(-time.Second)) && d.now.Sub(now.MergedAt) < d.observed.Retention
	if now.Merged && !was.Merged && (was.Known() || recent) {
		d.merged()
	}
	if now.Merged {
		d.s.Merge = MergeRequest{}
	} else if now.Closed {
		d.withdraw(d.s.Subject.WhyClosed())
	}
	for _, r := range d.s.Runs {
		if now.Closed {
			r.conclude(Dropped, d.s.Subject.WhyClosed(), d.now)
		} else if r.Outcome == Dropped {
			r.Superseded = true
		}
	}
	d.s.Active = d.s.Active || d.s.BuildDue && !now.Closed
}

// void ends all that belonged to the last head and base.
func (d *decider) void(reason string) {
	d.s.BuildDue, d.s.PushedBy = true, d.s.Facts.UpdatedAt
	d.s.FirstEnded, d.s.Overrides, d.s.Trust.Author = time.Time{}, nil, Unjudged
	d.s.Lookout, d.s.Insisted = Lookout{Sighted: d.s.Lookout.Sighted}, nil
	if !d.s.Facts.Closed {
		d.withdraw(reason)
	}
	for _, r := range d.s.Runs {
		r.supersede(reason, d.now)
	}
}

// followConfig drops the runs of variants that are gone or have changed.
func (d *decider) followConfig() {
	for _, r := range d.s.Runs {
		if v := d.project.Variant(r.Variant); !r.speaksFor(v) || !v.Job.IsFor(r.Base) {
			r.supersede("The variant's config changed", d.now)
		}
	}
}

// startAutomatically gives a new head a run of each variant. A draft stays due
// until it is ready.
func (d *decider) startAutomatically() {
	if !d.s.BuildDue || d.s.Stale || !d.s.Facts.Open() || d.s.Facts.Draft {
		return
	}
	d.s.BuildDue = false
	if d.project.Trigger == config.TriggerJenkins || d.project.Trigger == config.TriggerManual && d.s.Subject.Branch == "" {
		return
	}
	for _, v := range d.project.Variants {
		if d.s.Current(v) == nil && v.Job.Trigger != config.TriggerManual && d.s.Skipped(d.project, v) == "" {
			d.newRun(v).MayAdopt = v.Multibranch() && !d.s.Retargeted
		}
	}
}

func (d *decider) newRun(v *matrix.Variant) *Run {
	d.s.Serial++
	// The time keeps ids apart after a database is restored from a backup.
	id := sha256.Sum256(fmt.Append(nil, d.s.Subject, " ", d.s.Serial, " ", d.now.UnixNano()))
	r := &Run{
		ID: fmt.Sprintf("%x", id[:10]), Serial: d.s.Serial, Variant: v.Name, Definition: v.Definition,
		SHA: d.s.Facts.SHA, Base: d.s.Facts.Base, AskedAt: d.now, Phase: Waiting,
	}
	d.s.Runs = append(d.s.Runs, r)
	return r
}
