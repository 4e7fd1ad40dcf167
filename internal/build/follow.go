package build

import (
	"fmt"
	"hash/crc32"
	"time"

	"ci-bot/internal/call"
)

const (
	// missesBeforeLost is how many looks, a pause apart, must miss a build before it is given up.
	missesBeforeLost = 4
	// looksBeforeFinal is how many looks, a second apart, must show a result that may still worsen before it
	// is believed.
	looksBeforeFinal = 30
	// hiddenJobPatience is how long a job may be missing before its builds are given
	// up. Jenkins answers 404 for a job that the user may not read just now.
	hiddenJobPatience = 30 * time.Second
	// recheckEvery is how often each build is looked at, whatever the watcher's listing says.
	recheckEvery = 4 * time.Minute
)

// DiscardAdvice names the likely cause when a build, or its files, are gone as it ends.
// Jenkins keeps the highest numbers, so it deletes a slow build that later ones have overtaken.
const DiscardAdvice = `Most likely "Discard old builds" deleted it: keep builds by days (daysToKeep), not by number`

// Follow looks at a build that has been sent, if a look is scheduled, its routine recheck is due, or lookNow
// is set. Builds with the same group, which is their subject's key, are rechecked at the same time.
func (d *Driver) Follow(group string, lookNow bool) {
	b := d.Build
	d.watchDeadline()
	d.noteCrash()
	if b.nextCall().IsZero() && (lookNow || d.WaitUntil(nextRecheck(b.LookedAt, group))) {
		b.callAt(d.Now)
	}
	if !b.nextCall().IsZero() && d.WaitUntil(b.nextCall()) {
		d.Send(Look{Build: b, Search: b.Phase == Sending || b.Phase == Queued && b.Misses > 0})
	}
}

// nextRecheck returns the time of a group's first routine look after the given time. Each group has its own
// offset within the period, which spreads the load on Jenkins.
func nextRecheck(after time.Time, group string) time.Time {
	offset := time.Duration(crc32.ChecksumIEEE([]byte(group))%1000) * (recheckEvery / 1000)
	return after.Add(-offset).Truncate(recheckEvery).Add(offset + recheckEvery)
}

// deadline returns when the build times out. It reports false unless the build is running, is wanted and has a
// timeout.
func (d *Driver) deadline() (time.Time, bool) {
	return d.Build.StartedAt.Add(d.Timeout), d.Build.Phase == Building && d.Build.Wanted() && d.Timeout > 0
}

// watchDeadline schedules a look when the build's time is up, since it may have finished in time without
// ci-bot noticing. If Jenkins does not answer, the build times out anyway, unless the failure is a denial.
func (d *Driver) watchDeadline() {
	b := d.Build
	deadline, limited := d.deadline()
	switch {
	case !limited || !d.WaitUntil(deadline):
	case b.Retry.Failures == 0 && b.Misses == 0:
		b.callAt(deadline)
	case b.Retry.Failures > 0 && b.Retry.DeniedSince.IsZero() && d.WaitUntil(deadline.Add(2*call.Timeout)):
		d.timeOut()
	}
}

func (d *Driver) timeOut() {
	d.Build.TimedOut = true
	d.Build.Conclude(Errored, "Timed out after "+Span(d.Timeout), d.Now)
}

// lookAnswered handles the result of a look or a search.
func (d *Driver) lookAnswered(look Look, result call.Result[Found]) {
	if result.Value.JobMissing {
		d.jobMissed(call.AsFailure(result.Err).Reason)
		return
	}
	if result.Err != nil && !call.Is(result.Err, call.Missing) {
		d.retryLater(result.Err)
		return
	}
	d.News.LookedAt = result.AskedAt
	if s, ok := d.identify(result.Value.Builds, look.Search); ok {
		d.update(s)
	} else if d.Build.Phase == Sending {
		d.searchMissed(result.AskedAt)
	} else {
		d.buildMissed()
	}
}

// buildMissed handles a look that did not find a build that Jenkins had accepted.
func (d *Driver) buildMissed() {
	b := d.Build
	switch b.Misses++; {
	case b.Misses == 1:
		d.pollAfter(0)
	case b.Misses < missesBeforeLost:
		d.pollAfter(2 * time.Second)
	case b.Phase == Building:
		b.Fail("The build vanished from Jenkins. "+DiscardAdvice, d.Now)
	default:
		b.Fail(`The build vanished from Jenkins: lost with its queue, or deleted by "Discard old builds"`, d.Now)
	}
}

// jobMissed handles a look that did not find the build's job. The job may only be hidden for now, so this
// counts as a denial.
func (d *Driver) jobMissed(reason string) {
	b, hidden := d.Build, &call.Failure{Cause: call.Denied, Reason: reason}
	if b.Retry.Reason != reason { // the time of an earlier denial, such as a 401, does not count
		b.Retry.DeniedSince = time.Time{}
	}
	if b.Retry.DeniedFor(hiddenJobPatience, hidden, d.Now) {
		b.Fail("The build vanished with its job. "+reason, d.Now)
	} else {
		d.retryLater(hidden)
	}
}

// update brings the build up to date with what Jenkins says of it, and takes the next step.
func (d *Driver) update(s Snapshot) {
	b, misses := d.Build, d.Build.Misses
	if b.Phase == Sending || b.Phase == Queued {
		d.checkParameters(s)
	}
	d.record(s)
	if b.Multibranch && s.Revision != "" && s.Revision != b.SHA && b.Wanted() {
		d.News.BuiltOtherCommit = true
		b.Conclude(Errored, "Jenkins built "+Short(s.Revision)+", not this commit", d.Now)
	}

	switch deadline, limited := d.deadline(); {
	case s.Cancelled:
		b.Fail("Cancelled in Jenkins's queue", d.Now)
	case s.Finished && b.Wanted() && s.mayWorsen() && misses < looksBeforeFinal:
		b.Misses = misses + 1 // the look has missed the final result
		d.pollAfter(time.Second)
	case s.Finished:
		d.finish(s)
	case limited && !d.Now.Before(deadline):
		d.timeOut()
		d.stop(s)
	case !b.Wanted():
		d.stop(s)
	case b.Phase == Building && b.Multibranch && b.Revision == "":
		d.pollSince(b.StartedAt) // poll until Jenkins shows which commit it is building
	}
}

// record copies what Jenkins says of the build into its record, and moves it to the matching phase.
func (d *Driver) record(s Snapshot) {
	b := d.Build
	b.QueueID, b.Misses, b.LookedAt, b.Schedule = s.QueueID, 0, d.Now, Schedule{}
	b.Explain("")
	if s.Number == 0 {
		b.move(seenInQueue)
		return
	}
	if b.Phase != Building {
		b.endDelay(d.Now)
	}
	b.move(seenBuilding)
	b.Number, b.Revision, b.StartedAt = s.Number, s.Revision, s.StartedAt
}

// checkParameters makes the build an error if it did not get what was sent, since it
// would test something else. It is then stopped.
func (d *Driver) checkParameters(s Snapshot) {
	if changed := s.changed(d.Build.Parameters); changed != nil {
		name := changed[0]
		d.Build.Conclude(Errored, fmt.Sprintf("Jenkins changed the parameter %s to %q. Let the job take %q",
			name, Brief(s.Parameters[name]), Brief(d.Build.Parameters[name])), d.Now)
	}
}

// finish records the end of the build. The caller of the Driver decides its outcome, from News.Finished.
func (d *Driver) finish(s Snapshot) {
	b, ended := d.Build, s.EndedAt(d.Now)
	b.endDelay(ended)
	if b.Wanted() {
		b.Duration, b.EndedAt = s.Duration, ended
	}
	b.end()
	d.News.Finished = &s
}
