package build

import "ci-bot/internal/call"

// The requests below are all that a build's rules ask of Jenkins. A Build in one is not to be changed.

// ReadJob reads what a job declares.
type ReadJob struct {
	call.Returns[Job]
	Job string
}

// ReadDefaults reads the default values of a job's parameters.
type ReadDefaults struct {
	call.Returns[map[string]string]
	Job string
}

// SurveyJob reads a job with its latest builds and its queued items.
type SurveyJob struct {
	call.Returns[Survey]
	Job string
}

// Survey is a job with its latest builds, oldest first, and then its queued items.
type Survey struct {
	Job    Job
	Builds []Snapshot
}

// ScanProject makes sure that a scan of the build's multibranch project begins after Build.Scan.Since. It
// returns whether a scan is running or queued.
type ScanProject struct {
	call.Returns[bool]
	Build *Build
}

// CheckScan returns whether a scan of the build's project is under way.
type CheckScan struct {
	call.Returns[bool]
	Build *Build
}

// Start asks Jenkins to queue the build.
type Start struct {
	call.Returns[QueueItem]
	Build *Build
	// Parameterised says that the job declares parameters, even if none is sent.
	Parameterised bool
}

// QueueItem is Jenkins's answer to Start.
type QueueItem struct {
	ID     int64
	Joined bool // Jenkins merged the request into an item that was queued already
}

// Look reads the build by its number or its queue id. With Search, it reads the
// job's queued items and all of its builds from Build.FromBuild on.
type Look struct {
	call.Returns[Found]
	Build  *Build
	Search bool
}

// Found is the result of a Look.
type Found struct {
	Builds     []Snapshot
	JobMissing bool // the whole job is gone, or is hidden from ci-bot
}

// Stop sends a signal to a running build. If Signal is empty, it cancels the build's queue item.
type Stop struct {
	call.Returns[struct{}]
	Build  *Build
	Signal Signal
	// Stray says that Build only identifies a StrayBuild, and is not the record of any run.
	Stray bool
}

func (r ReadJob) Key() call.Key      { return readKey("job", r.Job) }
func (r ReadDefaults) Key() call.Key { return readKey("defaults", r.Job) }
func (r SurveyJob) Key() call.Key    { return readKey("survey", r.Job) }
func (r ScanProject) Key() call.Key  { return readKey("scan", r.Build.ID) }
func (r CheckScan) Key() call.Key    { return readKey("scanning", r.Build.ID) }
func (r Start) Key() call.Key        { return r.Build.callKey() }
func (r Look) Key() call.Key         { return r.Build.callKey() }
func (r Stop) Key() call.Key         { return r.Build.callKey() }

func readKey(kind, name string) call.Key {
	return call.Key{Lifetime: call.WhileFresh, Kind: kind, Name: name}
}

// callKey is shared by Start, Look and Stop, so a build has one of them in flight at a time.
func (b *Build) callKey() call.Key { return call.Key{Lifetime: call.Once, Kind: "build", Name: b.ID} }
