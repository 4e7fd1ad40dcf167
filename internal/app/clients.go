package app

import (
	"crypto/x509"

	"ci-bot/internal/github"
	"ci-bot/internal/jenkins"
)

// Trust is what reaching the services may take beside an address and a token.
type Trust struct {
	GitHubApp                 *github.App    // in place of GitHubToken
	GitHubRoots, JenkinsRoots *x509.CertPool // nil for the system's
}

// GitHubClient makes the client for GitHub. With no pauses, it keeps rate limits to itself.
func (s *Settings) GitHubClient(pauses github.Pauses) (*github.Client, error) {
	return github.New(github.Options{URL: s.GitHubURL, Token: s.GitHubToken, App: s.GitHubApp, Roots: s.GitHubRoots, Pauses: pauses})
}

// JenkinsClient makes the client for Jenkins.
func (s *Settings) JenkinsClient() (*jenkins.Client, error) {
	return jenkins.New(s.JenkinsURL, s.JenkinsUser, s.JenkinsToken, jenkins.Trusting(s.JenkinsRoots))
}
