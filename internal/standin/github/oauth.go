package github

import (
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"html/template"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"
)

// How long GitHub accepts a code, and a person's token from a GitHub App.
const (
	codeLife      = 10 * time.Minute
	userTokenLife = 8 * time.Hour
	// refreshTokenLife is only reported, since nothing here takes a refresh token.
	refreshTokenLife = 184 * 24 * time.Hour
)

// OAuthClient is an application that people sign in to by GitHub's web flow.
type OAuthClient struct {
	ID, Secret string
	Callback   string   // matched exactly, as for a GitHub App
	People     []string // who can sign in; the page offers each of them, in place of asking for a password
	Unverified []string // those of them who have not verified their primary email address, and so get no token
}

// oauth is the state of the web flow.
type oauth struct {
	client OAuthClient
	codes  map[string]authorisation
	tokens map[string]authorisation
}

// authorisation is what a code or a person's token stands for.
type authorisation struct {
	login     string
	challenge string // PKCE's, if the client sent one
	ends      time.Time
}

// SetOAuthClient registers the application. The web flow is at /login/oauth on the Server's root. GitHub has it on the
// web host and not below the API's root, so a test of Enterprise Server routes both /login and /api/v3 here.
func (s *Server) SetOAuthClient(client OAuthClient) {
	s.mu.Lock()
	defer s.unlock()
	s.oauth = oauth{client, map[string]authorisation{}, map[string]authorisation{}}
}

// SetPrivate changes the repository's visibility.
func (s *Server) SetPrivate(private bool) {
	s.mu.Lock()
	defer s.unlock()
	s.opts.Private = private
	delete(s.repos, fold(s.owner))
}

var consentPage = template.Must(template.New("").Parse(`<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="color-scheme" content="light dark">
<link rel="icon" href="data:,">
<title>Sign in · a stand-in for GitHub</title>
<h1>Who are you?</h1>
<p>This page stands in for GitHub's, and asks for no password.</p>
<form method="post">
  {{range .}}<p><button name="person" value="{{.}}">Sign in as {{.}}</button></p>{{end}}
  <p><button name="cancel" value="yes">Cancel</button></p>
</form>
</html>`))

// authorize asks the person on a GET, and sends them back to the client on a POST.
func (s *Server) authorize(w http.ResponseWriter, r *http.Request) {
	query, person := r.URL.Query(), r.PostFormValue("person")
	s.mu.Lock()
	defer s.unlock()
	client, challenge, back := s.oauth.client, query.Get("code_challenge"), url.Values{}
	switch {
	case client.ID == "" || query.Get("client_id") != client.ID:
		http.NotFound(w, r)
		return
	case query.Has("redirect_uri") && query.Get("redirect_uri") != client.Callback:
		back = oauthError("redirect_uri_mismatch")
	case challenge != "" && (query.Get("code_challenge_method") != "S256" || len(challenge) != 43):
		back = oauthError("invalid_request")
	case r.Method != http.MethodPost:
		w.Header().Set("Content-Type", "text/html; charset=utf-8")
		_ = consentPage.Execute(w, client.People) // this fails only if the browser has gone
		return
	case !slices.Contains(client.People, person):
		back = oauthError("access_denied")
	default:
		code := s.freshHex()[:20]
		s.oauth.codes[code] = authorisation{person, challenge, s.now().Add(codeLife)}
		back.Set("code", code)
	}
	if query.Has("state") {
		back.Set("state", query.Get("state"))
	}
	http.Redirect(w, r, client.Callback+"?"+back.Encode(), http.StatusFound)
}

// accessToken answers with 200 even if it refuses, and with a form unless JSON is asked for.
func (s *Server) accessToken(w http.ResponseWriter, r *http.Request) {
	fields := s.redeem(r)
	body, kind := []byte(fields.Encode()), "application/x-www-form-urlencoded"
	if strings.Contains(r.Header.Get("Accept"), "application/json") {
		body, kind = encode(struct {
			Token       string      `json:"access_token,omitempty"`
			Type        string      `json:"token_type,omitempty"`
			Life        json.Number `json:"expires_in,omitempty"`
			Refresh     string      `json:"refresh_token,omitempty"`
			RefreshLife json.Number `json:"refresh_token_expires_in,omitempty"`
			Error       string      `json:"error,omitempty"`
			Description string      `json:"error_description,omitempty"`
		}{fields.Get("access_token"), fields.Get("token_type"), json.Number(fields.Get("expires_in")), fields.Get("refresh_token"),
			json.Number(fields.Get("refresh_token_expires_in")), fields.Get("error"), fields.Get("error_description")}), "application/json"
	}
	w.Header().Set("Content-Type", kind+"; charset=utf-8")
	_, _ = w.Write(body) // a client that hung up has still used its code
}

// redeem exchanges a code for a token. GitHub's documentation names no error for a wrong PKCE verifier, so that gets
// the one for a wrong code.
func (s *Server) redeem(r *http.Request) url.Values {
	code, verifier := r.FormValue("code"), sha256.Sum256([]byte(r.FormValue("code_verifier")))
	s.mu.Lock()
	defer s.unlock()
	client := s.oauth.client
	if client.ID == "" || r.FormValue("client_id") != client.ID || r.FormValue("client_secret") != client.Secret {
		return oauthError("incorrect_client_credentials")
	}
	if address := r.FormValue("redirect_uri"); address != "" && address != client.Callback {
		return oauthError("redirect_uri_mismatch")
	}
	granted := s.oauth.codes[code]
	delete(s.oauth.codes, code)
	if !s.now().Before(granted.ends) || granted.challenge != "" && granted.challenge != base64.RawURLEncoding.EncodeToString(verifier[:]) {
		return oauthError("bad_verification_code")
	}
	if slices.Contains(client.Unverified, granted.login) {
		return oauthError("unverified_user_email")
	}
	token := "ghu_" + s.freshHex()[:36]
	s.oauth.tokens[token] = authorisation{login: granted.login, ends: s.now().Add(userTokenLife)}
	return url.Values{"access_token": {token}, "token_type": {"bearer"}, "scope": {""}, "expires_in": {fmt.Sprint(int(userTokenLife.Seconds()))},
		"refresh_token": {"ghr_" + s.freshHex()[:36]}, "refresh_token_expires_in": {fmt.Sprint(int(refreshTokenLife.Seconds()))}}
}

func oauthError(code string) url.Values {
	return url.Values{"error": {code}, "error_description": {strings.ReplaceAll(code, "_", " ")}}
}

// personOf returns whose token a request has, if it has one from the web flow. Such a token reads GET /user alone.
func (s *Server) personOf(r *http.Request) string {
	_, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	if granted := s.oauth.tokens[token]; r.Pattern == "GET /user" && s.now().Before(granted.ends) {
		return granted.login
	}
	return ""
}
