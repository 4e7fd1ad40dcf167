package github

import (
	"errors"
	"mime"
	"net/http"
	"net/url"
	"strings"

	gh "github.com/google/go-github/v60/github"
)

// Signed reports whether a delivery's body bears the secret's SHA-256 signature.
// Left to itself, the library would take SHA-1 too, or no signature with no secret.
func Signed(header http.Header, body, secret []byte) bool {
	signature := header.Get(gh.SHA256SignatureHeader)
	return len(secret) > 0 && strings.HasPrefix(signature, "sha256=") && gh.ValidateSignature(signature, body, secret) == nil
}

// ParseDelivery reads a delivery, sent as JSON or as a form.
func ParseDelivery(header http.Header, body []byte) (Event, error) {
	name := header.Get(gh.EventTypeHeader)
	if name == "" {
		return Event{}, errors.New("there is no X-GitHub-Event header")
	}
	switch kind, _, _ := mime.ParseMediaType(header.Get("Content-Type")); kind {
	case "application/json":
		return parseEvent(name, body)
	case "application/x-www-form-urlencoded":
		form, err := url.ParseQuery(string(body))
		if err != nil || !form.Has("payload") {
			return Event{}, errors.New(`the form has no field "payload"`)
		}
		return parseEvent(name, []byte(form.Get("payload")))
	}
	return Event{}, errors.New("the content type must be application/json or application/x-www-form-urlencoded")
}
