// Package throttle bounds the requests that are in flight to Jenkins, and
// decides whose turn is next.
//
// Urgent requests go first, and some room is always kept for them. Otherwise the
// callers take turns, so one pull request's 300 builds hold up no other's one.
// Requests that can last for minutes have smaller limits of their own, so that
// they never take all the room.
package throttle

import (
	"cmp"
	"context"
	"slices"
	"sync"
)

// Lane is a kind of request.
type Lane int

// The lanes.
const (
	Quick    Lane = iota // a read, or a signal to a build
	Trigger              // asks for a build or a scan, and waits for the queue's lock
	Cancel               // cancels a queue item, and waits for the queue's lock
	Download             // streams a log or an artifact
	lanes
)

type caller struct {
	name   string
	urgent bool
}

type callerKey struct{}

func callerOf(ctx context.Context) caller {
	c, _ := ctx.Value(callerKey{}).(caller) // all that have no name share one turn
	return c
}

// For names whose requests are made under the context, such as a pull request's.
func For(ctx context.Context, name string) context.Context {
	return context.WithValue(ctx, callerKey{}, caller{name, callerOf(ctx).urgent})
}

// Urgently puts the requests made under the context ahead of all others.
func Urgently(ctx context.Context) context.Context {
	return context.WithValue(ctx, callerKey{}, caller{callerOf(ctx).name, true})
}

type calledOffKey struct{}

// Unless has the requests made under the context give up waiting for their turn
// once calledOff is closed. It does not end one that has been sent.
func Unless(ctx context.Context, calledOff <-chan struct{}) context.Context {
	return context.WithValue(ctx, calledOffKey{}, calledOff)
}

// Throttle hands out turns. It is safe for concurrent use.
type Throttle struct {
	limit int

	mu       sync.Mutex
	inFlight [lanes]int
	total    int
	// burst counts the triggers that were let through since none was last in flight.
	burst int
	lines []*line // the one served longest ago comes first
}

// line is one caller's waiting requests in one lane, oldest first.
type line struct {
	caller
	lane    Lane
	waiting []chan struct{}
}

// New returns a throttle that lets limit requests be in flight.
func New(limit int) *Throttle { return &Throttle{limit: limit} }

// Wait waits for a turn. The caller must call done once its request has ended.
func (t *Throttle) Wait(ctx context.Context, lane Lane) (done func(), err error) {
	turn := make(chan struct{})
	l := t.join(callerOf(ctx), lane, turn)
	done = sync.OnceFunc(func() { t.release(lane) })
	calledOff, _ := ctx.Value(calledOffKey{}).(<-chan struct{}) // nil never closes
	select {
	case <-turn:
		return done, nil
	case <-ctx.Done():
	case <-calledOff:
	}
	if !t.leave(l, turn) {
		done() // the turn came at the same moment
	}
	return nil, cmp.Or(ctx.Err(), context.Canceled)
}

func (t *Throttle) join(c caller, lane Lane, turn chan struct{}) *line {
	t.mu.Lock()
	defer t.mu.Unlock()
	i := slices.IndexFunc(t.lines, func(l *line) bool { return l.caller == c && l.lane == lane })
	if i < 0 {
		i, t.lines = len(t.lines), append(t.lines, &line{caller: c, lane: lane})
	}
	l := t.lines[i]
	l.waiting = append(l.waiting, turn)
	t.admit()
	return l
}

// leave gives up a place in a line, and reports false if its turn has already come.
func (t *Throttle) leave(l *line, turn chan struct{}) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	i := slices.Index(l.waiting, turn)
	if i < 0 {
		return false
	}
	if l.waiting = slices.Delete(l.waiting, i, i+1); len(l.waiting) == 0 {
		t.lines = slices.DeleteFunc(t.lines, func(other *line) bool { return other == l })
	}
	return true
}

func (t *Throttle) release(lane Lane) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.inFlight[lane]--
	t.total--
	t.admit()
	if t.inFlight[Trigger] == 0 {
		t.burst = 0
	}
}

// admit gives turns for as long as there is room.
func (t *Throttle) admit() {
	for {
		i := slices.IndexFunc(t.lines, func(l *line) bool { return l.urgent && t.hasRoom(l) })
		if i < 0 {
			i = slices.IndexFunc(t.lines, t.hasRoom)
		}
		if i < 0 {
			return
		}
		l := t.lines[i]
		close(l.waiting[0])
		t.inFlight[l.lane]++
		t.total++
		if l.lane == Trigger {
			t.burst++
		}
		t.lines = slices.Delete(t.lines, i, i+1)
		if l.waiting = l.waiting[1:]; len(l.waiting) > 0 {
			t.lines = append(t.lines, l)
		}
	}
}

func (t *Throttle) hasRoom(l *line) bool {
	room := t.limit
	if !l.urgent {
		room = t.eighths(7)
	}
	if (l.lane == Trigger || l.lane == Download) && t.inFlight[Trigger]+t.inFlight[Download] >= t.lastingLimit() {
		return false
	}
	return t.total < room && t.inFlight[l.lane] < t.laneLimit(l.lane)
}

// lastingLimit is for triggers and downloads together. It leaves room for a read beside
// the cancels and, under a small limit, at least for a trigger beside the downloads.
func (t *Throttle) lastingLimit() int { return max(t.eighths(6)-1, t.eighths(4)+1) }

func (t *Throttle) laneLimit(lane Lane) int {
	switch {
	case lane == Trigger && t.burst < t.eighths(5):
		// An ordinary command's builds are all asked for at once: 20, by default.
		return t.eighths(5)
	case lane == Trigger:
		// Jenkins takes triggers one at a time, and a cancel waits behind all that
		// have been sent. So a longer burst goes on with fewer at once.
		return t.eighths(2)
	case lane == Cancel:
		return t.eighths(1)
	case lane == Download:
		return t.eighths(4)
	}
	return t.limit
}

// eighths is a share of the limit, and at least one request.
func (t *Throttle) eighths(count int) int { return max(t.limit*count/8, 1) }
