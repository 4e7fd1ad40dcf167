package app

import (
	"crypto/tls"
	"crypto/x509"
	"net/http"

	"ci-bot/internal/github"
	"ci-bot/internal/jenkins"
)

// Reach is what reaching the services may take beside an address and a token.
type Reach struct {
	GitHubApp                 *github.App    // in place of GitHubToken
	GitHubRoots, JenkinsRoots *x509.CertPool // nil for the system's

	counting func(service string, next http.RoundTripper) http.RoundTripper
}

func (t Reach) transport(service string, roots *x509.CertPool) http.RoundTripper {
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.MaxIdleConnsPerHost = 64 // a command asks for all its builds at once
	transport.TLSClientConfig = &tls.Config{RootCAs: roots}
	if t.counting == nil {
		return transport
	}
	return t.counting(service, transport)
}

// GitHubClient makes the client for GitHub. With no pauses, it keeps rate limits to itself.
func (s *Settings) GitHubClient(pauses github.Pauses) (*github.Client, error) {
	return github.New(github.Options{URL: s.GitHubURL, Token: s.GitHubToken, App: s.GitHubApp, Transport: s.transport("github", s.GitHubRoots), Pauses: pauses})
}

// JenkinsClient makes the client for Jenkins.
func (s *Settings) JenkinsClient() (*jenkins.Client, error) {
	return jenkins.New(s.JenkinsURL, s.JenkinsUser, s.JenkinsToken, jenkins.Through(s.transport("jenkins", s.JenkinsRoots)))
}
