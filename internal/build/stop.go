package build

import (
	"time"

	"ci-bot/internal/call"
)

// Signal is a way to stop a build.
type Signal string

// Interrupt is the politest signal.
const Interrupt Signal = "stop"

var signals = []Signal{Interrupt, "term", "kill"}

// How long a build gets to obey a signal before the next, harder one.
const (
	// stopGrace covers the 20 s in which a shell step may end, and then the
	// pipeline's post steps, which publish test results and clean the machine.
	stopGrace = 2 * time.Minute
	termGrace = 30 * time.Second
)

// Stopping records the attempts to stop a build that is no longer wanted.
type Stopping struct {
	TimedOut    bool       `json:"timedOut,omitempty"`
	SignalsSent int        `json:"signals,omitempty"` // how many of stop, term and kill have been sent
	SignalledAt time.Time  `json:"signalledAt,omitzero"`
	StopRetry   call.Retry `json:"stopRetry,omitzero"`
	// WhyNotStopped is set if the build was left to go on.
	WhyNotStopped string `json:"unstopped,omitempty"`
}

// grace returns how long the build gets to obey the last signal.
func (s Stopping) grace() time.Duration {
	if s.SignalsSent <= 1 {
		return stopGrace
	}
	return termGrace
}

// stop takes the next step towards ending an unwanted build. s was seen just now, so
// its queue id is not one that a restarted Jenkins gave to somebody else.
func (d *Driver) stop(s Snapshot) {
	b := d.Build
	switch shared := !b.HasOwnID() && !b.Adopted && (s.Others || b.Joined && !s.Ours); {
	case shared:
		b.leaveRunning("somebody else asked for the same build")
	case d.Now.Before(b.StopRetry.At):
		b.Schedule = Schedule{Retry: b.StopRetry}
	case b.Phase == Queued:
		b.callAt(d.Now)
		d.Send(Stop{Build: b})
	case b.SignalsSent > 0 && d.Now.Before(b.SignalledAt.Add(b.grace())):
		b.callAt(b.SignalledAt.Add(b.grace()))
	case b.SignalsSent < len(signals):
		b.callAt(d.Now)
		d.Send(Stop{Build: b, Signal: signals[b.SignalsSent]})
	default:
		b.leaveRunning("it ignored every signal")
	}
}

func (b *Build) leaveRunning(why string) {
	b.WhyNotStopped = why
	b.end()
}

// stopAnswered handles Jenkins's answer to a Stop. Only a later look tells whether the build has stopped.
func (d *Driver) stopAnswered(request Stop, err error) {
	switch b := d.Build; {
	case request.Stray: // the watcher repeats its hint until the stray build is gone
	case call.Is(err, call.Refused), b.StopRetry.DeniedFor(deniedActionTimeout, err, d.Now):
		b.leaveRunning(call.AsFailure(err).Reason)
	case err != nil && !call.Is(err, call.Missing):
		d.BackOff(&b.StopRetry, err)
		b.Schedule = Schedule{Retry: b.StopRetry}
	case request.Signal == "":
		// The pause keeps an item that cannot be cancelled from being asked about without end.
		d.pollAfter(time.Second / 10)
	default:
		b.SignalsSent, b.SignalledAt, b.StopRetry = b.SignalsSent+1, d.Now, call.Retry{}
		d.pollAfter(b.grace())
	}
}

// StrayBuild is a build that Jenkins started by itself, on a scan or an event, in a job
// that must have none yet. ci-bot stops it, with a harder signal each time.
type StrayBuild struct {
	StraySeen        bool `json:"intruded,omitempty"`
	StraySignalsSent int  `json:"expelled,omitempty"`
}

// StopStray looks for a stray build in the job of the driver's waiting build, and sends it the next signal.
func (d *Driver) StopStray(stray *StrayBuild) {
	b := d.Build
	survey, ok := call.Read(d.Step, SurveyJob{Job: b.Job}, b.nextCall())
	if stray.StraySeen = !ok; !ok {
		return
	}
	if s, found := d.unclaimed(survey.Value.Builds); found {
		stop := Stop{Stray: true, Build: &Build{ID: b.ID, Job: b.Job, Progress: Progress{QueueID: s.QueueID, Number: s.Number}}}
		if s.Number != 0 {
			stop.Signal = signals[stray.StraySignalsSent%len(signals)]
			stray.StraySignalsSent++
		}
		d.Send(stop)
	}
}
