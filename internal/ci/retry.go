package ci

import (
	"fmt"
	"hash/fnv"
	"math"
	"time"
)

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

// failed schedules the next try after err.
func (r *Retry) failed(err error, seed string, now time.Time) {
	r.Failures++
	r.At = now.Add(Backoff(r.Failures, seed))
	if limit := Explain(err).NotBefore; limit.After(r.At) {
		r.At = limit
	}
}
