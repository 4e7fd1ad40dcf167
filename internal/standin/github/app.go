package github

import (
	"cmp"
	"crypto/rsa"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/golang-jwt/jwt/v5"
)

// App is a GitHub App that is installed on the repository.
type App struct {
	ID           int64
	Slug         string
	Key          *rsa.PublicKey
	Installation int64
	TokenLife    time.Duration // an hour if zero
	// Permissions and Events are what the installation has accepted; nil for all that ci-bot can use.
	Permissions map[string]string
	Events      []string
}

// RevokeTokens ends every token that the installation was given.
func (s *Server) RevokeTokens() {
	s.mu.Lock()
	defer s.unlock()
	clear(s.tokens)
}

// Reinstall replaces the App's installation, or with 0 removes it.
func (s *Server) Reinstall(installation int64) {
	s.mu.Lock()
	defer s.unlock()
	clear(s.tokens)
	s.opts.App.Installation = installation
}

// appEndpoints take the App's JWT and nothing else, and are outside the installation's limits.
var appEndpoints = map[string]func(*Server, *http.Request) answer{
	"GET /app":                                   (*Server).getApp,
	"GET /repos/{owner}/{repo}/installation":     (*Server).getInstallation,
	"POST /app/installations/{id}/access_tokens": (*Server).postToken,
}

func (s *Server) signedByApp(r *http.Request) bool {
	signed, isBearer := strings.CutPrefix(r.Header.Get("Authorization"), "Bearer ")
	if !isBearer || s.opts.App.Key == nil {
		return false
	}
	var claims jwt.RegisteredClaims
	_, err := jwt.ParseWithClaims(signed, &claims, func(*jwt.Token) (any, error) { return s.opts.App.Key, nil },
		jwt.WithValidMethods([]string{"RS256"}), jwt.WithIssuer(strconv.FormatInt(s.opts.App.ID, 10)),
		jwt.WithIssuedAt(), jwt.WithExpirationRequired(), jwt.WithTimeFunc(s.opts.Now))
	return err == nil && claims.IssuedAt != nil && claims.ExpiresAt.Sub(s.opts.Now()) <= 10*time.Minute
}

// grants is what the App may do, and hears of. Only the permission to write Checks is enforced.
type grants struct {
	Permissions map[string]string `json:"permissions"`
	Events      []string          `json:"events"`
}

var granted = grants{
	Permissions: map[string]string{
		"checks": "write", "contents": "write", "issues": "write", "members": "read",
		"merge_queues": "read", "metadata": "read", "pull_requests": "write", "statuses": "write", "workflows": "write",
	},
	Events: []string{"check_run", "check_suite", "issue_comment", "merge_group", "pull_request", "pull_request_review", "pull_request_review_comment", "push", "status"},
}

// grants is what the installation has, which can be less than the App asks for.
func (a App) grants() grants {
	g := granted
	if a.Permissions != nil {
		g.Permissions = a.Permissions
	}
	if a.Events != nil {
		g.Events = a.Events
	}
	return g
}

type appJSON struct {
	identity
	stamps
	grants
	Slug        string    `json:"slug"`
	Name        string    `json:"name"`
	Description null      `json:"description"`
	Owner       *userJSON `json:"owner"`
	ExternalURL string    `json:"external_url"`
	HTMLURL     string    `json:"html_url"`
}

func (s *Server) appJSON() *appJSON {
	app := s.opts.App
	page := webRoot + "/apps/" + app.Slug
	return &appJSON{identify(app.ID), stampsAt(s.started), granted, app.Slug, app.Slug, nil, s.account(s.owner), page, page}
}

func (s *Server) getApp(*http.Request) answer { return ok(s.appJSON()) }

func (s *Server) getInstallation(r *http.Request) answer {
	app, owner := s.opts.App, s.account(s.owner)
	if app.Installation == 0 || !strings.EqualFold(r.PathValue("owner")+"/"+r.PathValue("repo"), s.opts.Repository) {
		return notFound()
	}
	return ok(struct {
		stamps
		grants
		ID              int64     `json:"id"`
		AppID           int64     `json:"app_id"`
		AppSlug         string    `json:"app_slug"`
		Account         *userJSON `json:"account"`
		TargetID        int64     `json:"target_id"`
		TargetType      string    `json:"target_type"`
		Selection       string    `json:"repository_selection"`
		TokensURL       string    `json:"access_tokens_url"`
		RepositoriesURL string    `json:"repositories_url"`
		HTMLURL         string    `json:"html_url"`
		SingleFileName  null      `json:"single_file_name"`
		SuspendedBy     null      `json:"suspended_by"`
		SuspendedAt     null      `json:"suspended_at"`
	}{
		stamps: stampsAt(s.started), grants: app.grants(), ID: app.Installation, AppID: app.ID, AppSlug: app.Slug,
		Account: owner, TargetID: owner.ID, TargetType: owner.Type, Selection: "selected",
		TokensURL:       fmt.Sprintf("%s/app/installations/%d/access_tokens", apiRoot, app.Installation),
		RepositoriesURL: apiRoot + "/installation/repositories",
		HTMLURL:         fmt.Sprintf("%s/settings/installations/%d", webRoot, app.Installation),
	})
}

func (s *Server) postToken(r *http.Request) answer {
	if id := s.opts.App.Installation; id == 0 || r.PathValue("id") != strconv.FormatInt(id, 10) {
		return notFound()
	}
	token, ends := "ghs_"+s.freshHex(), s.now().Add(cmp.Or(s.opts.App.TokenLife, time.Hour))
	s.tokens[token] = ends
	s.usage.Tokens++
	return created(struct {
		Token     string    `json:"token"`
		ExpiresAt time.Time `json:"expires_at"`
	}{token, ends})
}
