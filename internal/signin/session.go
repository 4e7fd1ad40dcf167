package signin

import (
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"net/http"
	"time"

	"ci-bot/internal/store"
)

const (
	sessionCookie = "ci-bot-session"
	sessionLife   = 12 * time.Hour
)

// Person is who a request comes from. It is empty for somebody who has not signed in.
type Person struct {
	store.Session
	// FormToken goes into each form that changes something. Only the holder of the session's cookie can work it out.
	FormToken string
}

// SignedIn reports whether the person is known.
func (p Person) SignedIn() bool { return p.Login != "" }

// Person reads who a request comes from.
func (s *Service) Person(r *http.Request) (Person, error) {
	secret := s.readCookie(r, sessionCookie)
	if secret == "" {
		return Person{}, nil
	}
	if err := s.lookups.Acquire(r.Context(), 1); err != nil {
		return Person{}, err
	}
	defer s.lookups.Release(1)
	session, err := s.options.Store.Session(r.Context(), hash(secret))
	if err != nil || session.Login == "" {
		return Person{}, err
	}
	return Person{session, hash("form " + secret)}, nil
}

// IsFromOwnPage reports whether a form was sent from a page that the dashboard made for this person. The browser's
// headers and the form's field "token" must both say so.
func (s *Service) IsFromOwnPage(r *http.Request, p Person) bool {
	return s.origins.Check(r) == nil && sameSecret(p.FormToken, r.PostFormValue("token"))
}

// SignOut ends the request's session, on every replica.
func (s *Service) SignOut(w http.ResponseWriter, r *http.Request) error {
	if err := s.endSession(r); err != nil {
		return err
	}
	s.deleteCookie(w, sessionCookie)
	return nil
}

// startSession gives the browser a new session, in place of any that it had.
func (s *Service) startSession(w http.ResponseWriter, r *http.Request, session store.Session) error {
	if err := s.endSession(r); err != nil {
		return err
	}
	secret := rand.Text()
	if err := s.options.Store.AddSession(r.Context(), hash(secret), session, sessionLife); err != nil {
		return err
	}
	http.SetCookie(w, s.cookie(sessionCookie, secret, sessionLife))
	return nil
}

func (s *Service) endSession(r *http.Request) error {
	if secret := s.readCookie(r, sessionCookie); secret != "" {
		return s.options.Store.DeleteSession(r.Context(), hash(secret))
	}
	return nil
}

func hash(secret string) string {
	sum := sha256.Sum256([]byte(secret))
	return hex.EncodeToString(sum[:])
}

// sameSecret compares in constant time. An empty secret matches nothing.
func sameSecret(known, given string) bool {
	return known != "" && hmac.Equal([]byte(known), []byte(given))
}
