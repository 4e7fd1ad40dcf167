package demo

import (
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/pem"

	"ci-bot/internal/github"
	standin "ci-bot/internal/standin/github"
)

// newApp makes the GitHub App that ci-bot acts as, since only an App may write check runs. It returns the App as
// ci-bot has it, and as the stand-in does.
func newApp() (*github.App, standin.App, error) {
	const id = 1
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	if err != nil {
		return nil, standin.App{}, err
	}
	app, err := github.NewApp(id, string(pem.EncodeToMemory(&pem.Block{Type: "RSA PRIVATE KEY", Bytes: x509.MarshalPKCS1PrivateKey(key)})))
	return app, standin.App{ID: id, Slug: appSlug, Key: &key.PublicKey, Installation: 1}, err
}
