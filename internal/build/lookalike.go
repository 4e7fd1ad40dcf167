package build

import (
	"slices"
	"time"

	"ci-bot/internal/call"
)

// A lookalike is another of ci-bot's builds in the same job that has all of a request's parameters, and one more. It
// has a companion, or is of a variant that sets a parameter which this one leaves to its default. In a job that does
// not declare IDParameter, only that default tells the two apart.
//
// The defaults are read just before each request, since a pipeline can rewrite them while a build waits in the queue.
// A default that is not what was read would hide the request's own build. So those of plugins' types are left out,
// which may come from a script or from the last build, and so are those that no request of ci-bot's sets.

// noteDefaults records the defaults that tell the build from a lookalike. It reports false until they have been read.
func (d *Driver) noteDefaults(order Order, job Job) bool {
	b := d.Build
	unset := slices.DeleteFunc(slices.Clone(job.Parameters), func(p Parameter) bool {
		_, sent := b.Parameters[p.Name]
		return b.HasOwnID() || sent || p.OfPlugin || !order.SetForOthers(p.Name)
	})
	if len(unset) == 0 {
		b.Defaults = nil
		return true
	}
	read, ok := call.Read(d.Step, ReadDefaults{Job: b.Job}, b.nextCall())
	switch {
	case !ok:
	case call.Is(read.Err, call.Refused):
		b.Fail(call.AsFailure(read.Err).Reason, d.Now)
	case read.Err != nil:
		d.retryLater(read.Err)
	case slices.ContainsFunc(unset, func(p Parameter) bool { _, declared := read.Value[p.Name]; return !declared }):
		d.pollAfter(time.Second) // the job has changed between the two reads
	default:
		defaults := map[string][]string{}
		for _, p := range unset {
			defaults[p.Name] = slices.Compact(append(slices.Clone(b.Defaults[p.Name]), read.Value[p.Name]))
		}
		b.Defaults = defaults
		return true
	}
	return false
}

// isLookalike reports whether s has another value than the default for a parameter that the build's request left out.
func (b *Build) isLookalike(s Snapshot) bool {
	for name, defaults := range b.Defaults {
		if _, shown := s.Parameters[name]; shown && !slices.ContainsFunc(defaults, func(value string) bool { return s.Got(name, value) }) {
			return true
		}
	}
	return false
}
