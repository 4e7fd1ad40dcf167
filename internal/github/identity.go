package github

import (
	"context"
	"errors"
	"net/http"
	"strings"

	"ci-bot/internal/call"
)

// Identity is a repository's id, which never changes, and its present name in lower case.
type Identity struct {
	ID   int64
	Name string
}

// Identified is a result of Identify. If it is passed to the next call, an unchanged answer costs no quota.
type Identified struct {
	Identity
	etag string
}

// Identify asks which repository has this name. A former name leads to the repository
// that had it, until another takes it. The failure is Missing if ci-bot is shown none.
func (c *Client) Identify(ctx context.Context, repository string, last Identified) (Identified, error) {
	var found struct {
		ID       int64  `json:"id"`
		FullName string `json:"full_name"`
	}
	ctx = ifChanged(identified(ctx, Identity{}), last.etag)
	response, err := c.readInto(ctx, "repos/"+repository, &found)
	if Withheld(err) && c.installations != nil {
		c.installations.forget(repository) // after a transfer, another installation has it
		response, err = c.readInto(ctx, "repos/"+repository, &found)
	}
	switch code := status(err); {
	case code == http.StatusNotModified:
		return last, nil
	case code == http.StatusNotFound, code == http.StatusUnavailableForLegalReasons:
		return last, &call.Failure{Cause: call.Missing, Reason: "GitHub shows ci-bot no repository " + repository, Err: err}
	case errors.Is(err, errNotInstalled):
		return last, &call.Failure{Cause: call.Missing, Reason: call.AsFailure(err).Reason}
	case err != nil:
		return last, failure("read the repository", err)
	case found.ID == 0 || found.FullName == "":
		return last, &call.Failure{Reason: "GitHub's answer names no repository"}
	}
	return Identified{Identity{found.ID, strings.ToLower(found.FullName)}, response.Header.Get("ETag")}, nil
}

// Resolver says which repository a name in the config stands for.
type Resolver func(ctx context.Context, repository string) (Identity, error)

// ResolveWith makes the client send each request about a repository to the present name that resolve gives. If
// resolve fails, the request is not sent. Call it before the client is used.
func (c *Client) ResolveWith(resolve Resolver) {
	c.resolve = resolve
	c.api = newAPI(c.api.BaseURL, &resolving{resolve: resolve, repos: c.api.BaseURL.Path + "repos/", next: c.api.Client().Transport})
}

// presentName resolves a repository's name for a request that has it in its body, where the transport cannot replace it.
func (c *Client) presentName(ctx context.Context, repository string) (string, error) {
	if c.resolve == nil {
		return repository, nil
	}
	identity, err := c.resolve(ctx, strings.ToLower(repository))
	if err != nil {
		return "", unresolved(err)
	}
	return identity.Name, nil
}

type identityKey struct{}

// identified marks a request as already resolved. Identify's own requests are marked with a zero Identity.
func identified(ctx context.Context, identity Identity) context.Context {
	return context.WithValue(ctx, identityKey{}, identity)
}

func identityOf(ctx context.Context) (identity Identity, marked bool) {
	identity, marked = ctx.Value(identityKey{}).(Identity)
	return identity, marked
}

// resolving is the outermost transport of a client that has a Resolver.
type resolving struct {
	resolve Resolver
	repos   string // how the path of a repository's request starts
	next    http.RoundTripper
}

func (t *resolving) RoundTrip(r *http.Request) (*http.Response, error) {
	ctx, repository := r.Context(), repositoryOf(r, t.repos)
	if _, marked := identityOf(ctx); marked || repository == "" {
		return t.next.RoundTrip(r)
	}
	identity, err := t.resolve(ctx, strings.ToLower(repository))
	if err != nil {
		return nil, unresolved(err)
	}
	r = r.Clone(identified(onBehalfOf(ctx, repository), identity))
	if old := t.repos + repository; identity.Name != strings.ToLower(repository) && strings.HasPrefix(r.URL.Path, old) {
		r.URL.Path = strings.Replace(r.URL.Path, old, t.repos+identity.Name, 1)
		r.URL.RawPath = strings.Replace(r.URL.RawPath, old, t.repos+identity.Name, 1)
	}
	return t.next.RoundTrip(r)
}

// unresolved wraps the error of a Resolver, to say that the request was never sent. It keeps only the text of
// the cause, so that a 404 or a 304 in it is not mistaken for the answer to the request.
func unresolved(err error) error {
	f := *call.AsFailure(err)
	if f.Cause != call.Denied {
		f.Cause = call.NotDone
	}
	if f.Err != nil {
		f.Err = errors.New(f.Err.Error())
	}
	return &f
}
