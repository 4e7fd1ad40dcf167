package web

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"ci-bot/internal/ci"
	"ci-bot/internal/config"
	"ci-bot/internal/github"
	"ci-bot/internal/matrix"
	"ci-bot/internal/signin"
	standin "ci-bot/internal/standin/github"
	"ci-bot/internal/testenv"
)

// closedSite has sign-in, the private project a/b, and the public c/open and c/other. It asks GitHub on every request.
type closedSite struct {
	*site
	github     *standin.Server
	down       atomic.Bool
	rightsDown atomic.Bool // only the questions about a person's permission fail
	head       string      // of each project's pull request 1, and of its master
}

const confidential = "Confidential"

func newClosedSite(t *testing.T) *closedSite { return newClosedSiteKeeping(t, 0) }

// newClosedSiteKeeping returns one that keeps GitHub's answers for a while.
func newClosedSiteKeeping(t *testing.T, rightsLife time.Duration) *closedSite {
	s := &closedSite{site: newSite(t), github: standin.New(standin.Options{Repository: "a/b", Token: "token", Private: true})}
	s.github.SetOAuthClient(standin.OAuthClient{ID: "id", Secret: "secret", Callback: "http://ci.invalid" + signin.CallbackPath,
		People: []string{"stranger", "reader", "committer", "newcomer"}, Unverified: []string{"newcomer"}})
	s.github.SetPermission("reader", "read")
	s.github.SetPermission("committer", "write")
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if s.down.Load() || s.rightsDown.Load() && strings.HasSuffix(r.URL.Path, "/permission") {
			http.Error(w, "down", http.StatusBadGateway)
		} else {
			s.github.ServeHTTP(w, r)
		}
	}))
	t.Cleanup(server.Close)
	client := testenv.Must(github.New(github.Options{URL: server.URL, Token: "token"}))(t)

	shown := s.Config()
	shown.Faults = "jobs.yaml:1: " + confidential
	for _, name := range []string{"c/open", "c/other"} {
		s.github.AddRepository(name, false).SetPermission("stranger", "admin")
		text := "spec: {repository: " + name + ", jenkins: {path: x}, jobs: [{name: unit}]}"
		shown.Projects[name] = matrix.Expand(testenv.Must(config.Parse(config.File{Text: []byte(text)}))(t)[0])
	}
	for name := range shown.Projects {
		testenv.Must(s.Store.RegisterRepository(t.Context(), name, "", false, time.Now()))(t)
		testenv.Must(s.Store.Bind(t.Context(), name, testenv.Must(client.Visibility(t.Context(), name, github.Visibility{}))(t).RepositoryID, name))(t)
		pull := s.pull(1, 3)
		if pull.Subject, pull.Facts.Title, s.head = ci.PR(name, 1), confidential, pull.Facts.SHA; name != "a/b" {
			pull.Facts.Title, pull.Runs = "Open to all", nil
		}
		s.save(pull)
		s.save(ci.State{Subject: ci.Branch(name, "master", s.head), Facts: pull.Facts})
	}
	s.SignIn = testenv.Must(signin.New(signin.Options{ClientID: "id", ClientSecret: "secret", PublicURL: "http://ci.invalid", GitHubURL: server.URL,
		GitHub: client, Store: s.Store, RightsLife: rightsLife, Log: s.Log}))(t)
	s.handler = s.Handler()
	return s
}

func serve(handler http.Handler, method, address, form string, cookies []*http.Cookie) *httptest.ResponseRecorder {
	request, answer := httptest.NewRequest(method, address, strings.NewReader(form)), httptest.NewRecorder()
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	for _, c := range cookies {
		request.AddCookie(c)
	}
	handler.ServeHTTP(answer, request)
	return answer
}

func wantStatus(t *testing.T, what string, answer *httptest.ResponseRecorder, want int) {
	t.Helper()
	if answer.Code != want {
		t.Errorf("%s: %d, not %d", what, answer.Code, want)
	}
}

// as returns the cookies of somebody who has signed in.
func (s *closedSite) as(login string) []*http.Cookie { return s.signIn(login).Result().Cookies() }

// formToken returns the token that a session's pages put in their forms.
func (s *closedSite) formToken(cookies []*http.Cookie) string {
	return regexp.MustCompile(`name="token" value="(\w+)"`).FindStringSubmatch(serve(s.handler, http.MethodGet, "/", "", cookies).Body.String())[1]
}

// signIn goes through the web flow, and returns the callback's answer.
func (s *closedSite) signIn(login string) *httptest.ResponseRecorder {
	callback, cookies := s.beginSignIn(login)
	return serve(s.handler, http.MethodGet, callback.String(), "", cookies)
}

// beginSignIn goes through the web flow up to the callback, and returns its address and the browser's cookies.
func (s *closedSite) beginSignIn(login string) (callback *url.URL, cookies []*http.Cookie) {
	begun := serve(s.handler, http.MethodGet, "/auth/sign-in", "", nil)
	back := serve(s.github, http.MethodPost, begun.Header().Get("Location"), "person="+login, nil).Header().Get("Location")
	return testenv.Must(url.Parse(back))(s.t), begun.Result().Cookies()
}

// walk requests every route, with a repository in place of the path's wildcards, and returns the answers by pattern.
func (s *closedSite) walk(repository string, cookies []*http.Cookie) map[string]*httptest.ResponseRecorder {
	fill := strings.NewReplacer("{owner}/{name}", repository, "{number}", "1", "{commit}", s.head, "{branch...}", "master", "{$}", "")
	answers := map[string]*httptest.ResponseRecorder{}
	for _, pattern := range s.routes.patterns {
		method, path, _ := strings.Cut(fill.Replace(pattern), " ")
		if strings.Contains(path, "{") {
			s.t.Fatalf("this test needs a value for the wildcard in %s", pattern)
		}
		answers[pattern] = serve(s.handler, method, path+"?q=c", "", cookies)
	}
	return answers
}

// wantHidden holds that no route tells the private project from one that does not exist.
func (s *closedSite) wantHidden(who string, cookies []*http.Cookie) {
	s.t.Helper()
	absent := s.walk("a/z", cookies)
	for pattern, answer := range s.walk("a/b", cookies) {
		if strings.Contains(pattern, "{owner}") && (answer.Code != http.StatusNotFound || answer.Body.String() != strings.ReplaceAll(absent[pattern].Body.String(), "a%2Fz", "a%2Fb")) {
			s.t.Errorf("%s, %s: %d %s", who, pattern, answer.Code, answer.Body)
		}
	}
	for pattern, answer := range s.walk("c/open", cookies) {
		if leak := regexp.MustCompile(`a/b\b|unix-gpu\d|"total":3|` + confidential).FindString(answer.Body.String()); leak != "" {
			s.t.Errorf("%s, %s: shows %q", who, pattern, leak)
		}
		if cache := answer.Header().Get("Cache-Control"); cache != "private, no-store" {
			s.t.Errorf("%s, %s: Cache-Control is %q", who, pattern, cache)
		}
	}
}

func TestNoRouteShowsAPrivateProject(t *testing.T) {
	s := newClosedSite(t)
	committer := s.as("committer")
	for pattern, answer := range s.walk("a/b", committer) { // this also fills the caches
		if strings.HasPrefix(pattern, "GET ") && strings.Contains(pattern, "{owner}") && answer.Code >= http.StatusBadRequest {
			t.Errorf("a committer, %s: %d %s", pattern, answer.Code, answer.Body)
		}
	}
	s.wantHidden("nobody", nil)
	s.wantHidden("another project's admin", s.as("stranger"))
	s.wantHidden("a made-up cookie", []*http.Cookie{{Name: "ci-bot-session", Value: "made-up"}})
	s.down.Store(true)
	s.wantHidden("while GitHub is down", committer)
	s.down.Store(false)
	s.github.SetPermission("committer", "none")
	s.wantHidden("a former committer", committer)
}

func TestOnlyCommittersSeeTheAdminsPageAndItsAPI(t *testing.T) {
	s := newClosedSite(t)
	open := []string{"", "/pulls", "/branches", "/breakages", "/pulls/{number}", "/pulls/{number}/commits", "/pulls/{number}/comments", "/heads/{commit}/{branch...}"}
	for refusal, answers := range map[int]map[string]*httptest.ResponseRecorder{
		http.StatusUnauthorized: s.walk("c/open", nil), http.StatusForbidden: s.walk("a/b", s.as("reader")),
	} {
		for pattern, answer := range answers {
			_, below, ofProject := strings.Cut(pattern, projectRoute)
			want := refusal
			if strings.HasPrefix(pattern, "GET ") && slices.Contains(open, below) {
				want = http.StatusOK
			}
			if ofProject && answer.Code != want {
				t.Errorf("%s: %d, not %d", pattern, answer.Code, want)
			}
		}
	}
}

func TestAProjectIsHiddenWhileItsNameStandsForAnotherRepository(t *testing.T) {
	s := newClosedSite(t)
	s.github = standin.New(standin.Options{Repository: "a/b", ID: 99, Token: "token"}) // a public one
	s.wantHidden("nobody", nil)
}

func TestASessionGetsNoRightsFromWhoeverTakesItsLogin(t *testing.T) {
	s := newClosedSite(t)
	s.Config().Projects["a/b"].Access.Admins.Teams = []string{"a/admins"}
	former := s.as("stranger")
	form := "seen=0&verb=pause&list=all&token=" + s.formToken(former)
	s.github.ReplaceAccount("stranger")
	s.github.SetPermission("stranger", "write")
	s.github.SetMembership("a/admins", "stranger", "active")
	s.wantHidden("the login's former owner", former)

	s.github.SetPrivate(false)
	for _, answer := range []*httptest.ResponseRecorder{
		serve(s.handler, http.MethodGet, "/api/v1/projects/a/b/config", "", former),
		serve(s.handler, http.MethodPost, "/projects/a/b/press", form, former),
	} {
		if answer.Code != http.StatusUnauthorized {
			t.Errorf("in a public repository: %d %.80s", answer.Code, answer.Body)
		}
	}
	if answer := serve(s.handler, http.MethodGet, "/api/v1/projects/a/b/config", "", s.as("stranger")); answer.Code != http.StatusOK {
		t.Errorf("the login's new owner: %d %s", answer.Code, answer.Body)
	}
}

func TestALoginThatGitHubDoesNotConfirmOnlyReads(t *testing.T) {
	s := newClosedSite(t)
	s.Config().Projects["c/open"].Access.Admins.Users = []string{"reader"}
	admin := s.as("reader")
	form := "seen=0&verb=pause&list=all&token=" + s.formToken(admin)
	s.rightsDown.Store(true)
	wantStatus(t, "a public page", serve(s.handler, http.MethodGet, "/projects/c/open", "", admin), http.StatusOK)
	wantStatus(t, "the admin's page", serve(s.handler, http.MethodGet, "/projects/c/open/admin", "", admin), http.StatusServiceUnavailable)
	wantStatus(t, "a press", serve(s.handler, http.MethodPost, "/projects/c/open/press", form, admin), http.StatusServiceUnavailable)
	s.rightsDown.Store(false)
	wantStatus(t, "the press once it is confirmed", serve(s.handler, http.MethodPost, "/projects/c/open/press", form, admin), http.StatusSeeOther)
}

func TestAKeptAnswerIsForOnePersonInOneProject(t *testing.T) {
	s := newClosedSiteKeeping(t, time.Hour)
	committer := s.as("committer")
	wantStatus(t, "their own project", serve(s.handler, http.MethodGet, "/projects/a/b/admin", "", committer), http.StatusOK)
	wantStatus(t, "another project", serve(s.handler, http.MethodGet, "/projects/c/open/admin", "", committer), http.StatusForbidden)
	wantStatus(t, "another person", serve(s.handler, http.MethodGet, "/projects/a/b/admin", "", s.as("reader")), http.StatusForbidden)
}

func TestAnAccountIsTheSameInEveryProject(t *testing.T) {
	s := newClosedSite(t)
	if answer := serve(s.handler, http.MethodGet, "/projects/c/open/admin", "", s.as("stranger")); answer.Code != http.StatusOK {
		t.Errorf("that project's admin: %d", answer.Code)
	}
}

func TestSomebodyWithoutAVerifiedAddressIsToldWhatToDo(t *testing.T) {
	if answer := newClosedSite(t).signIn("newcomer"); answer.Code != http.StatusForbidden || !strings.Contains(answer.Body.String(), "Verify it") {
		t.Errorf("%d %s", answer.Code, answer.Body)
	}
}

func TestAPressIsReadStrictly(t *testing.T) {
	s := newClosedSite(t)
	reader := s.as("reader")
	token := s.formToken(reader)
	for form, want := range map[string]string{
		"token=other&seen=0&verb=pause&list=all":                                 "403 from another site",
		"seen=0&verb=merge&list=all":                                             "400 not that of a button",
		"seen=0&verb=run&list=all":                                               "400 not that of a button",
		"seen=x&verb=pause&list=all":                                             "400 not that of a button",
		"seen=0&verb=pause&list=all&reason=%00":                                  "400 not that of a button",
		"seen=0&verb=pause&list=" + url.QueryEscape("all] @bot merge"):           "400 no job or variant",
		"seen=0&verb=pause&list=all&reason=" + strings.Repeat("é", maxReason+1):  "400 limit of 200 characters",
		"seen=0&verb=pause&list=all&reason=" + strings.Repeat("a", maxForm):      "400 limit of 16384 bytes",
		"seen=0&verb=pause&list=unix-gpu1&reason=except+[all]%0D%0A@bot+recover": "303 ",
	} {
		status, words, _ := strings.Cut(want, " ")
		if answer := serve(s.handler, http.MethodPost, "/projects/a/b/press", form+"&token="+token, reader); fmt.Sprint(answer.Code) != status || !strings.Contains(answer.Body.String(), words) {
			t.Errorf("%.60s: %d %s", form, answer.Code, answer.Body)
		}
	}
	presses := testenv.Must(s.Store.Presses(t.Context(), ci.Repository("a/b"), "reader"))(t)
	if given := presses.Latest.Commands; presses.Count != 1 || len(given) != 1 || given[0].Except != nil || given[0].Text != "except [all] @bot recover" {
		t.Errorf("%d presses, the last with %+v", presses.Count, given)
	}
}
