package app

import (
	"context"
	"log/slog"

	"ci-bot/internal/ci"
	"ci-bot/internal/controller"
	"ci-bot/internal/publish"
	"ci-bot/internal/report"
)

// The loops reach the two services through these, so that a dry run can stand in between.
type (
	forge interface {
		controller.GitHub
		publish.GitHub
	}
	buildServer interface {
		controller.Jenkins
		UnderWay(ctx context.Context, detail bool) ([]ci.Build, error)
	}
)

var errDryRun = &ci.Failure{Cause: ci.Refused, Reason: "This is a dry run"}

// dryGitHub logs each write in place of sending it.
type dryGitHub struct {
	forge
	log *slog.Logger
}

func (d dryGitHub) SetStatus(_ context.Context, repository, sha string, s report.Status) error {
	d.log.Info("would set a status", "repository", repository, "commit", ci.Short(sha), "name", s.Name, "state", s.State, "description", s.Description)
	return nil
}

func (d dryGitHub) Comment(_ context.Context, subject ci.Subject, body string) (int64, error) {
	d.log.Info("would comment", "subject", subject.String(), "body", body)
	return int64(subject.Number), nil
}

func (d dryGitHub) Edit(_ context.Context, repository string, id int64, body string) error {
	d.log.Info("would edit the summary", "subject", ci.PR(repository, int(id)).String(), "body", body)
	return nil
}

func (d dryGitHub) Merge(_ context.Context, subject ci.Subject, sha, method string) error {
	d.log.Info("would merge", "subject", subject.String(), "commit", ci.Short(sha), "method", method)
	return errDryRun
}

// dryJenkins does the same for Jenkins. No build comes of it, so its runs end as errors that say so.
type dryJenkins struct {
	buildServer
	log *slog.Logger
}

func (d dryJenkins) Start(_ context.Context, path string, _ bool, parameters map[string]string) (int64, bool, error) {
	d.log.Info("would start a build", "job", path, "parameters", parameters)
	return 0, false, errDryRun
}

func (d dryJenkins) Stop(_ context.Context, b ci.Build, signal ci.Signal) error {
	d.log.Info("would stop a build", "job", b.Job, "queueId", b.QueueID, "build", b.Number, "signal", signal)
	return errDryRun
}

func (d dryJenkins) Scan(_ context.Context, project string) error {
	d.log.Info("would scan", "project", project)
	return errDryRun
}
