package github

import (
	"fmt"
	"net/url"
	"reflect"
	"strconv"
	"strings"
	"time"
)

// These names are reserved, so a client that follows one reaches nobody.
const (
	apiRoot  = "https://api.github.invalid"
	webRoot  = "https://github.invalid"
	docsRoot = "https://docs.github.invalid/rest"
)

// association is given for everyone, as it can be for private members of an
// organisation: it says nothing of what a person may do.
const association = "CONTRIBUTOR"

// Fields that the schemas require and the stand-in never fills.
type (
	null *struct{}
	none [0]struct{}
)

type identity struct {
	ID     int64  `json:"id"`
	NodeID string `json:"node_id"`
}

func identify(id int64) identity { return identity{id, "N_" + strconv.FormatInt(id, 36)} }

type stamps struct {
	CreatedAt time.Time `json:"created_at"`
	UpdatedAt time.Time `json:"updated_at"`
}

func stampsAt(t time.Time) stamps { return stamps{t, t} }

func orNull(s string) *string {
	if s == "" {
		return nil
	}
	return &s
}

func (s *Server) api(format string, args ...any) string {
	return apiRoot + "/repos/" + s.opts.Repository + fmt.Sprintf(format, args...)
}

func (s *Server) web(format string, args ...any) string {
	return webRoot + "/" + s.opts.Repository + fmt.Sprintf(format, args...)
}

// urlsUnder fills each field x_url of T with base/x. The schemas require these
// by the dozen, and only their presence matters.
func urlsUnder[T any](base string) T {
	var urls T
	v := reflect.ValueOf(&urls).Elem()
	for i := range v.NumField() {
		v.Field(i).SetString(base + "/" + strings.TrimSuffix(v.Type().Field(i).Tag.Get("json"), "_url"))
	}
	return urls
}

type userURLs struct {
	Avatar         string `json:"avatar_url"`
	Events         string `json:"events_url"`
	Followers      string `json:"followers_url"`
	Following      string `json:"following_url"`
	Gists          string `json:"gists_url"`
	Organizations  string `json:"organizations_url"`
	ReceivedEvents string `json:"received_events_url"`
	Repos          string `json:"repos_url"`
	Starred        string `json:"starred_url"`
	Subscriptions  string `json:"subscriptions_url"`
}

type userJSON struct {
	identity
	userURLs
	Login      string `json:"login"`
	Type       string `json:"type"`
	URL        string `json:"url"`
	HTMLURL    string `json:"html_url"`
	GravatarID string `json:"gravatar_id"`
	SiteAdmin  bool   `json:"site_admin"`
}

func newUserJSON(id int64, login string) *userJSON {
	path := "/" + url.PathEscape(login)
	return &userJSON{
		identity: identify(id), userURLs: urlsUnder[userURLs](apiRoot + "/users" + path),
		Login: login, Type: accountType(login), URL: apiRoot + "/users" + path, HTMLURL: webRoot + path,
	}
}
