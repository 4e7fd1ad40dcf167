package signin

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"golang.org/x/oauth2"

	"ci-bot/internal/call"
	"ci-bot/internal/github"
	"ci-bot/internal/store"
)

const (
	flowCookie = "ci-bot-signing-in"
	flowLife   = 10 * time.Minute // that of GitHub's code
	// maxNext keeps the flow's cookie within the 4 KB that browsers take, even if each byte is escaped.
	maxNext = 1000
)

// Failure says why somebody is not signed in, in words that they may be shown.
type Failure struct {
	Status  int
	Message string
}

func (f *Failure) Error() string { return f.Message }

var (
	errNotBegunHere = &Failure{http.StatusBadRequest, "This sign-in was not begun in this browser, was finished already, or took over ten minutes. Sign in again."}
	errCancelled    = &Failure{http.StatusForbidden, "Signing in was cancelled on GitHub."}
	errBadCode      = &Failure{http.StatusBadRequest, "GitHub refused the code, which has expired or was used already. Sign in again."}
	errUnverified   = &Failure{http.StatusForbidden, "Your primary email address on GitHub is not verified. Verify it in your settings there, and sign in again."}
	errGitHub       = &Failure{http.StatusBadGateway, "GitHub did not sign you in. Try again, and if that fails too, ci-bot's log tells its admin why."}
)

// Begin sends the browser to GitHub. The query's "next" is the page to come back to, relative to the dashboard's root.
func (s *Service) Begin(w http.ResponseWriter, r *http.Request) {
	state, verifier := rand.Text(), oauth2.GenerateVerifier()
	flow := url.Values{"state": {state}, "verifier": {verifier}, "next": {ownPage(r.URL.Query().Get("next"))}}
	http.SetCookie(w, s.cookie(flowCookie, flow.Encode(), flowLife))
	http.Redirect(w, r, s.oauth.AuthCodeURL(state, oauth2.S256ChallengeOption(verifier)), http.StatusSeeOther)
}

// Finish serves CallbackPath: it starts a session, and sends the browser to the page that it came from. If it fails it
// writes no answer, and the error is a *Failure or the database's.
func (s *Service) Finish(w http.ResponseWriter, r *http.Request) error {
	query := r.URL.Query()
	flow, err := url.ParseQuery(s.readCookie(r, flowCookie))
	if err != nil || !sameSecret(flow.Get("state"), query.Get("state")) {
		return errNotBegunHere
	}
	s.deleteCookie(w, flowCookie)
	switch refusal := query.Get("error"); refusal {
	case "":
	case "access_denied":
		return errCancelled
	default:
		return s.failed(fmt.Errorf("GitHub answers %.100q", refusal))
	}
	session, err := s.identify(r.Context(), query.Get("code"), flow.Get("verifier"))
	if err != nil {
		return err
	}
	if err := s.startSession(w, r, session); err != nil {
		return err
	}
	http.Redirect(w, r, s.PublicURL()+"/"+ownPage(flow.Get("next")), http.StatusSeeOther)
	return nil
}

// identify exchanges a code for a token, and asks whose that is.
func (s *Service) identify(ctx context.Context, code, verifier string) (session store.Session, err error) {
	// Following a redirect could take the client's secret to another host.
	client := &http.Client{Transport: s.options.Transport, Timeout: call.Timeout,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	token, err := s.oauth.Exchange(context.WithValue(ctx, oauth2.HTTPClient, client), code, oauth2.VerifierOption(verifier))
	if refusal, ok := errors.AsType[*oauth2.RetrieveError](err); ok {
		switch refusal.ErrorCode {
		case "bad_verification_code":
			return session, errBadCode
		case "unverified_user_email":
			return session, errUnverified
		}
		// The library's own text has the answer's body, in which a proxy may have quoted the request.
		err = fmt.Errorf("GitHub answers %d %.100q", refusal.Response.StatusCode, refusal.ErrorCode)
	}
	if err != nil {
		return session, s.failed(err)
	}
	asPerson, err := github.New(github.Options{URL: s.options.GitHubURL, Token: token.AccessToken, Transport: s.options.Transport})
	if err == nil {
		session.UserID, session.Login, err = asPerson.User(ctx)
	}
	if err != nil {
		return session, s.failed(err)
	}
	return session, nil
}

func (s *Service) failed(cause error) error {
	s.options.Log.Warn("somebody could not sign in; if it lasts, check the client's id, secret and callback URL", "callback", s.oauth.RedirectURL, "error", cause)
	return errGitHub
}

// ownPage returns next if it is a path below the dashboard's root, with any query, and otherwise "" for the root itself.
func ownPage(next string) string {
	page, err := url.Parse(next)
	if err != nil || len(next) > maxNext || page.Scheme != "" || strings.HasPrefix(next, "/") || strings.HasPrefix(page.Path, "auth/") ||
		strings.Contains(page.Path, `\`) || slices.Contains(strings.Split(page.Path, "/"), "..") {
		return ""
	}
	return next
}
