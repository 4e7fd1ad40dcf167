// Package demo runs the real service between the stand-ins for GitHub and
// Jenkins, on the shipped config with a few more of its keys set. Its builds and
// its history are simulated. It asks nothing of any other host, and leaves no file behind.
package demo

import (
	"context"
	"crypto/rand"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"time"

	"golang.org/x/sync/errgroup"

	shipped "ci-bot/config"
	"ci-bot/internal/app"
	"ci-bot/internal/config"
	"ci-bot/internal/matrix"
	"ci-bot/internal/signin"
	"ci-bot/internal/standin/github"
	"ci-bot/internal/standin/jenkins"
)

// playground is the service with its two stand-ins, all on loopback.
type playground struct {
	project *matrix.Project
	github  *github.Server
	jenkins *jenkins.Server
	log     *slog.Logger
	group   *errgroup.Group

	breakage breakage
}

// play sets a playground up, runs scene in it, and takes it down. It fills in the
// settings; with a dashboard among them, that gets a history. Builds take about buildTime.
func play(ctx context.Context, settings app.Settings, buildTime time.Duration, scene func(context.Context, *playground) error) (err error) {
	projects, err := config.Parse(config.File{Name: "config/jobs.yaml", Text: []byte(adapt.Replace(string(shipped.Jobs)))})
	if err != nil {
		return err
	}
	folder, err := os.MkdirTemp("", "ci-bot-demo-")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(folder)) }()

	settings.Projects, settings.Database = matrix.ExpandAll(projects), filepath.Join(folder, "ci-bot.db")
	settings.WebhookSecret, settings.JenkinsUser, settings.JenkinsToken = rand.Text(), appSlug, rand.Text()
	settings.Resync, settings.Retention = app.DefaultResync, app.DefaultRetention
	p := &playground{project: matrix.Expand(projects[0]), log: settings.Log}
	if settings.Web != nil {
		settings.GitHubClientID, settings.GitHubClientSecret = "demo", rand.Text()
		if err := record(ctx, settings.Database, invent(p.project, time.Now())); err != nil {
			return err
		}
	}
	var installed github.App
	if settings.GitHubApp, installed, err = newApp(); err != nil {
		return err
	}
	p.populate(settings, installed)

	ctx, stop := context.WithCancel(ctx)
	p.group, ctx = errgroup.WithContext(ctx)
	// The stand-ins outlive the service, so that it stops without complaint.
	outside, closeOutside := context.WithCancel(context.WithoutCancel(ctx))
	if err = p.start(ctx, outside, closeOutside, settings); err == nil {
		p.group.Go(func() error { p.simulateBuilds(ctx, buildTime); return nil })
		if err = p.buildMaster(ctx); err == nil {
			err = scene(ctx, p)
		}
	} else {
		closeOutside()
	}
	stop()
	return errors.Join(err, p.group.Wait())
}

func (p *playground) populate(s app.Settings, installed github.App) {
	p.github = github.New(github.Options{Repository: p.project.Repository, App: installed, Secret: s.WebhookSecret})
	p.github.LiftStatusLimit()
	p.github.SetPermission(committer, "write")
	p.github.SetOAuthClient(github.OAuthClient{ID: s.GitHubClientID, Secret: s.GitHubClientSecret, Callback: s.PublicURL + signin.CallbackPath,
		People: []string{author, outsider, committer, admin, stranger}})
	for _, team := range p.project.Access.Teams() {
		p.github.SetMembership(team, admin, "active")
	}
	p.jenkins = jenkins.New(jenkins.Options{User: s.JenkinsUser, Token: s.JenkinsToken})
	p.jenkins.SetJob(childJob, jenkins.Job{})
	for _, v := range p.project.Variants {
		p.jenkins.SetJob(v.Path(matrix.Unfilled), jenkins.Job{
			Parameters: jenkins.Strings(config.ParamRun, config.ParamVariant, config.ParamPR, config.ParamHeadSHA, config.ParamBaseSHA, config.ParamCMakeArgs),
		})
	}
}

const anyPort = "127.0.0.1:0"

func (p *playground) start(ctx, outside context.Context, stopped func(), settings app.Settings) (err error) {
	if settings.GitHubURL, err = p.host(outside, p.github); err != nil {
		return err
	}
	if settings.JenkinsURL, err = p.host(outside, p.jenkins); err != nil {
		return err
	}
	listener, err := net.Listen("tcp", anyPort)
	if err != nil {
		return err
	}
	p.github.OnDelivery(func(d github.Delivery) {
		// Not under ctx: the service would warn of a delivery that the stop cut short.
		if err := deliver(outside, d, urlOf(listener)+"/webhook"); err != nil && ctx.Err() == nil {
			p.log.Warn("a delivery failed", "error", err)
		}
	})
	p.group.Go(func() error {
		defer stopped()
		return app.Serve(ctx, listener, settings)
	})
	return nil
}

func deliver(ctx context.Context, d github.Delivery, url string) error {
	request, err := d.Request(ctx, url)
	if err != nil {
		return err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	return response.Body.Close()
}

// host serves handler on a port of its own, and returns its URL.
func (p *playground) host(ctx context.Context, handler http.Handler) (string, error) {
	listener, err := net.Listen("tcp", anyPort)
	if err != nil {
		return "", err
	}
	p.serve(ctx, listener, handler)
	return urlOf(listener), nil
}

func urlOf(l net.Listener) string { return "http://" + l.Addr().String() }

// serve serves handler until ctx is done.
func (p *playground) serve(ctx context.Context, listener net.Listener, handler http.Handler) {
	server := &http.Server{Handler: handler, ReadHeaderTimeout: 10 * time.Second}
	context.AfterFunc(ctx, func() { _ = server.Close() }) // Serve tells how it ended
	p.group.Go(func() error {
		if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
			return err
		}
		return nil
	})
}
