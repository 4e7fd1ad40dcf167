package e2e

import (
	"encoding/json"
	"io"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"ci-bot/internal/testenv"
)

type plan struct {
	Variants []struct {
		Name, Jenkins string
		Parameters    map[string]string
	}
	Unknown []string
}

func planOf(t *testing.T, comment string) (p plan) {
	t.Helper()
	out, errs, code := invocation{stdin: comment}.run(t, "plan", "--output", "json", "-")
	equal(t, "exit code; "+errs, code, 0)
	testenv.OK(t, json.Unmarshal([]byte(out), &p))
	return p
}

func (p plan) jobs() (jobs []string) {
	for _, v := range p.Variants {
		job, _, _ := strings.Cut(v.Name, "/")
		jobs = append(jobs, job)
	}
	slices.Sort(jobs)
	return slices.Compact(jobs)
}

var mxnetJobs = []string{"centos-cpu", "centos-gpu", "clang", "edge", "miscellaneous", "sanity", "unix-cpu", "unix-gpu", "website", "windows-cpu", "windows-gpu"}

func TestPlan(t *testing.T) {
	t.Parallel()
	all := planOf(t, "@bot run ci")
	equal(t, "variants", len(all.Variants), 20)
	equal(t, "jobs", strings.Join(all.jobs(), " "), strings.Join(mxnetJobs, " "))

	one := planOf(t, "@bot run ci [unix_gpu/static, nope]")
	equal(t, "variants", len(one.Variants), 1)
	equal(t, "path", one.Variants[0].Jenkins, "mxnet-validation/unix-gpu")
	equal(t, "flags", one.Variants[0].Parameters["CMAKE_ARGS"], "-DCMAKE_BUILD_TYPE=RelWithDebInfo -DMXNET_BUILD_SHARED_LIBS=OFF -DUSE_CUDA=ON")
	equal(t, "unknown", strings.Join(one.Unknown, ","), "nope")

	out, _, _ := invocation{}.run(t, "plan", "--output", "json", "no command")
	equal(t, "no command", strings.Join(strings.Fields(out), ""), `{"variants":[],"unknown":[]}`)
	out, _, _ = invocation{}.run(t, "plan")
	contains(t, out, "edge/static -> mxnet-validation/edge", "20 of 20")
}

func TestCommentsAsPeopleTypedThem(t *testing.T) {
	t.Parallel()
	lines := strings.Split(strings.TrimSpace(string(testenv.Must(os.ReadFile(testenv.Shared(t, "comments.jsonl")))(t))), "\n")
	for _, line := range lines {
		var labelled struct {
			Body          string
			Jobs, Unknown []string
		}
		testenv.OK(t, json.Unmarshal([]byte(line), &labelled))
		if slices.Contains(labelled.Jobs, "all") {
			labelled.Jobs = mxnetJobs
		}
		got := planOf(t, labelled.Body)
		want := [][]string{slices.Sorted(slices.Values(labelled.Jobs)), labelled.Unknown}
		if diff := cmp.Diff(want, [][]string{got.jobs(), got.Unknown}, cmpopts.EquateEmpty()); diff != "" {
			t.Errorf("%q: %s", labelled.Body, diff)
		}
	}
}

func TestValidate(t *testing.T) {
	t.Parallel()
	out, _, code := invocation{}.run(t, "validate")
	equal(t, "exit code", code, 0)
	contains(t, out, "11 jobs, 20 variants")

	w := newWorld(t, "  jenkins: {path: x}\n  jobs:\n    - {name: a, timout: 1h}\n    - {name: b, needs: [c]}\n")
	for _, args := range [][]string{{"validate", w.config}, w.arguments()} {
		_, errs, code := invocation{env: w.environment()}.run(t, args...)
		equal(t, "exit code", code, 1)
		contains(t, "\n"+errs, "\n"+w.config+`:7:17: unknown key "timout"; try "timeout"`, "\n"+w.config+`:8:25: unknown job "c"`)
	}
}

func TestServeSettings(t *testing.T) {
	t.Parallel()
	w := newWorld(t, oneJob)
	refused := func(why string, env []string, flags ...string) {
		t.Helper()
		_, errs, code := invocation{env: append(w.environment(), env...)}.run(t, append(w.arguments(), flags...)...)
		equal(t, "exit code", code, 1)
		contains(t, errs, why)
		equal(t, "shows a password", strings.Contains(errs, "hunter2"), false)
	}
	refused("CI_BOT_WEBHOOK_SECRET", []string{"CI_BOT_WEBHOOK_SECRET="})
	refused("not both", []string{"CI_BOT_GITHUB_TOKEN_FILE=x"})
	refused("CI_BOT_RESYNC", []string{"CI_BOT_RESYNC=often"})
	refused("CI_BOT_DRY_RUN", []string{"CI_BOT_DRY_RUN=perhaps"})
	refused("the dashboard's root", nil, "--public-url", "ci.example.org")
	refused("the dashboard's root", nil, "--public-url", "https://a:hunter2@ci.example.org")
	refused("no user or password", nil, "--jenkins-url", "http://a:hunter2@127.0.0.1")
	refused("postgres:// URL", nil, "--database", "host=127.0.0.1 password=hunter2 sslrootcert=/no/where")
	refused("cannot be read", nil, "--database", "postgres://a:hunter2@127.0.0.1:port/x")

	p := launch(t, append(w.environment(), "CI_BOT_WEBHOOK_SECRET=", "CI_BOT_WEBHOOK_SECRET_FILE="+writeFile(t, "secret", "\ufeff"+secret+"\r\n"),
		"CI_BOT_CONFIG="+w.config, "CI_BOT_LISTEN=127.0.0.1:0", "CI_BOT_GITHUB_URL="+w.githubURL, "CI_BOT_JENKINS_URL="+w.jenkinsURL), "serve")
	p.awaitReady(t)
	w.bot.Store(p)
	w.openPR()
	w.awaitBuilds(1)
}

func TestDemoOnce(t *testing.T) {
	t.Parallel()
	out, errs, code := invocation{dir: t.TempDir()}.run(t, "demo", "--once")
	equal(t, "exit code; "+errs, code, 0)
	contains(t, out, "builds are simulated", "To start CI", "unix-gpu/static: Failed", "[success] ci-bot/gate", "may build", "ci-bot merges #2",
		"On the diff, at tests/python/gpu/test_operator_gpu.py:1873",
		"from this pull request, broke `unix-gpu/shared` on `master`", "ci-bot reruns the victim",
		"cuda.h", "DnsCsrCsrOp", "MXGetLastError", "18 MB to 31 MB", "`-DUSE_OPENCV=OFF` | `build/libmxnet.so` | 12 MB | 18 MB")
}

func TestDemoPage(t *testing.T) {
	t.Parallel()
	p := launch(t, nil, "demo")
	// It first stores its history, which under the race detector takes 15 s of a core that other tests share.
	awaitFor(t, 5*patience, "the demo to start", func() bool { return strings.Contains(p.log.String(), "Ctrl-C") })
	page := p.awaitLog(t, `Open (http://\S+/) `)
	shows := func(text string) {
		t.Helper()
		await(t, "the page to show "+text, func() bool { _, body := get(t, page); return strings.Contains(body, text) })
	}
	submit := func(action string, form url.Values) string {
		request := testenv.Must(http.NewRequest(http.MethodPost, page+action, strings.NewReader(form.Encode())))(t)
		request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
		_, body := fetch(t, request)
		return body
	}
	shows("ci-bot/gate")
	dashboard := p.awaitLog(t, `dashboard is at (\S+)\n`)
	shows(`href="` + dashboard + `"`)
	admin := &http.Client{Jar: testenv.Must(cookiejar.New(nil))(t)}
	consent, err := admin.Get(dashboard + "auth/sign-in?next=projects/apache/mxnet/admin")
	testenv.OK(t, err)
	defer consent.Body.Close()
	signedIn, err := admin.PostForm(consent.Request.URL.String(), url.Values{"person": {"ci-admin"}})
	testenv.OK(t, err)
	defer signedIn.Body.Close()
	await(t, "a history", func() bool {
		shown, err := admin.Get(signedIn.Request.URL.String())
		testenv.OK(t, err)
		defer shown.Body.Close()
		body := string(testenv.Must(io.ReadAll(shown.Body))(t))
		return strings.Contains(body, "test_lstm_dropout") && strings.Contains(body, "Merged around")
	})
	body := submit("comment", url.Values{"as": {"stranger"}, "body": {"@bot cancel <script>alert(1)</script>"}})
	equal(t, "a comment's markup reaches the page", strings.Contains(body, "<script>alert"), false)
	shows("may not use")
	shows("test_operator_gpu.py:1873</code>: AssertionError: Error 1.0412 exceeds tolerance")
	_, pushed, _ := strings.Cut(submit("push", nil), "wants to merge <code>")
	shows("CI for " + pushed[:7])
	equal(t, "exit code", p.end(syscall.SIGINT), 0)
	equal(t, "it warns", strings.Contains(p.log.String(), "level="), false)
}
