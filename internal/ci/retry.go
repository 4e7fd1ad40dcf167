package ci

import (
	"fmt"
	"hash/fnv"
	"math"
	"time"
)

// poll is the unit of the short pauses between two looks.
const poll = time.Second

// Retry says when to try something, and how often it has failed in a row.
type Retry struct {
	At       time.Time `json:"at,omitzero"`
	Failures int       `json:"failures,omitempty"`
}

// Backoff is the pause after the nth failure in a row. It grows by a quarter
// each time, so the first try after an outage comes within about a quarter of
// the outage's length, and never later than two minutes. seed spreads out the
// tries of things that failed together.
func Backoff(failures int, seed string) time.Duration {
	const first, longest = 500 * time.Millisecond, 2 * time.Minute
	pause := min(float64(first)*math.Pow(1.25, float64(failures-1)), float64(longest))
	hash := fnv.New32a()
	_, _ = fmt.Fprint(hash, failures, seed) // a hash takes everything
	return time.Duration(pause * (0.5 + float64(hash.Sum32()%1000)/2000))
}

// Failed schedules the next try after err.
func (r *Retry) Failed(err error, seed string, now time.Time) {
	r.Failures++
	r.At = now.Add(Backoff(r.Failures, seed))
	if limit := Explain(err).NotBefore; limit.After(r.At) {
		r.At = limit
	}
}

func (d *decider) backOff(retry *Retry, err error) {
	retry.Failed(err, d.s.Subject.String(), d.now)
	d.due(retry.At)
}

// pause makes a run's next step wait for results that are asked for after that long.
func (d *decider) pause(r *Run, length time.Duration) {
	r.Next = Retry{At: d.now.Add(length)}
	d.due(r.Next.At)
}

// ebb is the pause before the next look at something that has been awaited since
// a time: a quarter of the wait so far, within bounds.
func (d *decider) ebb(since time.Time, shortest, longest time.Duration) time.Duration {
	return max(min(d.now.Sub(since)/4, longest), shortest)
}

// trouble notes that a call for a run failed, and tries again later.
func (d *decider) trouble(r *Run, err error) {
	if !r.InJenkins() {
		r.delay(Explain(err).Reason)
	}
	d.backOff(&r.Next, err)
}

// pollSince looks again soon, and less often the longer the wait has been.
func (d *decider) pollSince(r *Run, since time.Time) {
	d.pause(r, d.ebb(since, poll/2, 30*poll))
}
