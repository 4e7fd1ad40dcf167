package app

import (
	"context"
	"log/slog"
	"time"

	"ci-bot/internal/build"
	"ci-bot/internal/call"
	"ci-bot/internal/ci"
	"ci-bot/internal/controller"
	"ci-bot/internal/publish"
	"ci-bot/internal/report"
)

// The loops use the two services through these interfaces, so that a dry run can intercept the writes.
type (
	gitHubAPI interface {
		controller.GitHub
		publish.GitHub
		publish.Reader
	}
	jenkinsAPI interface {
		controller.Jenkins
		UnderWay(ctx context.Context, detail bool) (_ []build.Snapshot, took time.Duration, _ error)
	}
)

var errDryRun = &call.Failure{Cause: call.Refused, Reason: "This is a dry run"}

// dryGitHub logs each write in place of sending it.
type dryGitHub struct {
	gitHubAPI
	log *slog.Logger
}

func (d dryGitHub) SetStatus(_ context.Context, repository, sha string, s report.Status) error {
	d.log.Info("would set a status", "repository", repository, "commit", build.Short(sha), "name", s.Name, "state", s.State, "description", s.Description)
	return nil
}

func (d dryGitHub) WriteCheckRun(_ context.Context, repository, sha string, run report.CheckRunContent) (report.CheckRun, error) {
	d.log.Info("would write a check run", "repository", repository, "commit", build.Short(sha), "name", run.Name, "state", run.State, "title", run.Title, "annotations", len(run.Annotations))
	run.ID = 1
	return run.CheckRun, nil
}

func (d dryGitHub) Comment(_ context.Context, subject ci.Subject, body string) (int64, error) {
	d.log.Info("would comment", "subject", subject.String(), "body", body)
	return int64(subject.Number), nil
}

func (d dryGitHub) Edit(_ context.Context, repository string, id int64, body string) error {
	d.log.Info("would edit the summary", "subject", ci.PR(repository, int(id)).String(), "body", body)
	return nil
}

func (d dryGitHub) AddLabel(_ context.Context, subject ci.Subject, name string) error {
	d.log.Info("would apply a label", "subject", subject.String(), "label", name)
	return nil
}

func (d dryGitHub) RemoveLabel(_ context.Context, subject ci.Subject, name string) error {
	d.log.Info("would remove a label", "subject", subject.String(), "label", name)
	return nil
}

func (d dryGitHub) Merge(_ context.Context, subject ci.Subject, sha, method string) error {
	d.log.Info("would merge", "subject", subject.String(), "commit", build.Short(sha), "method", method)
	return errDryRun
}

// A dry run has written nothing, so it looks for nothing of its own on GitHub.
// What it would find there belongs to the bot that it runs beside.

func (dryGitHub) FindComment(context.Context, ci.Subject, string, time.Time) (int64, error) {
	return 0, nil
}

func (dryGitHub) ListStatuses(context.Context, string, string, string) (report.Listing, error) {
	return report.Listing{Unchanged: true}, nil
}

func (dryGitHub) ListCheckRuns(context.Context, string, string, string) (report.CheckRunListing, error) {
	return report.CheckRunListing{Unchanged: true}, nil
}

// dryJenkins does the same for Jenkins. No build comes of it, so its runs end as errors that say so.
type dryJenkins struct {
	jenkinsAPI
	log *slog.Logger
}

func (d dryJenkins) Start(_ context.Context, path string, _ bool, parameters map[string]string) (int64, bool, error) {
	d.log.Info("would start a build", "job", path, "parameters", parameters)
	return 0, false, errDryRun
}

func (d dryJenkins) Stop(_ context.Context, b build.Snapshot, signal build.Signal) error {
	d.log.Info("would stop a build", "job", b.Job, "queueId", b.QueueID, "build", b.Number, "signal", signal)
	return errDryRun
}

func (d dryJenkins) Scan(_ context.Context, project string) error {
	d.log.Info("would scan", "project", project)
	return errDryRun
}
