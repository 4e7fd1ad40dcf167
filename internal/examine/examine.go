// Package examine fetches a finished build's log or artifacts, and reports on them.
//
// Both are streamed, and neither is trusted: they come from the subject's code.
// While Jenkins cannot be asked, the work waits; it never guesses.
package examine

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"regexp"
	"time"

	"ci-bot/internal/build"
	"ci-bot/internal/call"
	"ci-bot/internal/ci"
	"ci-bot/internal/diagnose"
	"ci-bot/internal/jenkins"
	"ci-bot/internal/matrix"
	"ci-bot/internal/store"
	"ci-bot/internal/throttle"
)

// Examiner examines the runs of its projects.
type Examiner struct {
	projects matrix.Projects
	patterns map[*matrix.Project][]*regexp.Regexp
	store    *store.Store
	jenkins  *jenkins.Client
	unknown  store.UnknownProjects
	// retrySlots limits, for each kind, how many examinations that have failed before may run at once. They get half of
	// the workers, so that slow downloads never delay new examinations for long.
	retrySlots map[store.Kind]chan struct{}
}

// How many logs, and how many builds' artifacts, may be read at once.
const (
	LogWorkers      = 12
	ArtifactWorkers = 4
)

// New returns an examiner.
func New(projects matrix.Projects, s *store.Store, j *jenkins.Client) *Examiner {
	e := &Examiner{projects: projects, patterns: map[*matrix.Project][]*regexp.Regexp{}, store: s, jenkins: j,
		retrySlots: map[store.Kind]chan struct{}{store.Logs: make(chan struct{}, LogWorkers/2), store.Artifacts: make(chan struct{}, ArtifactWorkers/2)}}
	for _, p := range projects {
		for _, pattern := range p.Failures.Infrastructure {
			e.patterns[p] = append(e.patterns[p], regexp.MustCompile(pattern)) // the config has checked it
		}
	}
	return e
}

const (
	// retryPeriod is how long after a build's end ci-bot keeps trying to read its output.
	retryPeriod = 6 * time.Hour
	// The first try has a short timeout, so that a slow download frees its worker for
	// newer builds. Later tries have a long one.
	firstTryTimeout = time.Minute
	retryTimeout    = time.Hour
)

var errNoRetrySlot = errors.New("other examinations are being tried again")

// Examine is the handler of a Logs or an Artifacts row.
func (e *Examiner) Examine(ctx context.Context, lease store.Lease) (again time.Time, err error) {
	c, err := e.store.RunToExamine(ctx, lease.Name)
	if err != nil || c == nil {
		return again, err
	}
	project := e.projects[c.State.Subject.Repository]
	if project == nil {
		return e.unknown.RetryAt(c.State.Subject.Repository, time.Now()), nil
	}
	allowed := firstTryTimeout
	if lease.Failures() > 0 {
		select {
		case e.retrySlots[lease.Kind] <- struct{}{}:
			defer func() { <-e.retrySlots[lease.Kind] }()
		default:
			return again, errNoRetrySlot
		}
		allowed = retryTimeout
	}
	try, cancel := context.WithTimeout(throttle.For(ctx, c.State.Subject.String()), allowed)
	defer cancel()

	var report ci.Report
	switch {
	case c.Run.Examining == ci.OfLog:
		report, err = e.explainFailure(try, diagnose.Options{Infrastructure: e.patterns[project]}, &c.Run, lease.Failures() == 0)
	case c.Run.Outcome == "":
		if report, err = e.checkArtifacts(try, project, c); err == nil {
			report.Retested, err = e.retested(try, &c.Run)
		}
	}
	if err != nil {
		if ctx.Err() != nil || call.IsTemporary(err) && (lease.Failures() < 10 || time.Since(c.Run.EndedAt) < retryPeriod) {
			return again, errors.Join(err, e.reportDelay(ctx, c, lease, err))
		}
		report.Unread, report.OtherError = whyUnread(err), true
	}
	report = c.Run.Publishable(report)
	if report.KnownFlakes, err = e.areKnownFlakes(ctx, project, c, &report); err != nil {
		return again, err
	}
	if report.MostUrgent, err = e.mostUrgent(ctx, project, c, &report); err != nil {
		return again, err
	}
	report.Run = c.Run.ID
	return again, e.store.SaveReport(ctx, c.State.Subject, report)
}

// mostUrgent picks the line for a notice among a build's several failures, so that a flake does not stand for a new
// failure beside it. The rules that make notices cannot read the history.
func (e *Examiner) mostUrgent(ctx context.Context, project *matrix.Project, c *store.RunToExamine, report *ci.Report) (string, error) {
	if !c.State.Subject.IsPR() || c.Run.IsTrial() || len(report.Failures()) < 2 {
		return "", nil
	}
	r := c.Run
	r.Report = report
	evidence, err := e.store.Evidence(ctx, c.State.Subject, &r)
	return c.State.Assess(project, &r, evidence).MostUrgent(), err
}

// reportDelay makes a run's status say why its artifacts cannot be fetched yet. It does so after five failures, or at
// once if access is denied.
func (e *Examiner) reportDelay(ctx context.Context, c *store.RunToExamine, lease store.Lease, cause error) error {
	why := whyUnread(cause)
	if c.Run.Outcome != "" || c.Run.Delay.Why == why || lease.Failures() < 5 && !call.Is(cause, call.Denied) {
		return nil
	}
	return e.store.AddHints(ctx, c.State.Subject, ci.HintDelay(c.Run.ID, c.Run.Phase, build.Delay{Why: why, SeenAt: time.Now().UTC()}))
}

// explainMissingBuild returns the error for a finished build that Jenkins does not find. If the whole job is missing,
// that may be temporary, since Jenkins hides a job from those who may not read it.
func (e *Examiner) explainMissingBuild(ctx context.Context, r *ci.Run) error {
	if _, err := e.jenkins.Job(ctx, r.Job); call.Is(err, call.Missing) && time.Since(r.EndedAt) < 10*time.Minute {
		return &call.Failure{Cause: call.Denied, Reason: call.AsFailure(err).Reason}
	} else if err != nil {
		return err
	}
	return &call.Failure{Cause: call.Missing, Reason: "The build is gone from Jenkins. " + build.DiscardAdvice}
}

func whyUnread(err error) string { return diagnose.Mask(call.AsFailure(err).Reason) }

func buildOf(r *ci.Run) jenkins.BuildID { return jenkins.BuildID{Job: r.Job, Number: r.Number} }

func signature(of ...any) string {
	return fmt.Sprintf("%.8x", sha256.Sum256(fmt.Appendf(nil, "%q", of)))
}
