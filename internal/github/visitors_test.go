package github

import (
	"testing"
	"time"

	"ci-bot/internal/authz"
	"ci-bot/internal/testenv"
)

func TestWherePeopleSignIn(t *testing.T) {
	for api, want := range map[string]string{
		PublicAPI:                             "https://github.com",
		"https://api.example.ghe.com/":        "https://example.ghe.com",
		"https://github.example.org/api/v3/":  "https://github.example.org",
		"https://api.example.org:8443/api/v3": "https://api.example.org:8443",
	} {
		if got := WebRoot(api); got != want {
			t.Errorf("%s: %s, not %s", api, got, want)
		}
	}
}

func TestAskingAgainCostsNoQuotaUntilTheAnswerChanges(t *testing.T) {
	i := install(t, 7, time.Hour)
	var visibility Visibility
	var rights Rights
	ask := func() {
		visibility = testenv.Must(i.Visibility(t.Context(), "a/b", visibility))(t)
		rights = testenv.Must(i.AskAgain(t.Context(), "a/b", authz.Question{Login: "mara"}, rights))(t)
	}
	ask()
	charged := i.github.Usage().Charged
	if ask(); !visibility.Public || rights.Permission != "read" || i.github.Usage().Charged != charged {
		t.Errorf("%+v and %+v, for %d more requests", visibility, rights, i.github.Usage().Charged-charged)
	}
	i.github.SetPrivate(true)
	if ask(); visibility.Public || rights.Permission != "none" {
		t.Errorf("once it is private: %+v and %+v", visibility, rights)
	}
}
