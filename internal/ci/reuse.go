package ci

import (
	"slices"
	"time"

	"ci-bot/internal/build"
	"ci-bot/internal/call"
	"ci-bot/internal/matrix"
)

// This file carries a pass over to a later head, for jobs with "reuse". In any doubt the variant is built.

const (
	// reuseFor is how long after its build a pass may be carried over.
	reuseFor = 24 * time.Hour
	// maxCompareFailures is how often GitHub may fail to compare two commits before the variant is built instead.
	maxCompareFailures = 3
)

// Pass is a build that passed, with all that must be the same for it to count on a later head.
type Pass struct {
	Serial  int       `json:"serial"` // of its run
	SHA     string    `json:"sha"`
	BaseSHA string    `json:"baseSha,omitempty"`
	Job     string    `json:"job"`
	Number  int       `json:"number"`
	EndedAt time.Time `json:"endedAt"`
	// Setting is State.settingOf the run.
	Setting string `json:"setting"`
}

// settingOf is equal for runs of a variant that differ in nothing but their commits.
func (s *State) settingOf(r *Run) string {
	return r.Base + " " + s.Facts.Destination() + " " + r.Definition + r.CompanionsKey() + " " + r.Axes
}

// passedAt is when the build ended that the run's pass rests on.
func (r *Run) passedAt() time.Time {
	if r.Reused != nil {
		return r.Reused.EndedAt
	}
	return r.EndedAt
}

// notePasses keeps State.Passes up to date. A pass is forgotten as soon as a later build of its variant is asked for,
// since that build may fail without ci-bot ever reading its result.
func (d scheduler) notePasses() {
	for _, r := range d.s.Runs {
		pass, kept := d.s.Passes[r.Variant]
		if r.IsTrial() || r.Reused != nil || r.Serial <= pass.Serial {
			continue
		}
		switch v := d.project.Variant(r.Variant); {
		case v != nil && v.Job.Reuse && d.s.Subject.IsPR() && r.Outcome == build.Passed && d.s.Current(v) == r:
			pass := Pass{Serial: r.Serial, SHA: r.SHA, BaseSHA: r.BaseSHA, Job: r.Job, Number: r.Number, EndedAt: r.EndedAt, Setting: d.s.settingOf(r)}
			d.s.Passes = withEntry(d.s.Passes, v.Name, pass)
		case kept && (!r.SentAt.IsZero() || r.Accepted() || r.Scan.Asked() || r.failed()):
			d.forgetPass(r.Variant)
		}
	}
}

func (d *decision) forgetPass(variant string) {
	if _, kept := d.s.Passes[variant]; kept {
		d.s.Passes = withoutEntry(d.s.Passes, variant)
	}
}

// needsBuild reports whether a waiting run is known to need a build of its own. It passes a run that does not.
func (d scheduler) needsBuild(r *Run, v *matrix.Variant) bool {
	pass, kept := d.s.Passes[v.Name]
	// A head that is not cleared is not built either, so this is decided once it is.
	if !kept || r.IsTrial() || !r.Unsent() || !d.s.Cleared(d.project) {
		return true
	}
	if d.mayReuse(pass, r, v) {
		result, ok := call.ReadWithRetry(d.Step, CompareCommits{Base: pass.SHA, Head: r.SHA}, &d.s.CompareRetry)
		if !ok {
			return false
		}
		// No files at all is what an empty commit shows, which people push to get new builds.
		if files := result.Value.Files; result.Value.Status == Ahead && !files.CutShort && len(files.Names) > 0 && !slices.ContainsFunc(files.Names, v.Job.Paths.Match) {
			d.reuse(pass, r, v)
			return false
		}
	}
	d.forgetPass(v.Name)
	return true
}

// mayReuse checks all that can be known without comparing the commits.
func (d scheduler) mayReuse(pass Pass, r *Run, v *matrix.Variant) bool {
	age, maxAge := d.Now.Sub(pass.EndedAt), d.project.Gate.MaxAge
	// Whoever is given this build's number expects a build of the same commit.
	numberIsUsed := slices.ContainsFunc(d.project.Variants, func(other *matrix.Variant) bool { return slices.Contains(other.NeedsBuildsOf, v.Job.Name) })
	return v.Job.Reuse && !r.Named && !r.Scan.Asked() && !numberIsUsed && pass.Setting == d.s.settingOf(r) &&
		age < reuseFor && (maxAge == 0 || age < maxAge) && d.s.CompareRetry.Failures < maxCompareFailures
}

func (d scheduler) reuse(pass Pass, r *Run, v *matrix.Variant) {
	r.Reused, r.BaseSHA = &pass, pass.BaseSHA
	r.conclude(build.Passed, "Passed on "+build.Short(pass.SHA)+", and no file that it is for has changed since", d.Now)
	if v.Multibranch() { // Jenkins may have built this head by itself, and that result comes first
		d.adopter().lookAt(v.Name)
		d.WakeAt(d.Now)
	}
}
