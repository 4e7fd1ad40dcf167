package e2e

import (
	"cmp"
	"context"
	"database/sql"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	_ "modernc.org/sqlite" // the driver "sqlite"

	"ci-bot/internal/standin/github"
	"ci-bot/internal/standin/jenkins"
	"ci-bot/internal/standin/openapi"
	"ci-bot/internal/testenv"
)

const (
	repository   = "apache/mxnet"
	bot          = "ci-robot"
	githubToken  = "github-token-value"
	jenkinsToken = "jenkins-token-value"
	secret       = "webhook-secret-value"
	gate         = "ci-bot/gate"

	header = "apiVersion: ci-bot/v1\nkind: Project\nspec:\n  repository: " + repository + "\n"
	// twoJobs has the variants unit and gpu/shared, gpu/static.
	twoJobs = `
  jenkins: {path: "ci/{job}"}
  axes:
    linkage:
      shared: {cmake: {SHARED: true}}
      static: {cmake: {SHARED: false}}
  jobs:
    - name: unit
    - name: gpu
      matrix: {linkage: [shared, static]}
`
	oneJob      = "  jenkins: {path: \"ci/{job}\"}\n  jobs: [{name: unit}]\n"
	multibranch = "  jenkins: {path: \"mb/{job}/{ref}\"}\n  jobs: [{name: unit}]\n"
	manual      = "  trigger: manual\n"
)

var standard = jenkins.Strings("CI_BOT_RUN", "CI_BOT_VARIANT", "HEAD_SHA", "CMAKE_ARGS")

// world is ci-bot between its two stand-ins.
type world struct {
	t       testing.TB
	github  *github.Server
	jenkins *jenkins.Server
	// What stands between ci-bot and each service.
	toGitHub, toJenkins   *wire
	config, database      string
	githubURL, jenkinsURL string
	flags                 []string
	credentials           []string // variables that take the place of the token

	bot      atomic.Pointer[process]
	deaf     atomic.Bool // webhooks are lost
	mu       sync.Mutex
	received []github.Delivery
	told     []string // the multibranch projects that get GitHub's webhook for a new pull request
}

// newWorld sets the stand-ins up, with the jobs ci/unit and ci/gpu. Jenkins has
// a context path, and takes itself to be at an address that nobody can reach.
func newWorld(t testing.TB, spec string) *world {
	w := &world{t: t, database: filepath.Join(t.TempDir(), "ci-bot.db"), config: writeFile(t, "jobs.yaml", header+spec)}
	w.github = github.New(github.Options{Repository: repository, Token: githubToken, Login: bot, Secret: secret})
	w.github.SetPermission("committer", "write")
	w.github.OnDelivery(w.deliver)
	w.jenkins = jenkins.New(jenkins.Options{User: "robot", Token: jenkinsToken, ContextPath: "/jenkins",
		RootURL: "http://jenkins.invalid/elsewhere/", Head: w.head, Refs: w.refs})
	w.jenkins.SetJob("ci/unit", jenkins.Job{Parameters: standard})
	w.jenkins.SetJob("ci/gpu", jenkins.Job{Parameters: standard, Freestyle: true})

	w.toGitHub, w.toJenkins = &wire{next: openapi.Check(t, w.github)}, &wire{next: w.jenkins}
	w.githubURL, w.jenkinsURL = w.host(w.toGitHub), w.host(w.toJenkins)+"/jenkins"
	return w
}

// running is a world whose ci-bot has started.
func running(t *testing.T, spec string) *world {
	t.Parallel()
	w := newWorld(t, spec)
	w.start()
	w.awaitFirstRound() // or it would race with the test for what happens next
	return w
}

func (w *world) host(handler http.Handler) string {
	server := httptest.NewServer(handler)
	w.t.Cleanup(server.Close)
	return server.URL
}

func (w *world) head(ref string) string {
	if number, err := strconv.Atoi(strings.TrimPrefix(ref, "PR-")); err == nil {
		return w.github.PR(number).SHA
	}
	return w.github.Branch(ref)
}

func (w *world) refs() (refs []string) {
	for _, pr := range w.github.PRs() {
		if !pr.Closed {
			refs = append(refs, "PR-"+strconv.Itoa(pr.Number))
		}
	}
	if w.github.Branch("release/1.0") != "" {
		refs = append(refs, "release/1.0")
	}
	return refs
}

func (w *world) environment() []string {
	return []string{"CI_BOT_WEBHOOK_SECRET=" + secret, "CI_BOT_GITHUB_TOKEN=" + githubToken, "CI_BOT_JENKINS_TOKEN=" + jenkinsToken, "CI_BOT_JENKINS_USER=robot",
		"CI_BOT_WEB_LISTEN=127.0.0.1:0", "CI_BOT_JENKINS_RESEND_AFTER=30s"}
}

func (w *world) arguments() []string {
	return append([]string{"serve", "--config", w.config, "--database", w.database, "--listen", "127.0.0.1:0",
		"--github-url", w.githubURL, "--jenkins-url", w.jenkinsURL}, w.flags...)
}

// start starts a ci-bot, to which webhooks go from then on.
func (w *world) start() *process {
	w.t.Helper()
	return w.startBinary(binary(w.t))
}

func (w *world) startBinary(path string) *process {
	w.t.Helper()
	p := launchBinary(w.t, path, append(w.environment(), w.credentials...), w.arguments()...)
	p.awaitReady(w.t)
	w.bot.Store(p)
	return p
}

// deliver sends a webhook once, as GitHub does: a failure is not tried again.
func (w *world) deliver(d github.Delivery) {
	w.mu.Lock()
	w.received = append(w.received, d)
	w.mu.Unlock()
	if p := w.bot.Load(); p != nil && !w.deaf.Load() {
		send(d, p)
	}
}

func send(d github.Delivery, to *process) (status int) {
	request, err := d.Request(context.Background(), to.url+"/webhook")
	if err != nil {
		return 0
	}
	response, err := (&http.Client{Timeout: patience}).Do(request)
	if err != nil {
		return 0
	}
	defer response.Body.Close()
	return response.StatusCode
}

// lastDelivery is the latest delivery that holds this text.
func (w *world) lastDelivery(text string) (last github.Delivery) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, d := range w.received {
		if strings.Contains(string(d.Body), text) {
			last = d
		}
	}
	return last
}

func (w *world) open(pr github.NewPR) pull {
	pr.Author = cmp.Or(pr.Author, "author")
	number := w.github.OpenPR(pr)
	for _, project := range w.told {
		w.jenkins.Discover(project, "PR-"+strconv.Itoa(number))
	}
	return pull{w, number}
}

// tellJenkins has these multibranch projects create each new pull request's job by
// themselves. Without that, ci-bot waits 15 s and then asks for a scan.
func (w *world) tellJenkins(projects ...string) { w.told = projects }

func (w *world) openPR() pull { return w.open(github.NewPR{Fork: true}) }

// awaitBuilds waits until Jenkins has started this many builds in all, and not more.
func (w *world) awaitBuilds(count int) []jenkins.Build {
	w.t.Helper()
	await(w.t, strconv.Itoa(count)+" builds", func() bool { return len(w.jenkins.Builds()) >= count })
	builds := w.jenkins.Builds()
	if len(builds) != count {
		w.t.Fatalf("there are %d builds, not %d: %+v", len(builds), count, builds)
	}
	return builds
}

func (w *world) awaitAborted(index int) {
	w.t.Helper()
	await(w.t, "a build to be aborted", func() bool { return w.jenkins.Builds()[index].Result == "ABORTED" })
}

// finish ends the running builds of a variant or, for "", all of them.
func (w *world) finish(variant, result string) {
	for _, b := range w.jenkins.Builds() {
		if variant == "" || b.Parameters["CI_BOT_VARIANT"] == variant {
			w.jenkins.Finish(b.Job, b.Number, result)
		}
	}
}

// openDatabase opens ci-bot's SQLite file beside it. A transaction takes the write lock as it begins. No connection
// stays open between statements, so a test may replace the file.
func (w *world) openDatabase() *sql.DB {
	db := testenv.Must(sql.Open("sqlite", w.database+"?_pragma=busy_timeout(60000)&_txlock=immediate"))(w.t)
	db.SetMaxIdleConns(0)
	w.t.Cleanup(func() { testenv.OK(w.t, db.Close()) })
	return db
}
