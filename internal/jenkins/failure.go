package jenkins

import (
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"time"

	"ci-bot/internal/build"
	"ci-bot/internal/call"
)

// quickFailure is the time within which a failed request is assumed never to have reached Jenkins's queue
// lock. One that fails later may have been cut off while it waited there.
const quickFailure = time.Second

const loginAdvice = "With OpenID Connect, the token has expired: see allowTokenAccessWithoutOicSession"

var (
	errLoginPage     = &call.Failure{Cause: call.Denied, Reason: "Jenkins sends a login page. " + loginAdvice}
	errLoginRedirect = &call.Failure{Cause: call.Denied, Reason: "Jenkins redirects to a login. " + loginAdvice}
)

// noAnswer explains a request that failed in transport after this long.
func noAnswer(err error, took time.Duration) error {
	if errors.Is(err, errTimeout) {
		return errTimeout
	}
	if op, ok := errors.AsType[*net.OpError](err); ok && op.Op == "dial" {
		return &call.Failure{Cause: call.NotDone, Reason: "Jenkins cannot be reached", Err: err}
	}
	if _, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return &call.Failure{Cause: call.NotDone, Reason: "Jenkins's certificate is not trusted", Err: err}
	}
	return &call.Failure{Reason: "Jenkins does not answer", StillWaiting: took >= quickFailure, Err: err}
}

// errTimeout is the error of a read that took too long.
var errTimeout = &call.Failure{Reason: "Jenkins does not answer within --jenkins-timeout"}

// toLogin reports whether the answer redirects to a login. Such an address names
// the page to come back to in its query, which none of Jenkins's other redirects has.
func (a answer) toLogin() bool {
	to, err := url.Parse(a.location)
	if err != nil || a.status/100 != 3 {
		return false
	}
	job, _ := locate(a.location)
	return job == "" && (to.RawQuery != "" && !to.Query().Has("tree") && !to.Query().Has("delay") || strings.Contains(strings.ToLower(to.Path), "login"))
}

// failure converts an answer with an unexpected status to a *call.Failure.
func (a answer) failure(what, verb string) error {
	switch {
	case a.status == http.StatusUnauthorized:
		return a.newFailure(call.Denied, "Jenkins refused ci-bot's user name or API token (401)")
	case a.status == http.StatusForbidden && strings.Contains(a.body, "No valid crumb"):
		return a.newFailure(call.Denied, "Jenkins asks for a crumb: give ci-bot an API token, not a password")
	case a.status == http.StatusForbidden, a.status == http.StatusUnprocessableEntity:
		return a.newFailure(call.Denied, "Forbidden: ci-bot's user has no permission to %s %s", verb, what)
	case a.status == http.StatusNotFound:
		return a.newFailure(call.Missing, "Not found: %s is missing, or ci-bot's user may not read it", what)
	case a.status == http.StatusTooManyRequests:
		return a.newFailure(call.NotDone, "Jenkins is limiting requests")
	case a.status == http.StatusOK: // an unexpected 200 to a write, which a proxy may have carried out
		return a.newFailure(call.Unknown, "Jenkins sends a web page, perhaps a login")
	case a.toLogin():
		return errLoginRedirect
	case a.status/100 == 3:
		return a.newFailure(call.Unknown, "Jenkins redirects (%d): check ci-bot's Jenkins URL and credentials", a.status)
	}
	failure := a.newFailure(call.Unknown, "Jenkins answered %d %s", a.status, http.StatusText(a.status))
	// A 500 with Jenkins's own header ends the request. Any other error may be a proxy's.
	fromJenkins := a.header.Get("X-Jenkins")+a.header.Get("X-Error") != ""
	failure.StillWaiting = a.status == http.StatusGatewayTimeout || a.status >= http.StatusBadRequest && !fromJenkins && a.took >= quickFailure
	return failure
}

var anAddress = regexp.MustCompile(`\S+://\S+|\S+@\S+:\S+`)

// newFailure makes a Failure with a formatted reason. A reason that Jenkins gave in X-Error comes first, as a
// status has little room. The text is shown on pull requests, so URLs, which may hold a password, are removed.
func (a answer) newFailure(cause call.Cause, format string, args ...any) *call.Failure {
	reason := fmt.Sprintf(format, args...)
	if given := a.header.Get("X-Error"); given != "" {
		reason = strings.TrimSuffix(build.Brief(anAddress.ReplaceAllString(given, "…")), ".") + ". " + reason
	}
	return &call.Failure{Cause: cause, Reason: reason}
}
