package e2e

import (
	"bytes"
	"crypto/hmac"
	"crypto/sha1"
	"crypto/sha256"
	"fmt"
	"hash"
	"io"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"ci-bot/internal/testenv"
)

func sign(algorithm func() hash.Hash, key, body string) string {
	mac := hmac.New(algorithm, []byte(key))
	mac.Write([]byte(body))
	return fmt.Sprintf("%x", mac.Sum(nil))
}

// post sends a signed JSON delivery; headers, in pairs, replace its own.
func (w *world) post(event, body string, headers ...string) int {
	request := testenv.Must(http.NewRequest(http.MethodPost, w.bot.Load().url+"/webhook", strings.NewReader(body)))(w.t)
	headers = append([]string{"Content-Type", "application/json", "X-GitHub-Event", event, "X-Hub-Signature-256", "sha256=" + sign(sha256.New, secret, body)}, headers...)
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	status, _ := fetch(w.t, request)
	return status
}

func fetch(t testing.TB, request *http.Request) (status int, body string) {
	t.Helper()
	response, err := http.DefaultClient.Do(request)
	testenv.OK(t, err)
	defer response.Body.Close()
	return response.StatusCode, string(testenv.Must(io.ReadAll(response.Body))(t))
}

func get(t testing.TB, url string) (status int, body string) {
	t.Helper()
	return fetch(t, testenv.Must(http.NewRequest(http.MethodGet, url, nil))(t))
}

func TestDeliveries(t *testing.T) {
	w := running(t, manual+oneJob)
	pr := w.openPR()
	w.deaf.Store(true)
	id := pr.comment("author", "@bot run ci")
	body := string(w.lastDelivery("@bot run ci\"").Body)
	w.deaf.Store(false)

	const event, signature, form = "issue_comment", "X-Hub-Signature-256", "application/x-www-form-urlencoded"
	equal(t, "no signature", w.post(event, body, signature, ""), 401)
	equal(t, "another secret", w.post(event, body, signature, "sha256="+sign(sha256.New, "guess", body)), 401)
	equal(t, "SHA-1", w.post(event, body, signature, "sha1="+sign(sha1.New, secret, body)), 401)
	equal(t, "SHA-1's header", w.post(event, body, signature, "", "X-Hub-Signature", "sha1="+sign(sha1.New, secret, body)), 401)
	equal(t, "cut short", w.post(event, body[:len(body)/2]), 400)
	equal(t, "no fields", w.post(event, "{}"), 400)
	equal(t, "no number", w.post(event, `{"repository": {"full_name": "Apache/MXNet"}}`), 400)
	equal(t, "no number, elsewhere", w.post(event, `{"repository": {"full_name": "apache/other"}}`), 202)
	equal(t, "no event", w.post("", body), 400)
	equal(t, "no payload", w.post(event, "a=b", "Content-Type", form), 400)
	equal(t, "another event", w.post("star", body), 202)
	equal(t, "another repository", w.post(event, strings.NewReplacer(repository, "apache/other", `"repository":{"id":`, `"repository":{"id":7`).Replace(body)), 202)

	huge := testenv.Must(http.NewRequest(http.MethodPost, w.bot.Load().url+"/webhook", bytes.NewReader(make([]byte, 25<<20+1))))(t)
	huge.Header.Set("Expect", "100-continue")
	status, _ := fetch(t, huge)
	equal(t, "over 25 MB", status, 413)

	pr.settle()
	w.awaitBuilds(0)
	equal(t, "a form", w.post(event, "payload="+url.QueryEscape(body), "Content-Type", form), 202)
	contains(t, pr.awaitReply(id), "triggered")
}

func TestPublicRoutesWhileBothServicesAreDown(t *testing.T) {
	t.Parallel()
	w := newWorld(t, manual+oneJob)
	w.toGitHub.breaks("", "", always, losesRequest)
	w.jenkins.SetDown(true)
	p := w.start()
	for path, want := range map[string]int{"/healthz": 200, "/readyz": 200, "/": 404, "/metrics": 404, "/webhook": 405} {
		status, _ := get(t, p.url+path)
		equal(t, path, status, want)
	}
	pr := w.openPR()
	id := pr.comment("author", "@"+bot+" run ci")
	w.toGitHub.mend()
	reply := pr.awaitReply(id)
	contains(t, reply, "Still waiting : [unit]", "503")
	equal(t, "claims a start", strings.Contains(reply, "triggered"), false)
	w.jenkins.SetDown(false)
	w.awaitBuilds(1)
}

func (w *world) awaitReadiness(want int) {
	w.t.Helper()
	await(w.t, fmt.Sprint("/readyz to answer ", want), func() bool {
		status, _ := get(w.t, w.bot.Load().url+"/readyz")
		return status == want
	})
}

func TestASQLiteFileThatTakesNoWritesIsNotReady(t *testing.T) {
	w := running(t, oneJob)
	lock := testenv.Must(w.openDatabase().Begin())(t)
	w.awaitReadiness(http.StatusServiceUnavailable)
	testenv.OK(t, lock.Rollback())
	w.awaitReadiness(http.StatusOK)
}

func TestGitHubsExamplePayloadsAreAccepted(t *testing.T) {
	folder := testenv.Shared(t, "webhooks")
	w := running(t, oneJob)
	paths := append(testenv.Must(filepath.Glob(folder+"/*.json"))(t), testenv.Must(filepath.Glob(folder+"/*/*.json"))(t)...)
	if len(paths) == 0 {
		t.Fatal("no payloads")
	}
	for _, path := range paths {
		event, _, _ := strings.Cut(filepath.Base(path), ".")
		equal(t, path, w.post(event, string(testenv.Must(os.ReadFile(path))(t))), 202)
	}
}
