// Package diagnose tells from a build's log why the build failed.
//
// A log comes from a pull request's code, so nothing is assumed about it. It is
// read once, in memory that does not grow with it, and all text handed back is
// valid UTF-8 of bounded length, without control characters or secrets of
// well-known shapes. That text is not escaped
// for Markdown. The same log and options always give the same finding.
package diagnose

import (
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
)

const (
	// DefaultLines is the most lines in an excerpt, unless Options say otherwise.
	DefaultLines = 30
	// Gap stands in an excerpt where lines were left out.
	Gap = "..."
)

// Options adjust Read. The zero value is ready for use.
type Options struct {
	// Lines is the most lines of the log in the excerpt; 0 means DefaultLines.
	Lines int
	// Infrastructure holds the admins' own patterns. They are matched against
	// cleaned lines, beside the built-in ones.
	Infrastructure []*regexp.Regexp
}

// Finding is what a log says about its failure.
type Finding struct {
	// Excerpt is the lines that explain the failure, in the log's order, with a
	// Gap between those that were not neighbours.
	Excerpt []string
	// Cause is the one line that says why the build failed, or "" for an empty log. Where a tool
	// spreads that over several lines, such as a test's name and its message, they are joined.
	Cause string
	// Signature is equal for the same error in other directories and at other
	// times. It is "" where the log has only generic lines, such as an exit code.
	Signature string
	// Infrastructure is the line showing that the machine or the network was the
	// cause. It starts retries, so in doubt it is "".
	Infrastructure string

	// Tests lists the first MaxTests of the tests that the log says failed, and FailedTests counts them all.
	Tests       []FailedTest
	FailedTests int
	// OtherError says that something other than a test failed, so that excusing every test does not excuse the build.
	// Cause and Signature then describe that error.
	OtherError bool

	// Locations lists up to MaxLocations lines of source that the errors name.
	Locations []Location

	// Stage and Agent say where the build failed. Each is "" if the log leaves it in doubt.
	Stage, Agent string
	// Children lists up to MaxChildren builds that this one started. MoreChildren says that some which may have
	// failed were left out.
	Children     []Child
	MoreChildren bool
	// FailedItself says that the build has a failure of its own, whatever became of its children.
	FailedItself bool
	// FailedBranches counts the parallel branches that failed. A failed child accounts for at most one.
	FailedBranches int
}

// Read reads a failed build's log to its end. Only r can make it fail.
func Read(r io.Reader, o Options) (Finding, error) {
	if o.Lines <= 0 {
		o.Lines = DefaultLines
	}
	c := newCollector(o.Infrastructure)
	if err := eachLine(r, c.add); err != nil {
		return Finding{}, fmt.Errorf("reading the log: %w", err)
	}
	log := c.finish()
	log.dismissHarmless()
	log = log.withoutAfterwards()

	var f Finding
	f.Tests, f.FailedTests = c.tests.finish()
	cause := f.explain(log)
	f.Excerpt = log.excerpt(cause, o.Lines)
	f.Locations = log.locations(c.pipeline.workspaces)
	f.Stage, f.Agent = c.pipeline.locate(log, cause)
	f.Children, f.MoreChildren = c.pipeline.listChildren(), c.pipeline.moreChildren
	f.FailedItself, f.FailedBranches = log.ownFailures()
	return f, nil
}

// IsAbort reports whether a cause only says that a person stopped the build. That is no error to compare with others.
func IsAbort(cause string) bool { return strings.HasPrefix(cause, "Aborted by ") }

// explain fills in what failed and whose fault it was, and gives the line of the cause.
func (f *Finding) explain(log digest) (cause int) {
	if cause = log.infrastructure(f.Tests, f.FailedTests); cause >= 0 {
		f.Infrastructure, f.OtherError = strings.TrimSpace(display(log[cause].text)), true
		f.Cause, f.Signature = f.Infrastructure, log.signature(cause)
		return cause
	}
	log.dismissFaults()
	if cause = log.cause(); cause < 0 {
		return cause
	}
	other := log.otherError(f.FailedTests > 0)
	ofTest := log[cause].kind == failedTest || log[cause].kind == assertion || log[cause].inTest
	if f.OtherError = other >= 0; f.OtherError && ofTest && (f.FailedTests > 0 || log[other].kind.isError()) {
		cause, ofTest = other, false
	}
	// A line that no rule knows may be only the last thing that was printed, and says nothing of other builds.
	if f.Cause = log.statement(cause); log[cause].kind.isError() && !IsAbort(f.Cause) {
		f.Signature = log.signature(cause)
	}
	// A runner names a test on one line, and gives the reason on another.
	if ofTest && log[cause].kind != native && f.FailedTests > 0 {
		f.Signature = f.Tests[0].Signature
		if i := slices.IndexFunc(f.Tests, func(t FailedTest) bool { return !isGeneric(normalised(t.Cause)) }); i >= 0 {
			f.Cause, f.Signature = shorten(f.Tests[i].Name+": "+f.Tests[i].Cause, shownRunes), f.Tests[i].Signature
		}
	}
	return cause
}
