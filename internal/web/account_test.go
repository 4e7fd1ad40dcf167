package web

import (
	"net/http"
	"slices"
	"strings"
	"testing"

	"ci-bot/internal/signin"
)

func TestASignInEndsOnlyInTheBrowserThatBeganIt(t *testing.T) {
	s := newClosedSite(t)
	theirs, _ := s.beginSignIn("reader")
	own, cookies := s.beginSignIn("committer")
	withCode := signin.CallbackPath + "?code=" + theirs.Query().Get("code")
	for _, step := range []struct {
		what, address string
		cookies       []*http.Cookie
		words         string
	}{
		{"no state and no cookie", withCode, nil, "not begun in this browser"},
		{"another browser's state", theirs.String(), cookies, "not begun in this browser"},
		{"another browser's code", withCode + "&state=" + own.Query().Get("state"), cookies, "GitHub refused the code"},
	} {
		if answer := serve(s.handler, http.MethodGet, step.address, "", step.cookies); answer.Code != http.StatusBadRequest || !strings.Contains(answer.Body.String(), step.words) {
			t.Errorf("%s: %d, or without %q", step.what, answer.Code, step.words)
		}
	}
}

func TestASignInsCookieIsUsedOnce(t *testing.T) {
	set := newClosedSite(t).signIn("reader").Result().Cookies()
	if !slices.ContainsFunc(set, func(c *http.Cookie) bool { return c.Name == "ci-bot-signing-in" && c.MaxAge < 0 }) {
		t.Errorf("it is not deleted: %v", set)
	}
}

func TestSigningInAgainEndsTheSessionAndItsForms(t *testing.T) {
	s := newClosedSite(t)
	earlier := s.as("reader")
	form := "seen=0&verb=pause&list=all&token=" + s.formToken(earlier)
	callback, cookies := s.beginSignIn("reader")
	later := serve(s.handler, http.MethodGet, callback.String(), "", append(cookies, earlier...)).Result().Cookies()
	wantStatus(t, "the later session", serve(s.handler, http.MethodGet, "/projects/a/b", "", later), http.StatusOK)
	wantStatus(t, "the earlier session", serve(s.handler, http.MethodGet, "/projects/a/b", "", earlier), http.StatusNotFound)
	wantStatus(t, "its form", serve(s.handler, http.MethodPost, "/projects/a/b/press", form, later), http.StatusForbidden)
}
