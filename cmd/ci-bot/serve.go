package main

import (
	"errors"
	"log/slog"
	"net"
	"net/url"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"ci-bot/internal/app"
	"ci-bot/internal/config"
	"ci-bot/internal/jenkins"
	"ci-bot/internal/matrix"
)

const (
	defaultWebListen     = "127.0.0.1:8081"
	clientSecretVariable = "CI_BOT_GITHUB_CLIENT_SECRET"
)

func serveCommand() *cobra.Command {
	var listen, webListen, metricsListen string
	var services connection
	settings := app.Settings{Retention: app.DefaultRetention}
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Run the service",
		Long: `Run the service.

Every flag is also a variable: --jenkins-url is CI_BOT_JENKINS_URL. Secrets are
variables only: CI_BOT_WEBHOOK_SECRET, CI_BOT_JENKINS_TOKEN, and CI_BOT_GITHUB_TOKEN
or, with --github-app-id, CI_BOT_GITHUB_APP_KEY. --github-client-id takes
CI_BOT_GITHUB_CLIENT_SECRET.
Each may instead name a file, as CI_BOT_GITHUB_TOKEN_FILE.`,
		Args:    cobra.NoArgs,
		PreRunE: flagsFromEnvironment,
		RunE: func(cmd *cobra.Command, _ []string) error {
			hangups := make(chan os.Signal, 1)
			signal.Notify(hangups, syscall.SIGHUP)
			source := &settings.Source
			var projects []*config.Project
			var err error
			if source.Loaded, err = config.Read(source.Path); err == nil {
				projects, err = config.Parse(source.Loaded...)
			}
			source.Reload = hangups
			if err := errors.Join(err, complete(&settings), services.read(&settings)); err != nil {
				return err
			}
			settings.Projects = matrix.ExpandAll(projects)
			settings.Log = slog.New(slog.NewTextHandler(cmd.ErrOrStderr(), nil))
			listener, err := net.Listen("tcp", listen)
			if err != nil {
				return err
			}
			// Two on one machine need not agree on a port that neither was asked to use.
			if settings.Web, err = net.Listen("tcp", webListen); err != nil && (webListen != defaultWebListen || settings.GitHubClientID != "") {
				return err
			} else if err != nil {
				settings.Log.Warn("no dashboard and no /metrics: give --web-listen another address", "error", err)
			}
			if metricsListen != "" {
				if settings.Metrics, err = net.Listen("tcp", metricsListen); err != nil {
					return err
				}
			} else if settings.GitHubClientID != "" {
				settings.Log.Warn("no /metrics: with --github-client-id they are served only on --metrics-listen")
			}
			return app.Serve(cmd.Context(), listener, settings)
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&webListen, "web-listen", defaultWebListen, "the address for the dashboard, /api/v1 and /metrics, which have no login without --github-client-id")
	flags.StringVar(&metricsListen, "metrics-listen", "", "serve /metrics at this address, and not on --web-listen")
	flags.StringVar(&settings.GitHubClientID, "github-client-id", "", "have people sign in to the dashboard with this GitHub App or OAuth app; needs --public-url")
	flags.StringVar(&settings.PublicURL, "public-url", "", "where people reach the dashboard; the gate and the summary then link to it")
	flags.BoolVar(&settings.DryRun, "dry-run", false, "read both services, write to neither, and log what would have been done")
	flags.StringVar(&settings.Source.Path, "config", defaultConfig, "the config: a file, or a folder of them")
	flags.StringVar(&listen, "listen", ":8080", "the address for POST /webhook, GET /healthz and GET /readyz")
	flags.StringVar(&settings.Database, "database", defaultDatabase, "a SQLite path, or postgres://...")
	services.githubFlags(flags)
	services.jenkinsFlags(flags)
	flags.StringVar(&settings.JenkinsPublicURL, "jenkins-public-url", "", "where people reach Jenkins, for links (default --jenkins-url)")
	flags.IntVar(&settings.JenkinsConcurrency, "jenkins-concurrency", jenkins.DefaultConcurrency, "how many requests to Jenkins may be in flight at once")
	flags.DurationVar(&settings.JenkinsResendAfter, "jenkins-resend-after", app.DefaultResendAfter,
		"how long a request for a build that was cut off may still take effect, before it is sent again")
	flags.DurationVar(&settings.Resync, "resync", app.DefaultResync, "how often to look for what webhooks missed")
	flags.Var((*days)(&settings.Retention), "retention", "how long a closed pull request's data is kept")
	return cmd
}

// complete adds the secrets to the settings, and names all that is missing.
func complete(s *app.Settings) error {
	var failures []error
	read := func(into *string, name string) {
		value, err := secret(name)
		*into, failures = value, append(failures, err)
	}
	read(&s.WebhookSecret, "CI_BOT_WEBHOOK_SECRET")

	require := func(ok bool, flag, problem string) {
		if !ok {
			failures = append(failures, flagFault(flag, problem))
		}
	}
	if s.GitHubClientID = strings.TrimSpace(s.GitHubClientID); s.GitHubClientID != "" {
		read(&s.GitHubClientSecret, clientSecretVariable)
		require(s.PublicURL != "", "public-url", "is required with --github-client-id: GitHub sends people back to it")
	} else {
		// Whoever set the secret takes the dashboard to be closed.
		require(!isSet(clientSecretVariable), "github-client-id", "is required with "+clientSecretVariable+", or the dashboard would have no login")
	}
	require(s.Resync > 0, "resync", "must be above zero")
	require(s.Retention > 0, "retention", "must be above zero")
	require(s.JenkinsConcurrency > 0, "jenkins-concurrency", "must be above zero")
	require(s.JenkinsResendAfter > 0, "jenkins-resend-after", "must be above zero")
	require(cleanRoot(&s.PublicURL), "public-url", "must be the dashboard's root, such as https://ci.example.org/ci-bot, with no user, password or query")
	require(cleanRoot(&s.JenkinsPublicURL), "jenkins-public-url", "must be Jenkins's root, such as https://ci.example.org/jenkins, with no user, password or query")
	return errors.Join(failures...)
}

// cleanRoot reports whether an address is empty or fit to begin links with, and
// takes any slash off its end.
func cleanRoot(address *string) bool {
	if *address == "" {
		return true
	}
	root, err := url.Parse(strings.TrimSpace(*address))
	if err != nil || root.Scheme != "http" && root.Scheme != "https" || root.Host == "" || root.User != nil || strings.ContainsAny(strings.TrimSpace(*address), "?#<> ") {
		return false
	}
	*address = strings.TrimRight(root.String(), "/")
	return true
}
