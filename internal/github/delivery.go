package github

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"hash"
	"mime"
	"net/http"
	"net/url"
	"strings"

	gh "github.com/google/go-github/v60/github"
)

// Signature checks a delivery's SHA-256 signature against the body that is written
// to it. The library's check needs the whole body in memory, and takes SHA-1 too.
type Signature struct {
	hash.Hash
	claimed []byte
}

// ClaimedSignature reads a delivery's signature header. It reports false if that is missing or malformed, or
// if there is no secret.
func ClaimedSignature(header http.Header, secret []byte) (Signature, bool) {
	digits, isSHA256 := strings.CutPrefix(header.Get(gh.SHA256SignatureHeader), "sha256=")
	claimed, err := hex.DecodeString(digits)
	return Signature{hmac.New(sha256.New, secret), claimed}, len(secret) > 0 && isSHA256 && err == nil && len(claimed) == sha256.Size
}

// Holds reports whether the claimed signature matches the body that has been written.
func (s Signature) Holds() bool { return hmac.Equal(s.Sum(nil), s.claimed) }

// ParseDelivery reads a delivery, sent as JSON or as a form.
func ParseDelivery(header http.Header, body []byte) (Event, error) {
	event, err := parseBody(header, body)
	if press := event.Rerequest; press != nil {
		if press.DeliveryID = header.Get(gh.DeliveryIDHeader); !deliveryID.MatchString(press.DeliveryID) {
			return event, errors.New("the X-GitHub-Delivery header is missing or malformed")
		}
	}
	return event, err
}

func parseBody(header http.Header, body []byte) (Event, error) {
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
