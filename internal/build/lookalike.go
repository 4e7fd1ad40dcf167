package build

import "ci-bot/internal/call"

// A lookalike is another of ci-bot's builds in the same job that has all of a request's parameters, and one more. It
// has a companion, or is of a variant that sets a parameter which this one leaves to its default. In a job that does
// not declare IDParameter, only that default tells the two apart.
//
// The defaults are read just before each request, since a pipeline can rewrite them while a build waits in the queue.
// Parameters that ci-bot never sets are left out, since a script may give those a new default each time.

// noteDefaults records the defaults that tell the build from a lookalike. It reports false until they have been read.
func (d *Driver) noteDefaults(order Order, job Job) bool {
	b := d.Build
	if b.Defaults = nil; job.Declares(IDParameter) {
		return true
	}
	var unset []string
	for _, p := range job.Parameters {
		if _, offered := order.Offered[p.Name]; !offered && order.SetForOthers(p.Name) {
			unset = append(unset, p.Name)
		}
	}
	if unset == nil {
		return true
	}
	defaults, ok := call.Read(d.Step, ReadDefaults{Job: b.Job}, b.nextCall())
	switch {
	case !ok:
	case call.Is(defaults.Err, call.Refused):
		b.Fail(call.AsFailure(defaults.Err).Reason, d.Now)
	case defaults.Err != nil:
		d.retryLater(defaults.Err)
	default:
		b.Defaults = map[string]string{}
		for _, name := range unset {
			b.Defaults[name] = defaults.Value[name]
		}
	}
	return b.Defaults != nil
}

// isLookalike reports whether s has another value than the default for a parameter that the build's request left out.
func (b *Build) isLookalike(s Snapshot) bool {
	for name, usual := range b.Defaults {
		if _, shown := s.Parameters[name]; shown && !s.Got(name, usual) {
			return true
		}
	}
	return false
}
