package ci

import "time"

// How long a build gets to obey each signal. One that is merely unwanted has
// longer, to clean up its machine.
const (
	hungGrace     = 10 * time.Second
	unwantedGrace = time.Minute
)

// stop ends the build of a run that has its outcome. b was seen just now, so
// its queue id is not one that a restarted Jenkins gave to somebody else.
func (d *decider) stop(r *Run, b Build) {
	switch shared := !r.Unique() && !r.Adopted && (b.Others || r.Joined && !b.Ours); {
	case shared:
		r.leave("somebody else asked for the same build")
	case r.Phase == Queued:
		r.Next.At = d.now
		d.do(Action{Kind: Stop, Run: r})
	case r.Signals > 0 && d.now.Before(r.SignalledAt.Add(r.grace())):
		r.Next.At = r.SignalledAt.Add(r.grace())
	case r.Signals < len(signals):
		r.Next.At = d.now
		d.do(Action{Kind: Stop, Run: r, Signal: signals[r.Signals]})
	default:
		r.leave("it ignored every signal")
	}
}

// leave lets a build go on.
func (r *Run) leave(why string) {
	r.Unstopped = why
	r.end()
}

func (r *Run) grace() time.Duration {
	if r.TimedOut {
		return hungGrace
	}
	return unwantedGrace
}

// stopped takes in the answer to a stop. Only a later look tells if it worked.
func (d *decider) stopped(r *Run, result Result) {
	switch {
	case result.Action.Run.Phase == "": // not its own build: see expel
	case Is(result.Err, Refused):
		r.leave(Explain(result.Err).Reason)
	case result.Err != nil && !Is(result.Err, Missing):
		d.trouble(r, result.Err)
	case result.Action.Signal == "":
		// Pause a little, lest an item that cannot be cancelled be asked about without end.
		d.pause(r, poll/10)
	default:
		r.Signals++
		r.SignalledAt = d.now
		d.pause(r, r.grace())
	}
}
