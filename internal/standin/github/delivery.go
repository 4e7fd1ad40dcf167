package github

import (
	"bytes"
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"net/http"
)

// Delivery is one signed webhook event.
type Delivery struct {
	Event, ID string
	Body      []byte
	Signature string // "sha256=..."; empty when there is no secret
}

// Request returns the POST by which GitHub would send d to url.
func (d Delivery) Request(ctx context.Context, url string) (*http.Request, error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, url, bytes.NewReader(d.Body))
	if err != nil {
		return nil, fmt.Errorf("delivery %s: %w", d.ID, err)
	}
	req.Header.Set("Content-Type", "application/json")
	req.Header.Set("User-Agent", "GitHub-Hookshot/stand-in")
	req.Header.Set("X-GitHub-Event", d.Event)
	req.Header.Set("X-GitHub-Delivery", d.ID)
	if d.Signature != "" {
		req.Header.Set("X-Hub-Signature-256", d.Signature)
	}
	return req, nil
}

// OnDelivery sends every later event to f, those caused by API writes
// included; nil drops them. f runs outside the lock on the goroutine that
// caused the event, and for an API write before the client has its answer.
// Whether and when to send a delivery is up to f.
func (s *Server) OnDelivery(f func(Delivery)) {
	s.mu.Lock()
	defer s.unlock()
	s.deliver = f
}

// emit queues an event until the lock is released.
func (s *Server) emit(event string, payload any) {
	id := s.freshHex() // taken first, so that listening does not change later IDs
	if s.deliver == nil {
		return
	}
	d := Delivery{
		Event: event,
		ID:    fmt.Sprintf("%s-%s-%s-%s-%s", id[:8], id[8:12], id[12:16], id[16:20], id[20:32]),
		Body:  encode(payload),
	}
	if s.opts.Secret != "" {
		mac := hmac.New(sha256.New, []byte(s.opts.Secret))
		mac.Write(d.Body)
		d.Signature = "sha256=" + hex.EncodeToString(mac.Sum(nil))
	}
	s.outbox = append(s.outbox, d)
}

// encode is only given this package's own types, which always marshal.
func encode(v any) []byte {
	body, err := json.Marshal(v)
	if err != nil {
		panic(err)
	}
	return body
}
