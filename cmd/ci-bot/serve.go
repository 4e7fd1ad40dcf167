package main

import (
	"errors"
	"log/slog"
	"net"
	"net/url"
	"os"
	"os/signal"
	"runtime"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"ci-bot/internal/app"
	"ci-bot/internal/config"
	"ci-bot/internal/matrix"
)

const defaultWebListen = "127.0.0.1:8081"

func serveCommand() *cobra.Command {
	var listen, webListen string
	var services connection
	settings := app.Settings{Retention: app.DefaultRetention}
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Run the service",
		Long: `Run the service.

Every flag is also a variable: --jenkins-url is CI_BOT_JENKINS_URL. Secrets are
variables only: CI_BOT_WEBHOOK_SECRET, CI_BOT_JENKINS_TOKEN, and CI_BOT_GITHUB_TOKEN
or, with --github-app-id, CI_BOT_GITHUB_APP_KEY.
Each may instead name a file, as CI_BOT_GITHUB_TOKEN_FILE.`,
		Args:    cobra.NoArgs,
		PreRunE: flagsFromEnvironment,
		RunE: func(cmd *cobra.Command, _ []string) error {
			spareThreads()
			hangups := make(chan os.Signal, 1)
			signal.Notify(hangups, syscall.SIGHUP)
			source := &settings.Source
			var projects []*config.Project
			var err error
			if source.Loaded, err = config.Read(source.Path); err == nil {
				projects, err = config.Parse(source.Loaded...)
			}
			source.Again = hangups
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
			if settings.Web, err = net.Listen("tcp", webListen); err != nil && webListen != defaultWebListen {
				return err
			} else if err != nil {
				settings.Log.Warn("no dashboard and no /metrics: give --web-listen another address", "error", err)
			}
			return app.Serve(cmd.Context(), listener, settings)
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&webListen, "web-listen", defaultWebListen, "the address for the dashboard, /api/v1 and /metrics, which have no login")
	flags.StringVar(&settings.PublicURL, "public-url", "", "where people reach the dashboard; the gate and the summary then link to it")
	flags.BoolVar(&settings.DryRun, "dry-run", false, "read both services, write to neither, and log what would have been done")
	flags.StringVar(&settings.Source.Path, "config", defaultConfig, "the config: a file, or a folder of them")
	flags.StringVar(&listen, "listen", ":8080", "the address for POST /webhook, GET /healthz and GET /readyz")
	flags.StringVar(&settings.Database, "database", defaultDatabase, "a SQLite path, or postgres://...")
	services.githubFlags(flags)
	services.jenkinsFlags(flags)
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
	require(s.Resync > 0, "resync", "must be above zero")
	require(s.Retention > 0, "retention", "must be above zero")
	if s.PublicURL != "" {
		public, err := url.Parse(strings.TrimSpace(s.PublicURL))
		sound := err == nil && (public.Scheme == "http" || public.Scheme == "https") && public.Host != "" && public.User == nil && !strings.ContainsAny(s.PublicURL, "?#<>")
		if require(sound, "public-url", "must be the dashboard's root, such as https://ci.example.org/ci-bot, with no user, password or query"); sound {
			s.PublicURL = strings.TrimRight(public.String(), "/")
		}
	}
	return errors.Join(failures...)
}

// spareThreads keeps a command from queueing behind the watcher and the collector
// on a small machine: the kernel makes room for a waking thread sooner than Go does.
func spareThreads() {
	const least = 4
	if os.Getenv("GOMAXPROCS") == "" && runtime.GOMAXPROCS(0) < least {
		runtime.GOMAXPROCS(least)
	}
}
