package call

import (
	"errors"
	"time"
)

// Cause classifies a failed call by what the caller may conclude from it.
type Cause int

// The causes. Only a call that failed for an Unknown cause may have taken effect.
const (
	Unknown  Cause = iota
	NotDone        // the request never reached the service, or was turned away for now
	Outdated       // the request rested on a reading that is no longer true
	Missing        // what the request names does not exist
	Refused        // the request will fail until a person fixes the cause
	Denied         // a login or a right is lacking, which often passes by itself
	Awaited        // the request must wait for something else, such as a required check
)

// Failure is the error of a call to GitHub or Jenkins.
type Failure struct {
	Cause Cause
	// Reason may be shown on a pull request, so it holds no address.
	Reason    string
	NotBefore time.Time // when a rate limit ends
	// StillWaiting says that the request was cut off, and that the service may be
	// waiting to act on it. It can then take effect minutes later.
	StillWaiting bool
	Err          error
}

func (f *Failure) Error() string {
	if f.Err == nil {
		return f.Reason
	}
	return f.Reason + ": " + f.Err.Error()
}

func (f *Failure) Unwrap() error { return f.Err }

// AsFailure returns the Failure in err. Any other error is of Unknown cause.
func AsFailure(err error) *Failure {
	if failure, ok := errors.AsType[*Failure](err); ok {
		return failure
	}
	return &Failure{Reason: "The call failed", Err: err}
}

// Is reports whether err is a failure of this cause.
func Is(err error, cause Cause) bool { return err != nil && AsFailure(err).Cause == cause }

// IsTemporary reports whether err is a failure that may go away if the call is retried.
func IsTemporary(err error) bool { return Is(err, Unknown) || Is(err, NotDone) || Is(err, Denied) }
