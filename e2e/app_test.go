package e2e

import (
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/pem"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"time"

	"ci-bot/internal/standin/github"
	"ci-bot/internal/standin/openapi"
	"ci-bot/internal/testenv"
)

var appKey = sync.OnceValues(func() (*rsa.PrivateKey, error) { return rsa.GenerateKey(rand.Reader, 2048) })

func appKeyText(t *testing.T) string {
	return string(pem.EncodeToMemory(&pem.Block{Type: "RSA PRIVATE KEY", Bytes: x509.MarshalPKCS1PrivateKey(testenv.Must(appKey())(t))}))
}

// hostTLS serves with a certificate that only the returned file vouches for.
func hostTLS(t *testing.T, handler http.Handler) (url, caFile string) {
	server := httptest.NewUnstartedServer(handler)
	server.Config.ErrorLog = log.New(io.Discard, "", 0) // some handshakes are meant to fail
	server.StartTLS()
	t.Cleanup(server.Close)
	return server.URL, writeFile(t, "ca.pem", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})))
}

// twoInstallations is an App on an Enterprise Server, with a private certificate
// authority and a repository in each of two organisations. The second world is
// only a view of the other repository.
func twoInstallations(t *testing.T) (w, other *world) {
	const second = "dmlc/xgboost"
	w, other = newWorld(t, oneJob+"---\n"+strings.Replace(header, repository, second, 1)+oneJob), &world{t: t}
	install := func(repository string, id int64) *github.Server {
		server := github.New(github.Options{Repository: repository, Secret: secret,
			App: github.App{ID: 7, Slug: "robot", Key: &testenv.Must(appKey())(t).PublicKey, Installation: id}})
		server.OnDelivery(w.deliver)
		return server
	}
	w.github, other.github = install(repository, 1), install(second, 2)
	router := http.NewServeMux()
	router.Handle("/", w.github)
	for _, prefix := range []string{"/repos/dmlc/", "/orgs/dmlc/", "/app/installations/2/"} {
		router.Handle(prefix, other.github)
	}
	w.toGitHub.next = openapi.Check(t, router)
	url, caFile := hostTLS(t, http.StripPrefix("/api/v3", w.toGitHub))
	w.githubURL, w.flags = url+"/api/v3", []string{"--github-app-id", "7", "--github-ca-file", caFile}
	return w, other
}

func (w *world) startAsApp(t *testing.T) *process {
	key := appKeyText(t)
	w.credentials = []string{"CI_BOT_GITHUB_TOKEN=", "CI_BOT_GITHUB_APP_KEY_FILE=" + writeFile(t, "key.pem", key)}
	p := w.start()
	t.Cleanup(func() {
		for _, never := range []string{"ghs_", "eyJhbGci", strings.Split(key, "\n")[1]} {
			equal(t, "the log holds "+never, strings.Contains(p.log.String(), never), false)
		}
	})
	return p
}

func TestAnAppInTwoInstallations(t *testing.T) {
	t.Parallel()
	w, other := twoInstallations(t)
	w.toGitHub.breaks("", "", always, answers(http.StatusBadGateway))
	w.startAsApp(t)
	w.toGitHub.mend()

	pulls := []pull{w.openPR(), other.openPR()}
	w.awaitBuilds(2)
	w.github.RevokeTokens()
	w.finish("", "SUCCESS")
	for _, pr := range pulls {
		pr.awaitStatus(gate, "success", "")
		await(t, "a summary", func() bool { return len(pr.github.Comments(pr.number)) > 0 })
		equal(t, "the summary's author", pr.github.Comments(pr.number)[0].Author, "robot[bot]")
	}
	equal(t, "tokens, of which one was revoked", w.github.Usage().Tokens, 2)
	equal(t, "the other installation's tokens", other.github.Usage().Tokens, 1)

	pulls[1].comment("author", "@robot run ci")
	equal(t, "the commit built on command", w.awaitBuilds(3)[2].Parameters["HEAD_SHA"], pulls[1].sha())
}

func TestOneInstallationsLimitsLeaveAnotherAlone(t *testing.T) {
	t.Parallel()
	w, other := twoInstallations(t)
	w.github.SetRemaining(400)
	p := w.startAsApp(t)
	first := w.openPR()
	first.awaitStatus(gate, "pending", "")
	other.openPR().awaitStatus("unit", "pending", "")
	equal(t, "a variant's status on a low quota", first.status("unit").State, "")

	w.github.Limit(github.Limit{Secondary: true, Until: time.Now().Add(time.Hour)})
	w.openPR()
	p.awaitLog(t, "rate limit")
	pr := other.openPR()
	w.awaitBuilds(3)
	w.finish("", "SUCCESS")
	pr.awaitStatus(gate, "success", "")
}

func TestPrivateCertificateAuthorities(t *testing.T) {
	t.Parallel()
	for _, trusted := range []string{"", "github", "github jenkins"} {
		t.Run("trusting "+trusted, func(t *testing.T) {
			t.Parallel()
			w, files := newWorld(t, oneJob), map[string]string{}
			w.githubURL, files["github"] = hostTLS(t, w.toGitHub)
			w.jenkinsURL, files["jenkins"] = hostTLS(t, w.toJenkins)
			w.jenkinsURL += "/jenkins"
			for service := range strings.FieldsSeq(trusted) {
				w.flags = append(w.flags, "--"+service+"-ca-file", files[service])
			}
			p := w.start()
			pr := w.openPR()
			switch trusted {
			case "":
				p.awaitLog(t, "GitHub.*unknown authority")
				equal(t, "requests to GitHub", w.toGitHub.count("", ""), 0)
			case "github":
				p.awaitLog(t, "Jenkins's certificate.*unknown authority")
				equal(t, "requests to Jenkins", w.toJenkins.count("", ""), 0)
			default:
				w.awaitBuilds(1)
				w.finish("", "SUCCESS")
				pr.awaitStatus(gate, "success", "")
			}
		})
	}
}

func TestCredentialsThatAreRefusedAtStart(t *testing.T) {
	t.Parallel()
	w, key := newWorld(t, oneJob), appKeyText(t)
	const id, noToken = "CI_BOT_GITHUB_APP_ID=7", "CI_BOT_GITHUB_TOKEN="
	for why, env := range map[string][]string{
		"not both":             {id, "CI_BOT_GITHUB_APP_KEY=" + key},
		"a GitHub App takes":   {noToken},
		"must be the App's id": {noToken, "CI_BOT_GITHUB_APP_KEY=" + key},
		"CI_BOT_GITHUB_APP_KEY_FILE) is required": {noToken, id},
		"not a usable RSA private key":            {noToken, id, "CI_BOT_GITHUB_APP_KEY=" + key[:500]},
		"names no file":                           {noToken, id, "CI_BOT_GITHUB_APP_KEY_FILE=" + key},
		"GITHUB_CA_FILE) holds no certificate":    {"CI_BOT_GITHUB_CA_FILE=" + writeFile(t, "ca.pem", key)},
		"JENKINS_CA_FILE) cannot be read":         {"CI_BOT_JENKINS_CA_FILE=missing.pem"},
	} {
		_, errs, code := invocation{env: append(w.environment(), env...)}.run(t, w.arguments()...)
		equal(t, "exit code", code, 1)
		contains(t, errs, why)
		equal(t, why+": shows the key", strings.Contains(errs, strings.Split(key, "\n")[1]), false)
	}
}
