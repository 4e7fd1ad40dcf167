package ci

import (
	"path"
	"slices"
	"time"

	"ci-bot/internal/matrix"
)

const (
	// scanGrace lets GitHub's listing catch up with a new pull request before
	// the second scan, after which a job that is still missing is an error.
	scanGrace = 5 * time.Second
	maxScans  = 2
)

// ScanState follows the scans that a run has waited for, for want of its job.
type ScanState struct {
	// Since is when the run began to want its latest scan. An earlier one may
	// have missed the subject.
	Since time.Time `json:"since,omitzero"`
	Over  int       `json:"over,omitempty"` // scans that are known to be over
}

// Project is the multibranch project that holds the run's job.
func (r *Run) Project() string { return path.Dir(r.Job) }

// scan has Jenkins create a run's job, or revive it: the job of a pull request
// that was closed stays disabled until a scan finds it open.
func (d *decider) scan(r *Run, job Job) {
	if r.Scan.Over >= maxScans {
		reason := "Scanning " + r.Project() + " found no job " + path.Base(r.Job) + ": check its Jenkinsfile and discovery settings"
		if job.NextBuild > 0 {
			reason = "Jenkins job " + r.Job + " is disabled"
		}
		r.fail(reason, d.now)
		return
	}
	if r.Scan.Since.IsZero() {
		r.Scan.Since, r.MayAdopt, r.FromBuild = d.now, true, job.NextBuild
	}
	result, ok := d.read(Action{Kind: Scan, Run: r}, r.Next.At)
	switch {
	case !ok:
	case Is(result.Err, Missing), Is(result.Err, Refused):
		r.fail(Explain(result.Err).Reason, d.now)
	case result.Err != nil:
		d.trouble(r, result.Err)
	case result.Busy:
		r.delay("Jenkins is scanning " + r.Project())
		d.pollSince(r, r.Scan.Since)
	default:
		r.Scan.Over++
		r.Scan.Since = d.now.Add(scanGrace)
		d.pause(r, scanGrace)
	}
}

// adopt gives a run the build that Jenkins started by itself for the same
// commit. It reports false once it is sure that there is none.
func (d *decider) adopt(r *Run, v *matrix.Variant, survey Result) bool {
	scanned := !r.Scan.Since.IsZero()
	offered := v.Parameters(d.s.Target())

	wait := false
	for _, b := range slices.Backward(survey.Builds) {
		switch {
		case b.Replay || d.taken(r, b) || b.Finished && (!scanned || b.Number < r.FromBuild):
		case b.Ours && b.Number != 0 && d.s.Subject.Branch != "": // an earlier head's, which is about to stop it
		case !b.plain(v, survey.Job, offered):
			// A job's first build is what declares its parameters.
			wait = wait || !b.Finished && len(survey.Job.Parameters) == 0
		// What our scan started on another commit is taken too, in order to be stopped.
		case b.Number == 0 || b.Revision == r.SHA || b.Finished && b.Revision == "",
			scanned && !b.Finished && b.Revision != "" && b.Number >= r.FromBuild && d.s.Subject.Branch == "":
			r.FromBuild, r.Parameters = 1, nil
			d.found(r, b)
			return true
		case b.Revision == "":
			wait = true
		}
	}
	if wait {
		r.delay("Jenkins has started a build by itself")
		d.pollSince(r, r.AskedAt)
		return true
	}
	return scanned && !d.scanIsOver(r)
}

// outwaitScan is for a run that was called off during its scan: the build that
// the scan starts for it must be stopped, unless a later run takes it.
func (d *decider) outwaitScan(r *Run) {
	if d.s.Cleared(d.project) && slices.ContainsFunc(d.s.Runs, func(other *Run) bool { return other.Job == r.Job && other.Outcome == "" }) {
		r.end()
		return
	}
	if !d.scanIsOver(r) {
		return
	}
	survey, ok := d.read(Action{Kind: SurveyJob, Job: r.Job}, r.Next.At)
	b, found := d.unclaimed(r, survey.Builds)
	switch {
	case !ok:
	case Is(survey.Err, Unknown), Is(survey.Err, NotDone):
		d.trouble(r, survey.Err)
	case !found:
		r.end()
	default:
		d.found(r, b)
	}
}

// scanIsOver holds a run back while the scan that made its job may still
// schedule a build. The job is surveyed once more after that.
func (d *decider) scanIsOver(r *Run) bool {
	if r.Scan.Over >= maxScans {
		return true
	}
	result, ok := d.read(Action{Kind: CheckScan, Run: r}, r.Next.At)
	switch {
	case !ok:
	case Is(result.Err, Unknown), Is(result.Err, NotDone):
		d.trouble(r, result.Err)
	case result.Busy:
		d.pollSince(r, r.Scan.Since)
	default:
		r.Scan.Over = maxScans
		d.pause(r, time.Millisecond)
	}
	return false
}
