// Package signin tells who a visitor of the dashboard is, and what they may see.
//
// People sign in by GitHub's web flow, with PKCE. Their token is used once, to ask who they are, and is not kept. Their
// rights are asked with ci-bot's own credentials, and no answer is used for longer than Options.RightsLife. What GitHub
// has not confirmed is denied. The database holds only a hash of each session's cookie, and a flow under way is kept in
// the browser, so any replica can serve any step.
package signin

import (
	"cmp"
	"errors"
	"log/slog"
	"net/http"
	"net/url"
	"time"

	"golang.org/x/oauth2"
	"golang.org/x/sync/semaphore"

	"ci-bot/internal/github"
	"ci-bot/internal/store"
)

// CallbackPath is where GitHub sends people back to, below the dashboard's root.
const CallbackPath = "/auth/callback"

// Options is all that a Service is given.
type Options struct {
	ClientID, ClientSecret string
	PublicURL              string            // the dashboard's root, with no slash at its end
	GitHubURL              string            // the root of GitHub's API
	Transport              http.RoundTripper // to GitHub
	GitHub                 *github.Client    // as ci-bot
	Store                  *store.Store
	RightsLife             time.Duration // how long an answer about rights or visibility is used
	Log                    *slog.Logger
}

// Service signs people in and out, and finds out their rights.
type Service struct {
	options Options
	root    *url.URL
	oauth   oauth2.Config
	origins *http.CrossOriginProtection
	// lookups bounds the connections to the database that visitors take, before the dashboard's own limit applies.
	lookups *semaphore.Weighted

	visibility *cache[github.Visibility]
	rights     *cache[github.Rights]
}

// New returns a Service, without asking GitHub anything.
func New(o Options) (*Service, error) {
	root, err := url.Parse(o.PublicURL)
	if err != nil || root.Host == "" {
		return nil, errors.New("signing in needs the dashboard's public URL")
	}
	web := github.WebRoot(o.GitHubURL)
	s := &Service{options: o, root: root, origins: http.NewCrossOriginProtection(), lookups: semaphore.NewWeighted(2),
		visibility: newCache[github.Visibility](o.RightsLife, o.Log), rights: newCache[github.Rights](o.RightsLife, o.Log),
		oauth: oauth2.Config{ClientID: o.ClientID, ClientSecret: o.ClientSecret, RedirectURL: o.PublicURL + CallbackPath,
			// The style is named, since a code works once and the library would otherwise try it twice.
			Endpoint: oauth2.Endpoint{AuthURL: web + "/login/oauth/authorize", TokenURL: web + "/login/oauth/access_token", AuthStyle: oauth2.AuthStyleInParams}}}
	// A proxy may change the Host header, to which the origin is otherwise compared.
	return s, s.origins.AddTrustedOrigin(root.Scheme + "://" + root.Host)
}

// PublicURL is the dashboard's root. Cookies belong to its host, so signing in has to begin there.
func (s *Service) PublicURL() string { return s.options.PublicURL }

// cookie returns a cookie that scripts cannot read, and other sites' forms do not send. A negative life deletes it.
// Over HTTPS its name has the prefix that keeps plain HTTP from setting it and, at a host's root, sibling hosts too.
func (s *Service) cookie(name, value string, life time.Duration) *http.Cookie {
	c := &http.Cookie{Name: name, Value: value, Path: cmp.Or(s.root.EscapedPath(), "/"), MaxAge: int(life.Seconds()),
		HttpOnly: true, SameSite: http.SameSiteLaxMode, Secure: s.root.Scheme == "https"}
	if c.Secure && c.Path == "/" {
		c.Name = "__Host-" + name
	} else if c.Secure {
		c.Name = "__Secure-" + name
	}
	return c
}

func (s *Service) readCookie(r *http.Request, name string) string {
	c, err := r.Cookie(s.cookie(name, "", 0).Name)
	if err != nil {
		return ""
	}
	return c.Value
}

func (s *Service) deleteCookie(w http.ResponseWriter, name string) {
	http.SetCookie(w, s.cookie(name, "", -time.Second))
}
