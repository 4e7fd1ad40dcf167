package build

import (
	"maps"
	"slices"

	"ci-bot/internal/call"
)

// adoptOrWait adopts the build that a multibranch project started by itself for the same commit, or waits for
// such a build to show its commit. It reports false once it is sure that there is none.
func (d *Driver) adoptOrWait(order Order, survey Survey) bool {
	b, wait := d.Build, false
	for _, s := range slices.Backward(survey.Builds) {
		if !d.mayBeOurs(order, s) {
			continue
		}
		// A build that our own scan started on another commit is adopted too, so that it gets stopped.
		fits := s.Number == 0 || s.Revision == b.SHA || s.Finished && s.Revision == "" ||
			b.Scan.Asked() && !s.Finished && s.Revision != "" && s.Number >= b.FromBuild && !order.SharedJob
		// A new job has no parameters until its first build has read the Jenkinsfile, so that build is waited
		// for.
		declaring := !s.Finished && len(survey.Job.Parameters) == 0
		if !fits && s.Revision != "" {
			wait = wait || declaring && !order.hasRequired(s)
			continue
		}
		defaults := call.Retry{At: b.nextCall(), Failures: b.Retry.Failures}
		switch whole, known := order.IsWhole(d.Step, s, &defaults); {
		case !known:
			if defaults.Failures > b.Retry.Failures {
				b.Schedule = Schedule{Retry: defaults}
			}
			return true
		case !whole:
			wait = wait || declaring
		case !fits:
			wait = true
		default:
			d.Adopt(s, survey, nil)
			return true
		}
	}
	if wait {
		b.Explain("Jenkins has started a build by itself")
		d.pollSince(b.AskedAt)
	}
	return wait
}

// mayBeOurs reports whether s could be adopted: it is not too old, and no other run follows it.
func (d *Driver) mayBeOurs(order Order, s Snapshot) bool {
	b := d.Build
	// A job that seemed new may only have been hidden, and have builds on an earlier base.
	isNewJob := b.Scan.Asked() || b.Scan.Awaited
	old := s.Finished && (!isNewJob || s.Number < b.FromBuild || s.StartedAt.Add(s.Duration).Before(b.AskedAt))
	ofEarlierHead := order.SharedJob && s.Ours && s.Number != 0 // the earlier head's subject is about to stop it
	return !s.Replay && !s.isTrial() && !old && !ofEarlierHead && !d.IsTaken(s)
}

// Adopt makes a waiting build follow s, which is one of the survey's builds. Later looks recognise s by these
// parameters.
func (d *Driver) Adopt(s Snapshot, survey Survey, parameters map[string]string) {
	d.Build.Parameters, d.Build.Defaults, d.Build.FromBuild = parameters, nil, survey.Job.NextBuild
	// The queue is listed first, so an item that started meanwhile is there twice.
	if i := slices.IndexFunc(survey.Builds, func(other Snapshot) bool {
		return other.Number != 0 && (other.Number == s.Number || s.Number == 0 && other.QueueID == s.QueueID)
	}); i >= 0 {
		d.Build.FromBuild = survey.Builds[i].Number
	}
	d.update(s)
}

// hasRequired reports whether s got the offered value of every required parameter.
func (o Order) hasRequired(s Snapshot) bool {
	return !slices.ContainsFunc(o.Required, func(name string) bool { return !s.Got(name, o.Offered[name]) })
}

// IsWhole reports whether s tests all that the order asks for. It must have got the required parameters, and
// every other parameter must be what ci-bot would have sent or the job's default. This rules out a build in
// which a person switched something off, a trial, and a Replay or a Restart from Stage.
//
// known is false until the defaults have been read, which is done only if the answer depends on them.
func (o Order) IsWhole(step *call.Step, s Snapshot, retry *call.Retry) (whole, known bool) {
	mayPass := !s.Finished || s.Result == "SUCCESS" || s.Result == "UNSTABLE"
	if s.Replay || s.isTrial() || o.OursOnlyIfFailed && s.Ours && mayPass || !o.hasRequired(s) {
		return false, true
	}
	others := maps.Clone(s.Parameters)
	maps.DeleteFunc(others, func(name, _ string) bool {
		value, offered := o.Offered[name]
		return name == IDParameter || slices.Contains(o.Ignored, name) || offered && s.Got(name, value)
	})
	if len(others) == 0 || s.Automatic { // an automatic build always gets the defaults
		return true, true
	}
	defaults, ok := call.ReadWithRetry(step, ReadDefaults{Job: s.Job}, retry)
	for name, got := range others {
		if usual, declared := defaults.Value[name]; declared && got != usual {
			return false, ok
		}
	}
	return ok, ok
}
