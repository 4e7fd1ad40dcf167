package examine

import (
	"cmp"
	"context"
	"path"
	"slices"
	"strings"

	"ci-bot/internal/call"
	"ci-bot/internal/ci"
	"ci-bot/internal/diagnose"
	"ci-bot/internal/jenkins"
)

// The limits on following one run's failure into other builds.
const (
	maxChildDepth = 3  // a child of a child of a child
	maxChildren   = 10 // failed ones, at all depths together
	maxLookups    = 50 // builds that are looked up, whether or not they turn out to be failed children
	maxChildTests = 20 // failed tests that a child's report lists
)

// failedChildren is what is known of the builds that one build started itself, and that failed.
type failedChildren struct {
	reports []*ci.Report
	// unexplained says that others failed or may have, and that their logs were not read.
	unexplained bool
	aborted     bool // one of them was
	// count includes those that the build stopped, and those that could not be looked up. The log cannot give it: it
	// may call one child by two names, and does not give the result of a build that has set its display name.
	count int
}

func (c failedChildren) any() bool { return len(c.reports) > 0 || c.unexplained }

// followChildren explains the failed runs of a matrix build, and the failed children that a build's log names.
func (x *explainer) followChildren(ctx context.Context, parent jenkins.Details, finding diagnose.Finding, depth int) (children failedChildren) {
	var candidates []jenkins.BuildID
	for _, run := range parent.Runs {
		if run.Failed() {
			candidates = append(candidates, run.ID)
		}
	}
	for _, child := range finding.Children {
		if child.Result != "SUCCESS" {
			candidates = append(candidates, jenkins.BuildID{Job: child.Job, Number: child.Number})
		}
	}
	leftOut := finding.MoreChildren
	var seen []jenkins.BuildID
	for _, id := range candidates {
		if depth == maxChildDepth || x.lookups == maxLookups {
			leftOut = true
			children.count++
			continue
		}
		x.lookups++
		child, err := x.lookUp(ctx, id, parent)
		if err == nil && (!child.StartedBy(parent) || child.Result == "" || child.Result == "SUCCESS" || slices.Contains(seen, child.ID)) {
			continue
		}
		seen = append(seen, child.ID)
		children.count++
		switch {
		case err != nil:
			x.noteSetback(err)
			leftOut = true
		case !child.Failed(), x.isListed(child.ID):
		case len(x.children) == maxChildren:
			leftOut = true
		default:
			children.aborted = children.aborted || child.Result == "ABORTED"
			if report := x.addChild(ctx, child, parent, depth+1); report != nil {
				children.reports = append(children.reports, report)
			} else {
				children.unexplained = true
			}
		}
	}
	x.moreChildren, children.unexplained = x.moreChildren || leftOut, children.unexplained || leftOut
	return children
}

// lookUp reads a possible child. A log calls a job by its display name, which is usually its name too.
func (x *explainer) lookUp(ctx context.Context, id jenkins.BuildID, parent jenkins.Details) (jenkins.Details, error) {
	if slices.ContainsFunc(strings.Split(id.Job, "/"), func(name string) bool { return strings.Trim(name, ".") == "" }) {
		return jenkins.Details{}, nil // no job has such a name, and in an address it would lead elsewhere
	}
	child, err := x.jenkins.Details(ctx, id)
	if call.Is(err, call.Denied) {
		// If the parent can be read, the refusal will not pass: ci-bot's user has Job/Discover on this job, but not Job/Read.
		if _, parentErr := x.jenkins.Details(ctx, parent.ID); parentErr == nil {
			err = &call.Failure{Cause: call.Missing, Reason: call.AsFailure(err).Reason}
		}
	}
	if id.Configuration != "" || child.StartedBy(parent) || err != nil && !call.Is(err, call.Missing) {
		return child, err
	}
	job, searchErr := x.jenkins.JobByDisplayName(ctx, id.Job)
	switch {
	case call.Is(searchErr, call.Missing), job == id.Job:
		return child, err
	case searchErr != nil:
		return child, searchErr
	}
	return x.jenkins.Details(ctx, jenkins.BuildID{Job: job, Number: id.Number})
}

func (x *explainer) isListed(id jenkins.BuildID) bool {
	return slices.ContainsFunc(x.children, func(c ci.ChildBuild) bool {
		return strings.EqualFold(c.Job, id.Job) && c.Number == id.Number && c.Configuration == id.Configuration
	})
}

// addChild lists a failed child, followed by its own. It returns its report, or nil if its log must stay in Jenkins.
func (x *explainer) addChild(ctx context.Context, child, parent jenkins.Details, depth int) *ci.Report {
	listed := ci.ChildBuild{Job: child.ID.Job, Number: child.ID.Number, Configuration: child.ID.Configuration}
	if inFolderOf(parent.ID.Job, child.ID.Job) {
		listed.Report = &ci.Report{}
	}
	x.children = append(x.children, listed)
	if listed.Report == nil {
		return nil
	}
	if finding, err := x.readLog(ctx, child.ID); err != nil {
		x.noteSetback(err)
		*listed.Report = ci.Report{OtherError: true, Unread: whyUnread(err)}
	} else {
		*listed.Report = x.explain(ctx, child, finding, depth)
	}
	return listed.Report
}

// inFolderOf reports whether a job is in its parent's folder, or below it. The top level does not count as holding its
// folders, or a pull request's pipeline could publish the log of any job that it can start.
func inFolderOf(parent, job string) bool {
	folder, _ := path.Split(strings.ToLower(parent))
	if folder == "" {
		return !strings.Contains(job, "/")
	}
	return strings.HasPrefix(strings.ToLower(job), folder)
}

// passOn corrects the report of a build with failed children. Its log's line about a child is no error of its own, and
// must not make it look like every other build whose child failed.
func (c failedChildren) passOn(report *ci.Report, finding diagnose.Finding) {
	if diagnose.NamesChild(report.Cause) {
		report.Signature = ""
	}
	// With tests of its own, the report already says whether they are all that failed.
	if report.FailedTests > 0 {
		return
	}
	if report.OtherError = finding.FailedItself || finding.FailedBranches > c.count || report.Infrastructure != ""; report.OtherError {
		return
	}
	report.OnlyChildren, report.Signature = true, ""
	// The best line for the parent is that of a child whose machine is not to blame.
	for _, child := range slices.Backward(c.reports) {
		if child.Infrastructure == "" || !slices.ContainsFunc(c.reports, func(r *ci.Report) bool { return r.Infrastructure == "" }) {
			report.Cause = cmp.Or(child.Cause, report.Cause)
		}
	}
}
