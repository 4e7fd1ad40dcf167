package call

import (
	"maps"
	"time"
)

// freshFor is how long the result of a read may be used, counted from when it arrived.
const freshFor = 3 * Timeout

// Step is one decision's view of the clock and of the calls. It collects what the decision asks for.
type Step struct {
	Now time.Time
	// Requests are to be carried out once the decision's state has been saved.
	Requests []Request
	// Wake is when to decide again even if nothing happens; zero for never.
	Wake time.Time

	session Session
	seed    string
}

// NewStep begins a decision, which leaves the session as it is. seed spreads the
// retries of different subjects apart.
func NewStep(session *Session, now time.Time, seed string) *Step {
	inFlight := map[Key]bool{}
	maps.Copy(inFlight, session.inFlight)
	return &Step{Now: now, session: Session{session.completed, inFlight}, seed: seed}
}

// Send asks for a request to be carried out, unless one with its key is in flight.
func (s *Step) Send(request Request) {
	if key := request.Key(); !s.session.inFlight[key] {
		s.session.inFlight[key] = true
		s.Requests = append(s.Requests, request)
	}
}

// IsInFlight reports whether a request with this key is in flight, or was sent by this decision.
func (s *Step) IsInFlight(key Key) bool { return s.session.inFlight[key] }

// InFlight counts the requests of one lifetime that are in flight, or were sent by this decision.
func (s *Step) InFlight(lifetime Lifetime) int { return s.session.InFlight(lifetime) }

// Completed returns the last request with this key that has ended.
func (s *Step) Completed(key Key) (Completed, bool) {
	c, ok := s.session.completed[key]
	return c, ok
}

// WakeAt asks for another decision no later than t.
func (s *Step) WakeAt(t time.Time) {
	if s.Wake.IsZero() || t.Before(s.Wake) {
		s.Wake = t
	}
}

// WaitUntil reports whether t has come. If it has not, WaitUntil asks for another decision at t.
func (s *Step) WaitUntil(t time.Time) (over bool) {
	if over = !s.Now.Before(t); !over {
		s.WakeAt(t)
	}
	return over
}

// BackOff notes a failure, and asks for another decision when it is time to try again.
func (s *Step) BackOff(retry *Retry, err error) {
	retry.Failed(err, s.seed, s.Now)
	s.WakeAt(retry.At)
}

// PollInterval returns the pause before the next poll, for a wait that began at since. It is a quarter of the
// wait so far, kept between shortest and longest.
func (s *Step) PollInterval(since time.Time, shortest, longest time.Duration) time.Duration {
	return max(min(s.Now.Sub(since)/4, longest), shortest)
}

// Cached returns a request's result if that is still fresh, and was asked for no earlier than notBefore.
func Cached[T any](s *Step, request Returning[T], notBefore time.Time) (Result[T], bool) {
	key := request.Key()
	c, ok := s.Completed(key)
	lifetime := freshFor
	if key.Lifetime == WhileFresh {
		// A rule can need several reads of a slow Jenkins, and the first must last until the last has come.
		lifetime += 3 * c.EndedAt.Sub(c.AskedAt)
	}
	if !ok || c.AskedAt.Before(notBefore) || s.Now.Sub(c.EndedAt) >= lifetime {
		return Result[T]{}, false
	}
	return ResultOf(request, c), true
}

// Read returns a request's result as Cached does. If there is none, it reports false, and sends the request as
// soon as notBefore has come.
func Read[T any](s *Step, request Returning[T], notBefore time.Time) (Result[T], bool) {
	result, ok := Cached(s, request, notBefore)
	if !ok && s.WaitUntil(notBefore) {
		s.Send(request)
	}
	return result, ok
}

// ReadWithRetry is like Read, but reports true only for a success. After a failure it backs off, and a later
// decision sends the request again.
func ReadWithRetry[T any](s *Step, request Returning[T], retry *Retry) (Result[T], bool) {
	result, ok := Read(s, request, retry.At)
	if ok && result.Err != nil {
		s.BackOff(retry, result.Err)
		return result, false
	}
	return result, ok
}
