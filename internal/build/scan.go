package build

import (
	"path"
	"time"

	"ci-bot/internal/call"
)

const (
	// WebhookPatience is how long Jenkins gets to create a job on GitHub's own
	// webhook, which takes it 5 s or more. A scan costs it far more.
	WebhookPatience = 15 * time.Second
	// scanGrace lets GitHub's listing catch up with a new pull request before
	// the second scan, after which a job that is still missing is an error.
	scanGrace = 5 * time.Second
	maxScans  = 2
)

// Discovery is the state for cases in which Jenkins creates the job, or starts the build, by itself.
type Discovery struct {
	// MayAdopt says that a build of the same commit that Jenkins started by itself will do.
	MayAdopt bool `json:"mayAdopt,omitempty"`
	// Adopted says that this record was made for a build that Jenkins had already started.
	Adopted bool      `json:"adopted,omitempty"`
	Scan    ScanState `json:"scan,omitzero"`
}

// ScanState follows the wait for a multibranch job to be created, by Jenkins's own webhook or by a scan.
type ScanState struct {
	Awaited    bool `json:"awaited,omitempty"`    // the job was missing at some time
	JobMissing bool `json:"jobMissing,omitempty"` // the job was missing at the last look
	// Since is when the build began to need its latest scan. An earlier scan may have missed its job.
	Since time.Time `json:"since,omitzero"`
	Over  int       `json:"over,omitempty"` // how many scans are known to be over
}

// Asked reports whether a scan was asked for, which may start a build by itself.
func (s ScanState) Asked() bool { return !s.Since.IsZero() }

// Project is the multibranch project that holds the build's job.
func (b *Build) Project() string { return path.Dir(b.Job) }

// TakeOverScan makes the build continue the wait of an old build that was called off during its scan.
func (b *Build) TakeOverScan(old *Build) {
	b.Scan, b.MayAdopt, b.FromBuild = old.Scan, old.MayAdopt, old.FromBuild
}

// awaitJob waits for Jenkins to create the job, or to revive it: the job of a
// pull request that was closed stays disabled until Jenkins finds it open.
func (d *Driver) awaitJob(order Order, job Job) {
	b := d.Build
	if !b.Scan.Awaited && !b.Scan.Asked() {
		b.MayAdopt, b.FromBuild = true, job.NextBuild
	}
	b.Scan.Awaited, b.Scan.JobMissing = true, true
	if left := order.HeardAt.Add(WebhookPatience).Sub(d.Now); left > 0 {
		d.pollAfter(min(2*time.Second, left))
	} else {
		d.scan(job)
	}
}

// jobAppeared gives Jenkins a moment before the job is surveyed. If Jenkins builds
// a new job by itself, it queues that build straight after creating the job.
func (d *Driver) jobAppeared() {
	d.Build.Scan.JobMissing = false
	d.Build.Explain("")
	d.pollAfter(time.Second / 2)
}

// scan asks for a scan of the project. The build goes on as soon as its job
// is there, however long the scan takes over the other branches.
func (d *Driver) scan(job Job) {
	b := d.Build
	if b.Scan.Over >= maxScans {
		reason := "Scanning " + b.Project() + " found no job " + path.Base(b.Job) + ": check its Jenkinsfile and discovery settings"
		if job.NextBuild > 0 {
			reason = "Jenkins job " + b.Job + " is disabled"
		}
		b.Fail(reason, d.Now)
		return
	}
	if !b.Scan.Asked() {
		b.Scan.Since = d.Now
	}
	switch scanning, ok := call.Read(d.Step, ScanProject{Build: b}, b.nextCall()); {
	case !ok:
	case call.Is(scanning.Err, call.Missing), call.Is(scanning.Err, call.Refused):
		b.Fail(call.AsFailure(scanning.Err).Reason, d.Now)
	case scanning.Err != nil:
		d.retryLater(scanning.Err)
	case scanning.Value:
		b.Explain("Jenkins is scanning " + b.Project())
		d.pollAfter(d.PollInterval(b.Scan.Since, time.Second, 5*time.Second))
	default:
		b.Scan.Over, b.Scan.Since = b.Scan.Over+1, d.Now.Add(scanGrace)
		d.pollAfter(scanGrace)
	}
}

// AwaitScan handles a build that was called off during its scan. The scan may still start a build in Jenkins,
// so AwaitScan waits for the scan to end and stops that build. If mayHandOver is set and another wanted build
// has the same job, that one is left to adopt it instead.
func (d *Driver) AwaitScan(mayHandOver bool) {
	b := d.Build
	if mayHandOver && d.anyOther(func(other *Build) bool { return other.Wanted() && !other.isTrial() }) {
		b.end()
		return
	}
	if b.Scan.Over < maxScans {
		d.checkScan()
		return
	}
	survey, ok := call.Read(d.Step, SurveyJob{Job: b.Job}, b.nextCall())
	switch s, found := d.unclaimed(survey.Value.Builds); {
	case !ok:
	case call.IsTemporary(survey.Err):
		d.retryLater(survey.Err)
	case found:
		d.update(s)
	default:
		b.end()
	}
}

// checkScan finds out when the scan can no longer schedule a build.
func (d *Driver) checkScan() {
	b := d.Build
	switch scanning, ok := call.Read(d.Step, CheckScan{Build: b}, b.nextCall()); {
	case !ok:
	case call.IsTemporary(scanning.Err):
		d.retryLater(scanning.Err)
	case scanning.Value:
		d.pollSince(b.Scan.Since)
	default:
		b.Scan.Over = maxScans
		d.pollAfter(0)
	}
}
