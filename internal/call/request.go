// Package call lets rules that do no I/O make calls to GitHub, Jenkins and the store.
//
// A rule asks a Step for the result of a Request. If there is none yet, the Step
// notes the request and the rule does nothing for now. The controller carries the
// request out, records its result in the Session, and has the rules decide again.
package call

import (
	"maps"
	"time"
)

// Request is one call, as a plain value. The controller knows how to carry out each type.
type Request interface{ Key() Key }

// Returning is a request whose result is a T. A type becomes one by embedding Returns[T].
type Returning[T any] interface {
	Request
	returns(T)
}

// Returns declares the type of a request's result.
type Returns[T any] struct{}

func (Returns[T]) returns(T) {} //nolint:unused // it exists so that the compiler can infer T

// Key is the same for requests that share a result. Only one of them is in flight at a time.
type Key struct {
	Lifetime   Lifetime
	Kind, Name string
}

// Lifetime says for how long a result may be used.
type Lifetime string

// The lifetimes.
const (
	// UntilNewInput is like WhileFresh, but also ends when a comment or a push arrives, since those must be
	// judged by facts that were read after them.
	UntilNewInput Lifetime = "until new input"
	// WhileFresh lasts for half a minute, and longer if the call was slow.
	WhileFresh Lifetime = "while fresh"
	// Once lasts for the next decision only.
	Once Lifetime = "once"
)

// Result is what came of a request.
type Result[T any] struct {
	Value   T
	Err     error
	AskedAt time.Time
}

// Completed is a request with its result, as the controller records it.
type Completed struct {
	Request Request
	Result[any]
	EndedAt time.Time
}

// ResultOf gives a completed request's result the type that the request declares.
func ResultOf[T any](_ Returning[T], c Completed) Result[T] {
	result := Result[T]{Err: c.Err, AskedAt: c.AskedAt}
	if c.Value != nil {
		result.Value = c.Value.(T)
	}
	return result
}

// Session holds the calls of one worker's turn with a subject. It is never stored.
type Session struct {
	completed map[Key]Completed
	inFlight  map[Key]bool
}

// Begin is called after each decision. It drops the results whose lifetime is Once, and marks the decision's
// requests as in flight.
func (s *Session) Begin(requests []Request) {
	if s.inFlight == nil {
		s.inFlight, s.completed = map[Key]bool{}, map[Key]Completed{}
	}
	s.Forget(Once)
	for _, request := range requests {
		s.inFlight[request.Key()] = true
	}
}

// Record stores the result of a request, which is then no longer in flight.
func (s *Session) Record(c Completed) {
	delete(s.inFlight, c.Request.Key())
	s.completed[c.Request.Key()] = c
}

// Forget drops the results of one lifetime.
func (s *Session) Forget(lifetime Lifetime) {
	maps.DeleteFunc(s.completed, func(key Key, _ Completed) bool { return key.Lifetime == lifetime })
}

// Busy reports whether any request is in flight.
func (s *Session) Busy() bool { return len(s.inFlight) > 0 }

// InFlight counts the requests of one lifetime that are in flight.
func (s *Session) InFlight(lifetime Lifetime) (count int) {
	for key := range s.inFlight {
		if key.Lifetime == lifetime {
			count++
		}
	}
	return count
}
