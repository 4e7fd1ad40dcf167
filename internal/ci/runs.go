package ci

import (
	"crypto/sha256"
	"fmt"

	"ci-bot/internal/build"
	"ci-bot/internal/config"
	"ci-bot/internal/matrix"
)

// newRun adds a waiting run of a variant on the head.
func (d *decision) newRun(v *matrix.Variant, origin Origin) *Run {
	d.s.Serial++
	origin.RetriedTests = d.s.RetriedForFlakes[v.Name]
	// The time keeps ids apart after a database is restored from a backup.
	id := sha256.Sum256(fmt.Append(nil, d.s.Subject, " ", d.s.Serial, " ", d.Now.UnixNano()))
	r := &Run{
		Build:  build.Build{ID: fmt.Sprintf("%x", id[:10]), SHA: d.s.Facts.SHA, AskedAt: d.Now, Phase: build.Waiting},
		Serial: d.s.Serial, Variant: v.Name, Definition: v.Definition, Axes: v.Axes, Base: d.s.Facts.Base, Origin: origin,
	}
	d.s.Runs = append(d.s.Runs, r)
	return r
}

// replace supersedes a run with a new one of the same variant.
func (d *decision) replace(old *Run, origin Origin) *Run {
	r := d.newRun(d.project.Variant(old.Variant), origin)
	if old.Phase == build.Waiting { // the new run may adopt a build that the old run's scan starts
		r.TakeOverScan(&old.Build)
	}
	d.forgetPass(old.Variant)
	old.supersede("Started again by "+origin.By, d.Now)
	return r
}

// followConfig drops the runs of variants that are gone or have changed. Nobody watches
// over a branch's builds, so a head that is still being built gets new runs by itself.
func (d scheduler) followConfig() {
	if d.s.Subject.IsBranch() && d.s.Active && d.s.Facts.Open() && (d.s.IsMergeGroup() || !d.s.Finished()) {
		d.s.BuildDue = true
	}
	finished := d.s.onlySearches()
	for _, r := range d.s.Runs {
		if finished && !r.IsTrial() {
			continue
		}
		if v := d.project.Variant(r.Variant); !r.isOf(v) || !v.Job.IsFor(d.s.Facts.Destination()) {
			r.supersede("The variant's config changed", d.Now)
		}
	}
}

// startAutomatically gives a new head a run of each variant. For a draft, BuildDue stays set until it is ready
// for review.
func (d scheduler) startAutomatically() {
	if !d.s.BuildDue || d.s.Stale || !d.s.Facts.Open() || d.s.Facts.Draft {
		return
	}
	d.s.BuildDue = false
	for _, v := range d.project.Variants {
		d.startUnasked(v)
	}
}

// startUnasked gives a variant its first run on the head, unless it takes a command or Jenkins to start it.
func (d scheduler) startUnasked(v *matrix.Variant) {
	// Jenkins knows of no companion, so its own builds will not do for a pull request that has one.
	if d.project.Trigger == config.TriggerJenkins && len(d.s.Companions) == 0 || d.project.Trigger == config.TriggerManual && d.s.Subject.IsPR() {
		return
	}
	if d.s.Current(v) == nil && !d.s.IsManual(v.Job) && d.s.Skipped(d.project, v) == "" {
		d.newRun(v, Origin{}).MayAdopt = v.Multibranch() && !d.s.Retargeted
	}
}

// archive retires superseded runs. One stays while a later run is still looking
// for its own build in the same job, so that the later run cannot take this one's.
func (d scheduler) archive() {
	searching := map[string]bool{}
	for _, r := range d.s.Runs {
		searching[r.Job] = searching[r.Job] || r.Phase == build.Waiting || r.Phase == build.Sending
	}
	for _, r := range d.s.Runs {
		r.Archived = r.Superseded && r.Phase == build.Ended && (!r.Accepted() || !searching[r.Job])
	}
}
