package main

import (
	"crypto/rsa"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"ci-bot/internal/standin/github"
)

const (
	appID, appSlug = 7, "robot"
	botLogin       = appSlug + "[bot]"
	committer      = "committer"
	secret         = "webhook-secret"
	innerToken     = "inner-token"
	hourlyQuota    = 5000 // of an installation
)

// repository is a project with its stand-in.
type repository struct {
	*project
	github *github.Server
}

// fakeGitHub is a GitHub of many repositories, with an App installed on each owner. Each repository has a stand-in,
// which knows only the tokens that it issued itself. So fakeGitHub checks an installation's token, and forwards the
// request with a token that all stand-ins accept.
type fakeGitHub struct {
	repositories []*repository
	routes       *http.ServeMux
	clockBehind  atomic.Int64 // how far the clock is set back
	delay        atomic.Int64 // added to each request

	mu     sync.Mutex
	owners map[string]string // by Authorization header
	usage  usage
}

// usage counts the requests made with installations' tokens.
type usage struct {
	direct, comments int // requests other than the catch-up's, and how many of those are on comments
	charged          int // the catch-up's requests, except those that get a 304
	rounds           int // of the catch-up, over one repository each
	teams            int // listings of a team's members
	writes           int
}

func newFakeGitHub(projects []*project, key *rsa.PublicKey) *fakeGitHub {
	f := &fakeGitHub{routes: http.NewServeMux(), owners: map[string]string{}}
	for i, p := range projects {
		installation := int64(i%installations + 1)
		server := github.New(github.Options{Repository: p.Repository, Token: innerToken, Secret: secret,
			App: github.App{ID: appID, Slug: appSlug, Key: key, Installation: installation},
			Now: func() time.Time { return time.Now().Add(-time.Duration(f.clockBehind.Load())) }})
		server.LiftStatusLimit()
		server.SetPermission(committer, "write")
		for _, team := range slices.Concat(p.Access.Admins.Teams, p.Access.Committers.Teams) {
			server.SetMembership(team, "ci-admin", "active")
		}
		f.repositories = append(f.repositories, &repository{p, server})
		f.routes.Handle("/repos/"+p.Repository+"/installation", server)
		f.routes.Handle("/repos/"+p.Repository, f.checkToken(p.owner, server))
		f.routes.Handle("/repos/"+p.Repository+"/", f.checkToken(p.owner, server))
		if i < installations {
			f.routes.Handle("/orgs/"+p.owner+"/", f.checkToken(p.owner, server))
			f.routes.Handle(fmt.Sprintf("/app/installations/%d/", installation), f.recordTokens(p.owner, server))
		}
	}
	f.routes.Handle("/app", f.repositories[0].github)
	return f
}

func (f *fakeGitHub) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	time.Sleep(time.Duration(f.delay.Load()))
	f.routes.ServeHTTP(w, r)
}

func (f *fakeGitHub) recordTokens(owner string, server http.Handler) http.HandlerFunc {
	return relay(server, func(_ *http.Request, answer *httptest.ResponseRecorder) {
		var issued struct{ Token string }
		if json.Unmarshal(answer.Body.Bytes(), &issued) == nil && issued.Token != "" {
			f.mu.Lock()
			defer f.mu.Unlock()
			f.owners["Bearer "+issued.Token] = owner
		}
	})
}

func (f *fakeGitHub) checkToken(owner string, server http.Handler) http.HandlerFunc {
	counted := relay(server, f.count)
	return func(w http.ResponseWriter, r *http.Request) {
		f.mu.Lock()
		if f.owners[r.Header.Get("Authorization")] == owner {
			r.Header.Set("Authorization", "Bearer "+innerToken)
		} else {
			r.Header.Del("Authorization")
		}
		f.mu.Unlock()
		counted(w, r)
	}
}

var catchUp = regexp.MustCompile(`/(pulls|pulls/comments|issues/comments|reviews|branches|repos/[^/]+/[^/]+)$`)

func (f *fakeGitHub) count(r *http.Request, answer *httptest.ResponseRecorder) {
	f.mu.Lock()
	defer f.mu.Unlock()
	switch listing := catchUp.MatchString(r.URL.Path); {
	case listing && answer.Code == http.StatusNotModified:
	case listing:
		f.usage.charged++
	case strings.Contains(r.URL.Path, "/comments"):
		f.usage.comments++
		fallthrough
	default:
		f.usage.direct++
	}
	if r.Method != http.MethodGet {
		f.usage.writes++
	}
	if strings.HasSuffix(r.URL.Path, "/members") {
		f.usage.teams++
	}
	if strings.HasSuffix(r.URL.Path, "/branches") { // a round's last request
		f.usage.rounds++
	}
}

func (f *fakeGitHub) used() usage {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.usage
}

// withinQuota fails if GitHub would have refused requests: each stand-in has a
// quota of its own, where an installation's repositories share one.
func (f *fakeGitHub) withinQuota() error {
	charged := map[string]int{}
	for _, r := range f.repositories {
		if charged[r.owner] += r.github.Usage().Charged; charged[r.owner] > hourlyQuota {
			return fmt.Errorf("the installation on %s has spent its %d requests", r.owner, hourlyQuota)
		}
	}
	return nil
}

// relay passes each answer to see before it sends it to the client.
func relay(next http.Handler, see func(*http.Request, *httptest.ResponseRecorder)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		answer := httptest.NewRecorder()
		next.ServeHTTP(answer, r)
		see(r, answer)
		maps.Copy(w.Header(), answer.Header())
		w.WriteHeader(answer.Code)
		_, _ = answer.Body.WriteTo(w) // a client that hung up has still had its effect
	}
}
