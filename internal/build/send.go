package build

import (
	"time"

	"ci-bot/internal/call"
)

const (
	// maxOpenCalls is how many of a subject's builds may have a call in flight. The
	// others stay unsent, where a cancel or a crash costs nothing.
	maxOpenCalls = 32
	// maxRejections is how often in a row Jenkins may turn down a request that fitted the job when it was read.
	maxRejections = 3
)

// Order is what is wanted of a build that has yet to be sent.
type Order struct {
	// Offered holds every parameter that the job is sent if it declares it.
	Offered map[string]string
	// Required names the parameters that a build must have got in order to be adopted. Ignored names those
	// whose values do not matter for adoption.
	Required, Ignored []string
	// OursOnlyIfFailed says that a build that ci-bot asked for may be adopted only if it has failed. Passing a failed one over
	// would let an older pass count.
	OursOnlyIfFailed bool
	// SetForOthers reports whether ci-bot may set a parameter in its other requests to the same job.
	SetForOthers func(name string) bool
	// Unfit says why a job would build something else than is wanted, or returns "".
	Unfit func(Job) string
	// Incomplete says that a value in Offered is not final. The job is read, but the request is not sent yet.
	Incomplete bool

	// HeardAt is when Jenkins's own webhook can first have told it to create a multibranch job.
	HeardAt time.Time
	// SharedJob says that other commits' builds in a multibranch job are wanted too, as on a branch.
	SharedJob bool
}

// Submission is the request for a build. It is saved before it is sent.
type Submission struct {
	Parameters map[string]string `json:"parameters,omitempty"`
	// Defaults is for the parameters that only ci-bot's other requests set. It holds the default that each had at each
	// request for this build. See lookalike.go.
	Defaults map[string][]string `json:"defaults,omitempty"`
	// FromBuild is the lowest number that the build can have.
	FromBuild int       `json:"fromBuild,omitempty"`
	SentAt    time.Time `json:"sentAt,omitzero"`
	// Joined says that Jenkins merged the request into an item that was queued already.
	Joined bool `json:"joined,omitempty"`
	// ResendAt is when the last request, which got no answer, can no longer take effect.
	ResendAt time.Time `json:"resendAt,omitzero"`
	// LostRequests counts the requests that got no answer, and for which no build was found.
	LostRequests int `json:"unaccounted,omitempty"`
}

// Submit takes a waiting build towards Jenkins: it reads the job, and then adopts a
// build that Jenkins started by itself or asks for one.
func (d *Driver) Submit(order Order) {
	b := d.Build
	survey, ok := d.readJob()
	job, err := survey.Value.Job, survey.Err
	switch {
	case !ok:
	case b.Multibranch && b.isTrial() && call.Is(err, call.Missing): // a scan could start a real build, and a new job takes no parameters
		b.Fail("Jenkins job "+b.Job+" does not exist yet. A trial needs a real build there first", d.Now)
	case b.Multibranch && !b.isTrial() && (call.Is(err, call.Missing) || err == nil && !job.Buildable):
		d.awaitJob(order, job)
	case call.Is(err, call.Missing), call.Is(err, call.Refused):
		b.Fail(call.AsFailure(err).Reason, d.Now)
	case err != nil:
		d.retryLater(err)
	case !job.Buildable:
		b.Fail("Jenkins job "+b.Job+" is disabled, or is a folder", d.Now)
	case b.Scan.JobMissing:
		d.jobAppeared()
	case b.MayAdopt && d.adoptOrWait(order, survey.Value):
	case !order.Incomplete && d.InFlight(call.Once) < maxOpenCalls:
		d.send(order, job)
	}
}

// readJob reads the job. It reads the job's builds too if one of them may be adopted.
func (d *Driver) readJob() (call.Result[Survey], bool) {
	b := d.Build
	if b.MayAdopt && !b.Scan.JobMissing {
		return call.Read(d.Step, SurveyJob{Job: b.Job}, b.nextCall())
	}
	result, ok := call.Read(d.Step, ReadJob{Job: b.Job}, b.nextCall())
	return call.Result[Survey]{Value: Survey{Job: result.Value}, Err: result.Err}, ok
}

// send records the intent to start a build, and asks for it.
func (d *Driver) send(order Order, job Job) {
	b := d.Build
	order.Offered[IDParameter] = b.ID
	if problem := order.Unfit(job); problem != "" {
		// The job's name comes last, since a status is cut off at 140 characters.
		b.Fail("Needs an admin: "+problem+" (Jenkins job "+b.Job+")", d.Now)
		return
	}
	// A second request repeats the first, so that the build of either is recognised.
	if b.LostRequests == 0 {
		b.FromBuild, b.Parameters = job.NextBuild, map[string]string{}
		for _, p := range job.Parameters {
			if value, ok := order.Offered[p.Name]; ok {
				b.Parameters[p.Name] = value
			}
		}
	}
	if !d.noteDefaults(order, job) {
		return
	}
	b.move(requestSent)
	b.SentAt, b.ResendAt, b.Misses = d.Now, time.Time{}, 0
	b.callAt(d.Now) // if the process ends before the answer, the next one looks at once
	d.Send(Start{Build: b, Parameterised: len(job.Parameters) > 0})
}

// startAnswered handles Jenkins's answer to a request for a build.
func (d *Driver) startAnswered(result call.Result[QueueItem]) {
	b := d.Build
	switch failure := call.AsFailure(result.Err); {
	case result.Err == nil:
		b.move(seenInQueue)
		b.QueueID, b.Joined, b.LookedAt, b.Schedule = result.Value.ID, result.Value.Joined, d.Now, Schedule{}
		b.Explain("")
		if !b.Wanted() {
			b.callAt(d.Now)
		}
	case failure.Cause == call.Unknown:
		d.noAnswer(failure)
	case !b.Wanted():
		b.end()
	case failure.Cause == call.NotDone, failure.Cause == call.Denied, failure.Cause == call.Outdated && b.Retry.Failures < maxRejections:
		b.move(requestNotTaken)
		d.retryLater(result.Err)
	default:
		b.Fail(failure.Reason, d.Now)
	}
}
