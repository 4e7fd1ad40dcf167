package web

import (
	"errors"
	"net/http"
	"net/url"
	"strings"

	"ci-bot/internal/signin"
)

// maxForm is the most bytes that a form may have.
const maxForm = 16 << 10

// account is the part of each page that says who is signed in.
type account struct {
	signin.Person
	SignInLink string // leads back to the page
}

// accountOf returns nil if the dashboard has no sign-in.
func (s *Site) accountOf(r *http.Request) *account {
	if s.SignIn == nil {
		return nil
	}
	next := strings.TrimPrefix(r.URL.RequestURI(), "/")
	if r.Method == http.MethodPost {
		next = pageOfButton(next)
	}
	link := s.SignIn.PublicURL() + "/auth/sign-in"
	if next != "" && !strings.HasPrefix(next, "auth/") { // a callback's query has a code
		link += "?next=" + url.QueryEscape(next)
	}
	return &account{s.visitOf(r).Person, link}
}

func (s *Site) accountRoutes(mux *router) {
	mux.HandleFunc("GET /auth/sign-in", s.SignIn.Begin)
	mux.HandleFunc("GET "+signin.CallbackPath, s.orError(s.SignIn.Finish))
	mux.HandleFunc("POST /auth/sign-out", s.orError(func(w http.ResponseWriter, r *http.Request) error {
		if s.visitOf(r).SignedIn() { // a session that has expired needs no ending
			if err := s.checkForm(w, r); err != nil {
				return err
			}
			if err := s.SignIn.SignOut(w, r); err != nil {
				return err
			}
		}
		http.Redirect(w, r, s.SignIn.PublicURL()+"/", http.StatusSeeOther)
		return nil
	}))
}

// orError makes a handler of a function that writes no answer if it fails.
func (s *Site) orError(serve func(http.ResponseWriter, *http.Request) error) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		err := serve(w, r)
		if failure, ok := errors.AsType[*signin.Failure](err); ok {
			err = &refusal{failure.Status, failure.Message}
		}
		if err != nil {
			s.serveError(w, r, err)
		}
	}
}

// checkForm reads a form, and refuses it unless somebody who is signed in sent it from one of the dashboard's pages.
func (s *Site) checkForm(w http.ResponseWriter, r *http.Request) error {
	person := s.visitOf(r).Person
	r.Body = http.MaxBytesReader(w, r.Body, maxForm)
	switch {
	case !person.SignedIn():
		return refuse(http.StatusUnauthorized, "Nothing was done: you are not signed in, or your session has ended. Sign in, and press again.")
	case r.ParseForm() != nil:
		return refuse(http.StatusBadRequest, "Nothing was done: the form is malformed, or over the limit of %d bytes.", maxForm)
	case !s.SignIn.IsFromOwnPage(r, person):
		return refuse(http.StatusForbidden, "Nothing was done: the form came from another site, or from a page of an earlier session. Load the page again.")
	}
	return nil
}
