package github

import (
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"
	"time"
)

func TestTheWebFlowRefusesWith200(t *testing.T) {
	// The example of RFC 7636.
	const verifier, challenge = "dBjftJeZ4CVP-mB92K27uhbUJU1p1r_wW1gFWFOEjXk", "E9Melhoa2OwvFrEMTJguCHaoeK1t8URWbuGJSstw-cM"
	now := time.Now()
	s := New(Options{Repository: "a/b", Now: func() time.Time { return now }})
	s.SetOAuthClient(OAuthClient{ID: "id", Secret: "secret", Callback: "http://client.invalid/back", People: []string{"mara"}})
	send := func(method, path, form, token string) *httptest.ResponseRecorder {
		request, answer := httptest.NewRequest(method, path, strings.NewReader(form)), httptest.NewRecorder()
		request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
		request.Header.Set("Authorization", "Bearer "+token)
		s.ServeHTTP(answer, request)
		return answer
	}
	parse := func(query string) url.Values {
		values, err := url.ParseQuery(query)
		if err != nil {
			t.Fatal(err)
		}
		return values
	}
	authorize := func(query, form string) url.Values {
		_, back, _ := strings.Cut(send(http.MethodPost, "/login/oauth/authorize?client_id=id&state=s&code_challenge="+challenge+query, form, "").Header().Get("Location"), "?")
		return parse(back)
	}
	newCode := func() string { return authorize("&code_challenge_method=S256", "person=mara").Get("code") }
	redeem := func(form string) url.Values {
		answer := send(http.MethodPost, "/login/oauth/access_token", "client_id=id&"+form, "")
		if answer.Code != http.StatusOK {
			t.Errorf("%s: %d", form, answer.Code)
		}
		return parse(answer.Body.String())
	}
	const right = "client_secret=secret&code_verifier=" + verifier + "&code="

	used, old := newCode(), newCode()
	token := redeem(right + used).Get("access_token")
	if body := send(http.MethodGet, "/user", "", token).Body.String(); !strings.Contains(body, `"login":"mara"`) {
		t.Error(body)
	}
	refusals := [][2]string{
		{redeem(right + used).Get("error"), "bad_verification_code"},
		{redeem("client_secret=secret&code_verifier=other&code=" + newCode()).Get("error"), "bad_verification_code"},
		{redeem("client_secret=other&code=" + newCode()).Get("error"), "incorrect_client_credentials"},
		{redeem(right + newCode() + "&redirect_uri=http://client.invalid/back/more").Get("error"), "redirect_uri_mismatch"},
		{authorize("&code_challenge_method=plain", "person=mara").Get("error"), "invalid_request"},
		{authorize("&code_challenge_method=S256", "cancel=yes").Get("error"), "access_denied"},
	}
	now = now.Add(codeLife)
	for i, refusal := range append(refusals, [2]string{redeem(right + old).Get("error"), "bad_verification_code"}) {
		if refusal[0] != refusal[1] {
			t.Errorf("refusal %d is %q, not %q", i, refusal[0], refusal[1])
		}
	}
}
