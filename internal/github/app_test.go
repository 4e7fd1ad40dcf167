package github

import (
	"crypto/rand"
	"crypto/rsa"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"ci-bot/internal/authz"
	"ci-bot/internal/call"
	"ci-bot/internal/ci"
	standin "ci-bot/internal/standin/github"
	"ci-bot/internal/standin/openapi"
	"ci-bot/internal/testenv"
)

var appKey = sync.OnceValues(func() (*rsa.PrivateKey, error) { return rsa.GenerateKey(rand.Reader, 2048) })

// installed is an App's client, on a repository with one pull request.
type installed struct {
	*Client
	github   *standin.Server
	pr       ci.Subject
	noTokens atomic.Bool // GitHub fails to give any
}

func install(t *testing.T, id int64, tokenLife time.Duration) *installed {
	key := testenv.Must(appKey())(t)
	i := &installed{github: standin.New(standin.Options{Repository: "a/b",
		App: standin.App{ID: 7, Slug: "robot", Key: &key.PublicKey, Installation: 1, TokenLife: tokenLife}})}
	i.pr = ci.PR("a/b", i.github.OpenPR(standin.NewPR{Author: "x"}))
	checked := openapi.Check(t, i.github)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch rest, renamed := strings.CutPrefix(r.URL.Path, "/repositories/9/"); {
		case i.noTokens.Load() && strings.HasSuffix(r.URL.Path, "/access_tokens"):
			w.WriteHeader(http.StatusBadGateway)
		case strings.HasPrefix(r.URL.Path, "/repos/a/old/"):
			http.Redirect(w, r, strings.Replace(r.URL.Path, "/repos/a/old/", "/repositories/9/", 1), http.StatusMovedPermanently)
		case renamed:
			r.URL.Path = "/repos/a/b/" + rest
			fallthrough
		default:
			checked.ServeHTTP(w, r)
		}
	}))
	t.Cleanup(server.Close)
	i.Client = testenv.Must(New(Options{URL: server.URL, App: &App{id, key}}))(t)
	return i
}

func (i *installed) wantTokens(t *testing.T, want int) {
	t.Helper()
	if got := i.github.Usage().Tokens; got != want {
		t.Errorf("%d tokens were made, not %d", got, want)
	}
}

func TestOneTokenServesAllOfAnInstallationsCalls(t *testing.T) {
	i := install(t, 7, time.Hour)
	if login := testenv.Must(i.Login(t.Context()))(t); login != "robot[bot]" {
		t.Error(login)
	}
	i.github.SetMembership("a/team", "x", "active")
	var calls sync.WaitGroup
	for range 8 {
		calls.Go(func() {
			if answer, err := i.Ask(t.Context(), "A/b", authz.Question{Login: "x", Team: "a/team"}); !answer.Member {
				t.Error(answer, err)
			}
		})
	}
	calls.Wait()
	testenv.Must(i.Facts(t.Context(), ci.PR("a/old", i.pr.Number)))(t)
	i.wantTokens(t, 1)
}

func TestATokenIsRenewedBeforeItEnds(t *testing.T) {
	i := install(t, 7, renewEarly-time.Minute)
	testenv.Must(i.Facts(t.Context(), i.pr))(t)
	testenv.Must(i.Facts(t.Context(), i.pr))(t)
	i.wantTokens(t, 2)

	// While GitHub gives no new one, the old one is used up.
	i.noTokens.Store(true)
	testenv.Must(i.Facts(t.Context(), i.pr))(t)
}

func TestAWriteOutlivesItsTokenAndItsInstallation(t *testing.T) {
	i := install(t, 7, time.Hour)
	for n, mishap := range []func(){func() {}, i.github.RevokeTokens, func() { i.github.Reinstall(2) }} {
		mishap()
		testenv.Must(i.Comment(t.Context(), i.pr, "hello"))(t)
		i.wantTokens(t, n+1)
		if comments := i.github.Comments(i.pr.Number); len(comments) != n+1 || comments[n].Author != "robot[bot]" {
			t.Errorf("%+v", comments)
		}
	}
}

func TestHavingNoTokenIsNoAnswer(t *testing.T) {
	removed, down := install(t, 7, time.Hour), install(t, 7, time.Hour)
	removed.github.Reinstall(0)
	down.noTokens.Store(true)
	for why, i := range map[string]*installed{"not installed on a/b": removed, "no token for a/b": down, "id or key": install(t, 8, time.Hour)} {
		_, rights := i.Ask(t.Context(), "a/b", authz.Question{Login: "x"})
		_, branch := i.Facts(t.Context(), ci.Subject{Repository: "a/b", Branch: "master"})
		for _, err := range []error{rights, branch, i.Merge(t.Context(), i.pr, "abc", "merge")} {
			if !call.Is(err, call.NotDone) || !strings.Contains(err.Error(), why) {
				t.Errorf("%s: %v", why, err)
			}
		}
	}
}
