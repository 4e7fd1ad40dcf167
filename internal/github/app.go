package github

import (
	"crypto/rsa"
	"errors"
	"strconv"
	"time"

	"github.com/golang-jwt/jwt/v5"
	"golang.org/x/oauth2"
)

// App is a GitHub App's identity. As a TokenSource it signs the JWTs with which
// the App speaks for itself, not for an installation.
type App struct {
	id  int64
	key *rsa.PrivateKey
}

// NewApp reads an App's private key, in PEM. Its errors show nothing of the key.
func NewApp(id int64, key string) (*App, error) {
	parsed, err := jwt.ParseRSAPrivateKeyFromPEM([]byte(key))
	if err == nil {
		app := &App{id, parsed}
		// A key may be well formed, and yet too short to sign with.
		if _, err = app.Token(); err == nil {
			return app, nil
		}
	}
	return nil, errors.New("not a usable RSA private key: give the whole .pem file that GitHub made for the App, with its line breaks and no passphrase")
}

// Token signs a JWT. GitHub refuses one that was issued in its future or ends
// over ten minutes ahead, so both ends allow a minute for the clocks to differ.
func (a *App) Token() (*oauth2.Token, error) {
	now := time.Now()
	ends := now.Add(9 * time.Minute)
	signed, err := jwt.NewWithClaims(jwt.SigningMethodRS256, jwt.RegisteredClaims{
		Issuer:    strconv.FormatInt(a.id, 10),
		IssuedAt:  jwt.NewNumericDate(now.Add(-time.Minute)),
		ExpiresAt: jwt.NewNumericDate(ends),
	}).SignedString(a.key)
	return &oauth2.Token{AccessToken: signed, Expiry: ends}, err
}
