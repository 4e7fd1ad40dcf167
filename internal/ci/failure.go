package ci

import (
	"errors"
	"time"
)

// Cause sorts failed calls by what may be concluded from them.
type Cause int

// The causes.
const (
	Unknown  Cause = iota // it may have taken effect; try again
	NotDone               // it has not; try again
	Outdated              // it has not, because something changed since it was read
	Missing               // there is no such thing
	Refused               // it will not work until somebody mends something
)

// Failure is the error of a call to GitHub or Jenkins.
type Failure struct {
	Cause Cause
	// Reason may be shown on a pull request, so it holds no address.
	Reason    string
	NotBefore time.Time // when a rate limit ends
	Err       error
}

func (f *Failure) Error() string {
	if f.Err == nil {
		return f.Reason
	}
	return f.Reason + ": " + f.Err.Error()
}

func (f *Failure) Unwrap() error { return f.Err }

// Explain returns the Failure in err; any other error is of Unknown cause.
func Explain(err error) *Failure {
	if failure, ok := errors.AsType[*Failure](err); ok {
		return failure
	}
	return &Failure{Reason: "The call failed", Err: err}
}

// Is reports whether err is a failure of this cause.
func Is(err error, cause Cause) bool { return err != nil && Explain(err).Cause == cause }
