package main

import (
	"crypto/x509"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/spf13/pflag"

	"ci-bot/internal/app"
	"ci-bot/internal/github"
	"ci-bot/internal/jenkins"
)

const (
	githubTokenVariable  = "CI_BOT_GITHUB_TOKEN"
	githubKeyVariable    = "CI_BOT_GITHUB_APP_KEY"
	jenkinsTokenVariable = "CI_BOT_JENKINS_TOKEN"
)

// connection is the flags and secrets that reach GitHub and Jenkins. Each
// service stands alone, so a command asks only for what it uses.
type connection struct {
	githubURL, githubCAFile string
	githubAppID             int64

	jenkinsURL, jenkinsUser, jenkinsCAFile string
	jenkinsTimeout                         time.Duration
}

func (c *connection) githubFlags(flags *pflag.FlagSet) {
	flags.StringVar(&c.githubURL, "github-url", github.PublicAPI, "the root of GitHub's API, used as given")
	flags.Int64Var(&c.githubAppID, "github-app-id", 0, "act as this GitHub App, with "+githubKeyVariable+" in place of a token")
	flags.StringVar(&c.githubCAFile, "github-ca-file", "", "certificate authorities (PEM) to trust for GitHub, beside the system's")
}

func (c *connection) jenkinsFlags(flags *pflag.FlagSet) {
	flags.StringVar(&c.jenkinsURL, "jenkins-url", "", "Jenkins's root, with any context path")
	flags.DurationVar(&c.jenkinsTimeout, "jenkins-timeout", jenkins.DefaultTimeout, "how long a read of Jenkins may take")
	flags.StringVar(&c.jenkinsUser, "jenkins-user", "", "the id of the Jenkins user whose API token ci-bot has")
	flags.StringVar(&c.jenkinsCAFile, "jenkins-ca-file", "", "certificate authorities (PEM) to trust for Jenkins, beside the system's")
}

// githubClient makes a client for a command that has no database.
func (c *connection) githubClient() (*github.Client, error) {
	var s app.Settings
	if err := c.readGitHub(&s); err != nil {
		return nil, err
	}
	return s.GitHubClient(nil)
}

func (c *connection) jenkinsClient() (*jenkins.Client, error) {
	var s app.Settings
	if err := c.readJenkins(&s); err != nil {
		return nil, err
	}
	return s.JenkinsClient()
}

// read fills in the settings for both services, and names all that is wrong.
func (c *connection) read(s *app.Settings) error {
	return errors.Join(c.readGitHub(s), c.readJenkins(s))
}

func (c *connection) readGitHub(s *app.Settings) error {
	var credentials, authorities error
	switch hasToken, hasKey := isSet(githubTokenVariable), isSet(githubKeyVariable); {
	case c.githubAppID == 0 && !hasKey:
		s.GitHubToken, credentials = secret(githubTokenVariable)
		if !hasToken {
			credentials = fmt.Errorf("%w; a GitHub App takes --github-app-id and %s in its place", credentials, githubKeyVariable)
		}
	case hasToken:
		credentials = fmt.Errorf("give %s, or --github-app-id with %s, not both", githubTokenVariable, githubKeyVariable)
	case c.githubAppID <= 0:
		credentials = flagFault("github-app-id", "must be the App's id, to go with "+githubKeyVariable)
	default:
		s.GitHubApp, credentials = readApp(c.githubAppID)
	}
	s.GitHubURL = c.githubURL
	s.GitHubRoots, authorities = roots("github-ca-file", c.githubCAFile)
	return errors.Join(credentials, authorities)
}

func readApp(id int64) (*github.App, error) {
	key, err := secret(githubKeyVariable)
	if unread, ok := errors.AsType[*os.PathError](err); ok {
		// The path is left out: it may be the key itself, put in the wrong variable.
		return nil, fmt.Errorf("%s_FILE names no file that can be read: %w", githubKeyVariable, unread.Err)
	} else if err != nil {
		return nil, err
	}
	identity, err := github.NewApp(id, key)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", githubKeyVariable, err)
	}
	return identity, nil
}

func (c *connection) readJenkins(s *app.Settings) error {
	var token, address, user, timeout, authorities error
	s.JenkinsToken, token = secret(jenkinsTokenVariable)
	if s.JenkinsURL = c.jenkinsURL; s.JenkinsURL == "" {
		address = flagFault("jenkins-url", "is required")
	}
	if s.JenkinsUser = c.jenkinsUser; s.JenkinsUser == "" {
		user = flagFault("jenkins-user", "is required")
	}
	if s.JenkinsTimeout = c.jenkinsTimeout; s.JenkinsTimeout <= 0 {
		timeout = flagFault("jenkins-timeout", "must be above zero")
	}
	s.JenkinsRoots, authorities = roots("jenkins-ca-file", c.jenkinsCAFile)
	return errors.Join(token, address, user, timeout, authorities)
}

// roots adds a file's certificates to the system's. With no file it returns
// nil, which stands for the system's alone.
func roots(flag, path string) (*x509.CertPool, error) {
	if path == "" {
		return nil, nil
	}
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, flagFault(flag, "cannot be read: "+err.Error())
	}
	pool, err := x509.SystemCertPool()
	if err != nil { // a bare container may have none, and need none
		pool = x509.NewCertPool()
	}
	if !pool.AppendCertsFromPEM(text) {
		return nil, flagFault(flag, "holds no certificate in PEM: "+path)
	}
	return pool, nil
}

func isSet(name string) bool { return os.Getenv(name) != "" || os.Getenv(name+"_FILE") != "" }

func flagFault(flag, problem string) error {
	return fmt.Errorf("--%s (or %s) %s", flag, variable(flag), problem)
}
