package app

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"net/http"

	"ci-bot/internal/github"
	"ci-bot/internal/jenkins"
)

// ClientOptions holds the optional settings of the clients for GitHub and Jenkins.
type ClientOptions struct {
	GitHubApp                 *github.App    // in place of GitHubToken
	GitHubRoots, JenkinsRoots *x509.CertPool // nil for the system's

	counting func(service string, next http.RoundTripper) http.RoundTripper
}

func (t ClientOptions) transport(service string, roots *x509.CertPool) http.RoundTripper {
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.MaxIdleConnsPerHost = 64 // a command asks for all its builds at once
	transport.TLSClientConfig = &tls.Config{RootCAs: roots}
	if t.counting == nil {
		return transport
	}
	return t.counting(service, transport)
}

// GitHubClient makes the client for GitHub. If pauses is nil, other replicas do not learn of its rate limits.
func (s *Settings) GitHubClient(pauses github.Pauses) (*github.Client, error) {
	return github.New(github.Options{URL: s.GitHubURL, Token: s.GitHubToken, App: s.GitHubApp, Transport: s.transport("github", s.GitHubRoots), Pauses: pauses})
}

// JenkinsClient makes the client for Jenkins.
func (s *Settings) JenkinsClient() (*jenkins.Client, error) {
	return jenkins.New(s.JenkinsURL, s.JenkinsUser, s.JenkinsToken, jenkins.Through(s.transport("jenkins", s.JenkinsRoots)),
		jenkins.PublicURL(s.JenkinsPublicURL), jenkins.Timeout(cmp.Or(s.JenkinsTimeout, jenkins.DefaultTimeout)),
		jenkins.InFlight(cmp.Or(s.JenkinsConcurrency, jenkins.DefaultConcurrency)))
}
