package examine

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"
	"time"

	"ci-bot/internal/call"
	"ci-bot/internal/ci"
	"ci-bot/internal/diagnose"
	"ci-bot/internal/jenkins"
)

const (
	maxLog = 4 << 30 // what follows is not read
	// afterLogTimeout is how long all that is read after a run's own log may take, since the excerpt waits for it.
	afterLogTimeout = 5 * time.Minute
)

// explainer finds out why one run's build failed.
type explainer struct {
	jenkins *jenkins.Client
	options diagnose.Options

	children     []ci.ChildBuild
	moreChildren bool
	lookups      int // how many builds have been looked up as possible children
	// setback is an error that left the report incomplete, and that another try may not meet.
	setback error
}

// explainFailure reports on a run's build that did not pass. If anything but its log cannot be read for now, the first
// try fails, and a later one reports what it has.
func (e *Examiner) explainFailure(ctx context.Context, options diagnose.Options, r *ci.Run, firstTry bool) (ci.Report, error) {
	x := &explainer{jenkins: e.jenkins, options: options}
	finding, err := x.readLog(ctx, buildOf(r))
	if call.Is(err, call.Missing) {
		return ci.Report{}, e.explainMissingBuild(ctx, r)
	} else if err != nil {
		return ci.Report{}, err
	}
	ctx, cancel := context.WithTimeout(ctx, afterLogTimeout)
	defer cancel()

	details, err := e.jenkins.Details(ctx, buildOf(r))
	if err != nil {
		x.noteSetback(err)
		// No child can be checked against a build that is not known.
		details, x.moreChildren, finding.Children = jenkins.Details{ID: buildOf(r)}, len(finding.Children) > 0, nil
	}
	report := x.explain(ctx, details, finding, 0)
	if firstTry && x.setback != nil {
		return ci.Report{}, x.setback
	}
	report.Children, report.MoreChildren = x.children, x.moreChildren
	return report, nil
}

func (x *explainer) noteSetback(err error) {
	if call.IsTemporary(err) {
		x.setback = err
	}
}

func (x *explainer) readLog(ctx context.Context, id jenkins.BuildID) (diagnose.Finding, error) {
	log, err := x.jenkins.Log(ctx, id)
	if err != nil {
		return diagnose.Finding{}, err
	}
	defer func() { _ = log.Close() }() // it was only read
	limited := &io.LimitedReader{R: log, N: maxLog}
	finding, err := diagnose.Read(limited, x.options)
	if limited.N == 0 && !finding.OtherError { // anything may have failed in the rest
		finding.OtherError, finding.Signature = true, ""
	}
	return finding, err
}

// explain makes the report on one build, given what its log says, and adds its failed children to x.children. The
// run's own build has depth 0.
func (x *explainer) explain(ctx context.Context, b jenkins.Details, finding diagnose.Finding, depth int) ci.Report {
	report := ci.Report{Excerpt: finding.Excerpt, Cause: finding.Cause, Signature: finding.Signature, Infrastructure: finding.Infrastructure,
		OtherError: finding.OtherError, Stage: x.failedStage(ctx, b, finding), Agent: cmp.Or(shownName(b.Agent), finding.Agent)}
	for _, l := range finding.Locations {
		report.Locations = append(report.Locations, ci.Location(l))
	}
	children := x.followChildren(ctx, b, finding, depth)

	// A matrix build's test report is that of its runs, and is needed only for those that were not followed.
	wholeReport := true
	if len(b.Runs) == 0 || len(children.reports) == 0 || children.unexplained {
		mostTests := ci.MaxTestFailures
		if depth > 0 {
			mostTests = maxChildTests
		}
		wholeReport = x.addTests(ctx, b.ID, finding, mostTests, &report)
	}
	if children.any() {
		children.passOn(&report, finding)
	} else if report.FailedTests == 0 {
		report.OtherError = true
	}
	// A build that was aborted may not have run all of its tests. A child's result becomes its parent's, though.
	ranToItsEnd := b.Result == "FAILURE" || b.Result == "UNSTABLE" || report.OnlyChildren && children.aborted
	if !wholeReport || !ranToItsEnd {
		doubtTests(&report)
	}
	return report
}

// doubtTests records that more than the report's tests may have failed. The unknown error has no signature, or else
// it would be excused together with the test whose signature the report had.
func doubtTests(report *ci.Report) {
	if !report.OtherError {
		report.OtherError, report.OnlyChildren, report.Signature = true, false, ""
	}
}

// failedStage names the stage that failed. The log's lines of parallel stages are mixed, so Jenkins's own record comes
// first, where it has the plugin that shows it.
func (x *explainer) failedStage(ctx context.Context, b jenkins.Details, finding diagnose.Finding) string {
	if !b.Pipeline {
		return finding.Stage
	}
	stages, err := x.jenkins.FailedStages(ctx, b.ID)
	if err != nil || len(stages) == 0 || slices.Contains(stages, finding.Stage) {
		return finding.Stage
	}
	return shownName(stages[0])
}

// shownName makes a stage's or an agent's name fit to store. A pipeline chooses the former.
func shownName(name string) string { return fmt.Sprintf("%.200s", diagnose.Mask(name)) }
