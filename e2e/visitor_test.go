package e2e

import (
	"fmt"
	"net/http"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/chromedp"

	"ci-bot/internal/standin/github"
	"ci-bot/internal/testenv"
	"ci-bot/internal/testenv/chromium"
)

const clientSecret = "client-secret-value"

// visitor is Chromium on a dashboard that has sign-in. A proxy puts that under a path, and on PostgreSQL sends the
// requests to two replicas in turn. GitHub has the addresses of an Enterprise Server.
type visitor struct {
	*world
	*chromium.Tab
	root     string
	callback atomic.Pointer[url.URL] // the latest that the browser was sent to
}

// visit runs a test on both databases.
func visit(t *testing.T, spec string, test func(*testing.T, *visitor)) {
	t.Parallel()
	testenv.Databases(t, func(t *testing.T, database string) {
		browser := chromium.Start(t) // of its own, since tabs share cookies
		v := &visitor{world: newWorld(t, "  access: {admins: {users: [admin]}}\n"+spec)}
		v.database = database
		v.startReplicas()

		v.Tab = chromium.NewTab(browser, t, "http://127.0.0.1:")
		v.ExpectErrors.Store(true) // each refusal is one in the console
		test(t, v)
	})
}

func (v *visitor) startReplicas() {
	replicas := make([]atomic.Pointer[url.URL], 2)
	if !strings.HasPrefix(v.database, "postgres") {
		replicas = replicas[:1]
	}
	var turn atomic.Int64
	v.root = v.host(http.StripPrefix("/under", &httputil.ReverseProxy{Rewrite: func(r *httputil.ProxyRequest) {
		if r.In.URL.Path == "/auth/callback" {
			v.callback.Store(r.In.URL)
		}
		r.SetURL(replicas[int(turn.Add(1))%len(replicas)].Load())
	}})) + "/under"

	enterprise := http.NewServeMux()
	enterprise.Handle("/api/v3/", http.StripPrefix("/api/v3", v.toGitHub))
	enterprise.Handle("/login/", v.github)
	v.githubURL = v.host(enterprise) + "/api/v3"
	v.github.SetOAuthClient(github.OAuthClient{ID: "client", Secret: clientSecret, Callback: v.root + "/auth/callback", People: []string{"author", "committer", "admin", "stranger"}})

	v.flags = []string{"--github-client-id", "client", "--public-url", v.root, "--resync", "500ms", "--metrics-listen", "127.0.0.1:0"}
	for i := range replicas {
		p := launch(v.t, append(v.environment(), "CI_BOT_GITHUB_CLIENT_SECRET="+clientSecret), v.arguments()...)
		p.awaitReady(v.t)
		v.bot.Store(p)
		replicas[i].Store(testenv.Must(url.Parse(v.dashboard()))(v.t))
		v.t.Cleanup(func() {
			log := p.log.String()
			equal(v.t, "the log holds the client's secret or a person's token", strings.Contains(log, clientSecret) || strings.Contains(log, "ghu_"), false)
		})
	}
	v.awaitFirstRound()
}

// follow does what leads to another page, and returns that page's status.
func (v *visitor) follow(action chromedp.Action[chromedp.Void]) int {
	v.t.Helper()
	return int(testenv.Must(chromedp.RunResponse(v.Context, action))(v.t).Status)
}

func (v *visitor) goTo(path string) int {
	v.t.Helper()
	return v.follow(chromedp.Navigate(v.root + path))
}

func (v *visitor) click(selector string) int { v.t.Helper(); return v.follow(chromedp.Click(selector)) }

// awaitText waits for the page to show a text by itself.
func (v *visitor) awaitText(selector, text string) {
	v.t.Helper()
	v.Await(fmt.Sprintf("document.readyState === 'complete' && document.querySelector(%q).innerText.includes(%q)", selector, text))
}

func (v *visitor) awaitStatusOf(path string, status int) {
	v.t.Helper()
	await(v.t, fmt.Sprint(path, " to answer ", status), func() bool { return v.goTo(path) == status })
}

// signIn signs in from the page that is open, and returns the status of the page that it leads back to.
func (v *visitor) signIn(login string) int {
	v.t.Helper()
	v.click("a#account")
	return v.click("button[value=" + login + "]")
}

func (v *visitor) signOut() { v.t.Helper(); v.click("#account button") }

// session returns the browser's cookie, as its header has it.
func (v *visitor) session() (header string) {
	v.t.Helper()
	for _, c := range testenv.Must(chromedp.Call(v.Context, network.GetCookies, network.GetCookiesParams{URLs: []string{v.root + "/"}}))(v.t).Cookies {
		header += c.Name + "=" + c.Value
	}
	return header
}

// statusWith requests a path with a cookie, outside the browser.
func (v *visitor) statusWith(cookie, path string) int {
	v.t.Helper()
	request := testenv.Must(http.NewRequest(http.MethodGet, v.root+path, nil))(v.t)
	request.Header.Set("Cookie", cookie)
	status, _ := fetch(v.t, request)
	return status
}
