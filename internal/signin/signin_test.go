package signin

import (
	"context"
	"errors"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"ci-bot/internal/testenv"
)

func TestPeopleComeBackOnlyToTheDashboard(t *testing.T) {
	for _, next := range []string{"", "projects/a/b", "projects/a/b?q=..%2F&base=release/1.0", "?standing=ready"} {
		if got := ownPage(next); got != next {
			t.Errorf("%q became %q", next, got)
		}
	}
	for _, next := range []string{"https://other.invalid/", "//other.invalid", "/projects", `\other.invalid`, "javascript:x", "../other", "a/%2e%2E/../other",
		"a\r\nSet-Cookie: x", "auth/sign-in", strings.Repeat("a", maxNext+1)} {
		if got := ownPage(next); got != "" {
			t.Errorf("%.40q is followed", got)
		}
	}
}

func TestCookiesStayWithTheDashboard(t *testing.T) {
	for root, want := range map[string][2]string{
		"https://ci.invalid":     {"__Host-ci-bot-signing-in=", "; Path=/; Max-Age=600; HttpOnly; Secure; SameSite=Lax"},
		"https://ci.invalid/bot": {"__Secure-ci-bot-signing-in=", "; Path=/bot; Max-Age=600; HttpOnly; Secure; SameSite=Lax"},
		"http://ci.invalid":      {"ci-bot-signing-in=", "; Path=/; Max-Age=600; HttpOnly; SameSite=Lax"},
	} {
		answer := httptest.NewRecorder()
		testenv.Must(New(Options{PublicURL: root, GitHubURL: "https://github.invalid/api/v3"}))(t).Begin(answer, httptest.NewRequest(http.MethodGet, "/", nil))
		if cookie := answer.Header().Get("Set-Cookie"); !strings.HasPrefix(cookie, want[0]) || !strings.HasSuffix(cookie, want[1]) {
			t.Errorf("%s: %s", root, cookie)
		}
		if to := answer.Header().Get("Location"); !strings.HasPrefix(to, "https://github.invalid/login/oauth/authorize?") || !strings.Contains(to, "code_challenge_method=S256") {
			t.Errorf("%s: %s", root, to)
		}
	}
}

func TestTheClientsSecretFollowsNoRedirect(t *testing.T) {
	elsewhere := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("the redirect was followed") }))
	defer elsewhere.Close()
	github := httptest.NewServer(http.RedirectHandler(elsewhere.URL, http.StatusTemporaryRedirect))
	defer github.Close()
	s := testenv.Must(New(Options{ClientSecret: "secret", PublicURL: "https://ci.invalid", GitHubURL: github.URL, Log: slog.New(slog.DiscardHandler)}))(t)
	if _, err := s.identify(t.Context(), "code", "verifier"); !errors.Is(err, errGitHub) {
		t.Error(err)
	}
}

func TestAnOldAnswerIsNeverUsed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c, calls := newCache[string](time.Minute, slog.New(slog.DiscardHandler)), 0
		answers := func(context.Context, string) (string, error) { calls++; return "read", nil }
		fails := func(_ context.Context, last string) (string, error) { calls++; return last, errors.New("down") }
		hangs := func(ctx context.Context, last string) (string, error) { <-ctx.Done(); return fails(ctx, last) }
		for i, step := range []struct {
			after time.Duration
			ask   func(context.Context, string) (string, error)
			want  string
			calls int
		}{
			{0, answers, "read", 1}, {39 * time.Second, fails, "read", 1},
			{time.Second, fails, "read", 2}, {19 * time.Second, fails, "read", 3}, // it is due, and has yet to expire
			{time.Second, answers, "", 3}, {retryAfter, answers, "read", 4}, {55 * time.Second, hangs, "", 5},
		} {
			time.Sleep(step.after) // on the test's own clock
			if got, known := c.get(t.Context(), "key", step.ask); got != step.want || known != (got != "") || calls != step.calls {
				t.Errorf("step %d: %q, %v, after %d calls", i, got, known, calls)
			}
		}
	})
}
