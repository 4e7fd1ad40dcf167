package watch

import "time"

// pauseFactor makes the watcher pause ten times as long as each listing took, so that it uses less than a tenth of
// Jenkins's time.
const pauseFactor = 10

// pace decides how long the watcher pauses after each listing.
type pace struct {
	wasQuick bool
	deferred time.Duration // pause that is still to be made up
}

// pauseAfter returns the pause after a listing that took this long. After a single slow listing among quick ones, a
// full pause would hide builds for minutes. So that pause is deferred, and is made up a little with each following
// tick, or all at once if the next listing is slow too.
func (p *pace) pauseAfter(took time.Duration) (pause time.Duration) {
	pause = pauseFactor * took
	quick := took < 3*pollInterval/pauseFactor
	switch {
	case quick:
		repaid := min(p.deferred, max(pollInterval-took-pause, pollInterval/2))
		p.deferred, pause = p.deferred-repaid, pause+repaid
	case p.wasQuick && p.deferred == 0:
		p.deferred, pause = pause, 0
	default:
		p.deferred, pause = 0, pause+p.deferred
	}
	p.wasQuick = quick
	return pause
}
