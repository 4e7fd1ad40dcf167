package call

import (
	"fmt"
	"hash/fnv"
	"math"
	"time"
)

// Timeout bounds every request to GitHub, which itself ends a request that takes
// longer. One that has had no effect this long after it was decided on is taken to be lost.
const Timeout = 10 * time.Second

// Retry says when to try something, and how often it has failed in a row.
type Retry struct {
	At       time.Time `json:"at,omitzero"`
	Failures int       `json:"failures,omitempty"`
	Reason   string    `json:"reason,omitempty"` // why the last try failed
	// DeniedSince is when the present unbroken series of denials began. It is zero if the last failure was not
	// a denial.
	DeniedSince time.Time `json:"deniedSince,omitzero"`
}

// Failed schedules the next try after err.
func (r *Retry) Failed(err error, seed string, now time.Time) {
	failure := AsFailure(err)
	r.Failures, r.Reason = r.Failures+1, failure.Reason
	if failure.Cause != Denied {
		r.DeniedSince = time.Time{}
	} else if r.DeniedSince.IsZero() {
		r.DeniedSince = now
	}
	if r.At = now.Add(Backoff(r.Failures, seed)); failure.NotBefore.After(r.At) {
		r.At = failure.NotBefore
	}
}

// DeniedFor reports whether err is a denial, and calls have been denied for at least length. It also takes
// five failures, so that two denials on either side of a time when ci-bot was down are not enough.
func (r Retry) DeniedFor(length time.Duration, err error, now time.Time) bool {
	return Is(err, Denied) && r.Failures >= 5 && !r.DeniedSince.IsZero() && now.Sub(r.DeniedSince) >= length
}

// Backoff is the pause after the nth failure in a row. It grows by a quarter
// each time, so the first try after an outage comes within about a quarter of
// the outage's length, and never later than two minutes. seed spreads out the
// tries of things that failed together.
func Backoff(failures int, seed string) time.Duration {
	const first, longest = 500 * time.Millisecond, 2 * time.Minute
	pause := min(float64(first)*math.Pow(1.25, float64(failures-1)), float64(longest))
	hash := fnv.New32a()
	_, _ = fmt.Fprint(hash, failures, seed) // writing to a hash cannot fail
	return time.Duration(pause * (0.5 + float64(hash.Sum32()%1000)/2000))
}
