package jenkins

import (
	"net/http"
	"strings"
	"testing"

	"ci-bot/internal/build"
	"ci-bot/internal/call"
	standin "ci-bot/internal/standin/jenkins"
	"ci-bot/internal/testenv"
)

func TestTheStoragesAnswerIsNotTakenForJenkinss(t *testing.T) {
	for status, want := range map[int]call.Cause{401: call.Unknown, 403: call.Unknown, 404: call.Refused, 429: call.Unknown, 503: call.Unknown} {
		storage := host(t, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(status) }))
		jenkins, c := withJob(t, standin.Job{})
		jenkins.Trigger("x", "someone", nil)
		jenkins.SetOutput("x", 1, standin.Output{Artifacts: map[string][]byte{"a.so": nil}, Storage: storage + "/?signature=secret&file="})
		_, err := c.Artifact(t.Context(), first, "a.so")
		if !call.Is(err, want) || !strings.Contains(err.Error(), "storage") || strings.Contains(err.Error(), "secret") {
			t.Errorf("%d: %v", status, err)
		}
	}
}

func TestAMissingFileIsNoLoginWhateverItsName(t *testing.T) {
	jenkins, c := withJob(t, standin.Job{})
	jenkins.Trigger("x", "someone", nil)
	if _, err := c.Artifact(t.Context(), first, "liblogin.so"); !call.Is(err, call.Missing) {
		t.Error(err)
	}
}

func TestAPageIsAnArtifactOnlyUnderItsOwnName(t *testing.T) {
	c := testenv.Must(New(host(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "text/html")
		switch r.URL.Path {
		case "/job/x/1/artifact/docs/stored page.html":
			http.Redirect(w, r, "/static-files/token/docs/stored%20page.html", http.StatusFound)
		case "/job/x/1/artifact/guarded.html":
			http.Redirect(w, r, "/sso?from=guarded.html", http.StatusFound)
		}
	})), "u", "t"))(t)
	for path, isLogin := range map[string]bool{"index.html": false, "INDEX.HTM": false, "docs/stored page.html": false,
		"guarded.html": true, "site.html.d/lib.so": true} {
		download, err := c.Artifact(t.Context(), first, path)
		if err == nil {
			testenv.OK(t, download.Close())
		}
		if call.Is(err, call.Denied) != isLogin {
			t.Errorf("%s: %v", path, err)
		}
	}
}

// The OpenID Connect plugin names its login by a relative address, which leads nowhere.
func TestAnExpiredOpenIDTokenIsADenial(t *testing.T) {
	c, ctx := answering(t, http.StatusFound, "", "Location", "securityRealm/commenceLogin"), t.Context()
	_, read := c.Build(ctx, "x", 1)
	_, _, start := c.Start(ctx, "x", true, nil)
	_, download := c.Log(ctx, first)
	for name, err := range map[string]error{"read": read, "start": start, "download": download, "stop": c.Stop(ctx, build.Snapshot{Job: "x", Number: 1}, build.Interrupt)} {
		if !call.Is(err, call.Denied) || !strings.Contains(err.Error(), "OpenID Connect") {
			t.Errorf("%s: %v", name, err)
		}
	}
}
