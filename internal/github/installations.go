package github

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"time"

	gh "github.com/google/go-github/v60/github"
	"golang.org/x/oauth2"

	"ci-bot/internal/call"
)

const (
	appAccount = "app"
	// renewEarly is how long before its end a token is replaced.
	renewEarly = 5 * time.Minute
)

// installations sends each request as the installation that has its repository.
type installations struct {
	app        *gh.Client // speaks as the App itself
	repos      string     // how the path of a repository's request starts
	newLimiter func(account string) *limiter

	mu           sync.Mutex
	byID         map[int64]*installation
	byRepository map[string]foundInstallation // in lower case
}

// foundInstallation is a repository's installation. It is valid while the repository's name resolves to the
// same Identity.
type foundInstallation struct {
	*installation
	of Identity
}

// installation is the App on one account, with a token and limits of its own.
type installation struct {
	id      int64
	limiter *limiter

	lock          chan struct{} // a lock for the fields below, which a caller can stop waiting for
	token         string
	renewAt, ends time.Time
}

func newInstallations(app *App, base *url.URL, transport http.RoundTripper, pauses Pauses) *installations {
	s := &installations{
		repos:      base.Path + "repos/",
		newLimiter: func(account string) *limiter { return newLimiter(transport, pauses, account) },
		byID:       map[int64]*installation{}, byRepository: map[string]foundInstallation{},
	}
	s.app = newAPI(base, &oauth2.Transport{Source: oauth2.ReuseTokenSourceWithExpiry(nil, app, renewEarly), Base: s.newLimiter(appAccount)})
	return s
}

type repositoryKey struct{}

// onBehalfOf names the repository for a request whose path does not.
func onBehalfOf(ctx context.Context, repository string) context.Context {
	return context.WithValue(ctx, repositoryKey{}, repository)
}

// repositoryOf gives the name that the caller used. repos is how the path of a repository's request starts.
func repositoryOf(r *http.Request, repos string) string {
	for r.Response != nil { // a renamed repository redirects to its number
		r = r.Response.Request
	}
	if repository, ok := r.Context().Value(repositoryKey{}).(string); ok {
		return repository
	}
	rest, ok := strings.CutPrefix(r.URL.Path, repos)
	if parts := strings.SplitN(rest, "/", 3); ok && len(parts) > 1 {
		return parts[0] + "/" + parts[1]
	}
	return ""
}

func (s *installations) RoundTrip(r *http.Request) (*http.Response, error) {
	repository := repositoryOf(r, s.repos)
	if repository == "" {
		return nil, &call.Failure{Cause: call.NotDone, Reason: "A GitHub App cannot ask this without naming a repository"}
	}
	response, token, err := s.send(r, repository, "")
	if err != nil || response.StatusCode != http.StatusUnauthorized {
		return response, err
	}
	// The token was revoked. The request had no effect, so even a write can be repeated.
	_ = response.Body.Close() // the limiter has read it
	if r = r.Clone(r.Context()); r.GetBody != nil {
		if r.Body, err = r.GetBody(); err != nil {
			return nil, err
		}
	}
	response, _, err = s.send(r, repository, token)
	return response, err
}

// send makes the request, and returns the token that it used. It renews the token first if that is the refused
// one.
func (s *installations) send(r *http.Request, repository, refused string) (*http.Response, string, error) {
	ctx := ifChanged(r.Context(), "") // the caller's ETag is for its own request alone
	in, token, err := s.authorise(ctx, repository, refused)
	if in != nil && status(err) == http.StatusNotFound {
		// An App that is removed and installed again has a new installation.
		s.forget(repository)
		in, token, err = s.authorise(ctx, repository, refused)
	}
	if err != nil {
		return nil, "", unauthorised(repository, err)
	}
	r = r.Clone(r.Context())
	r.Header.Set("Authorization", "Bearer "+token)
	response, err := in.limiter.RoundTrip(r)
	return response, token, err
}

var errNotInstalled = errors.New("no installation")

// unauthorised wraps a failure to get a token, to say that the request was never sent. It keeps only the text
// of GitHub's answer. Otherwise a 404 would be mistaken for the answer to the request, and mean a deleted
// branch or a person with no rights.
func unauthorised(repository string, err error) error {
	if limit, ok := errors.AsType[*call.Failure](err); ok {
		return limit
	}
	reason := "GitHub gives the App no token for " + repository
	switch status(err) {
	case http.StatusNotFound:
		return &call.Failure{Cause: call.NotDone, Reason: "The GitHub App is not installed on " + repository, Err: fmt.Errorf("%w: %s", errNotInstalled, err.Error())}
	case http.StatusUnauthorized:
		reason = "GitHub refuses the App's id or key, or this machine's clock is wrong"
	}
	return &call.Failure{Cause: call.NotDone, Reason: reason, Err: errors.New(err.Error())}
}

func (s *installations) authorise(ctx context.Context, repository, refused string) (*installation, string, error) {
	in, err := s.find(ctx, repository)
	if err != nil {
		return nil, "", err
	}
	token, err := in.current(ctx, s.app, refused)
	return in, token, err
}

// known returns a repository's installation, if GitHub has told yet.
func (s *installations) known(repository string) *installation {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.byRepository[strings.ToLower(repository)].installation
}

func (s *installations) forget(repository string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.byRepository, strings.ToLower(repository))
}

func (s *installations) find(ctx context.Context, repository string) (*installation, error) {
	identity, _ := identityOf(ctx)
	s.mu.Lock()
	known := s.byRepository[strings.ToLower(repository)]
	s.mu.Unlock()
	if known.installation != nil && (identity == Identity{} || identity == known.of) {
		return known.installation, nil
	}
	owner, name := split(cmp.Or(identity.Name, repository))
	found, _, err := s.app.Apps.FindRepositoryInstallation(ctx, owner, name)
	if err != nil {
		return nil, err
	}
	id := found.GetID()
	if id == 0 {
		return nil, errors.New("the answer names no installation")
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.byID[id] == nil {
		s.byID[id] = &installation{id: id, limiter: s.newLimiter(fmt.Sprint("installation ", id)), lock: make(chan struct{}, 1)}
	}
	s.byRepository[strings.ToLower(repository)] = foundInstallation{s.byID[id], identity}
	return s.byID[id], nil
}

// current returns the token, after renewing it if it is due or was refused.
func (in *installation) current(ctx context.Context, app *gh.Client, refused string) (string, error) {
	select {
	case in.lock <- struct{}{}:
		defer func() { <-in.lock }()
	case <-ctx.Done():
		return "", ctx.Err()
	}
	if in.token == refused {
		in.renewAt, in.ends = time.Time{}, time.Time{}
	}
	if time.Now().Before(in.renewAt) {
		return in.token, nil
	}
	fresh, _, err := app.Apps.CreateInstallationToken(ctx, in.id, &gh.InstallationTokenOptions{})
	switch now := time.Now(); {
	case err == nil && fresh.GetToken() != "":
		in.token, in.ends = fresh.GetToken(), fresh.GetExpiresAt().Time
		in.renewAt = in.ends.Add(-renewEarly)
	case now.Before(in.ends):
		// The old token is still valid. Put off the next renewal, so that not every call waits for one.
		in.renewAt = now.Add(in.ends.Sub(now) / 4)
	default:
		return "", cmp.Or(err, errors.New("the answer holds no token"))
	}
	return in.token, nil
}

// login is the account under which the App's comments and statuses appear.
func (s *installations) login(ctx context.Context) (string, error) {
	app, _, err := s.app.Apps.Get(ctx, "")
	if err != nil || app.GetSlug() == "" {
		return "", err
	}
	return app.GetSlug() + "[bot]", nil
}
