package store

import (
	"sync"
	"time"
)

// UnknownProjects puts off work on repositories that are not in this replica's config. Another replica may have a
// newer config that includes them, and each try is its chance to take the work. So the delay is short at first. It
// grows with the time that the repository has been unknown, so that a removed project soon costs next to nothing.
//
// The zero value is ready to use.
type UnknownProjects struct {
	since sync.Map // when each repository was first met
}

// RetryAt says when work on the repository is due again.
func (u *UnknownProjects) RetryAt(repository string, now time.Time) time.Time {
	const shortest, longest = 250 * time.Millisecond, time.Minute
	since, _ := u.since.LoadOrStore(repository, now)
	return now.Add(min(max(now.Sub(since.(time.Time))/20, shortest), longest))
}
