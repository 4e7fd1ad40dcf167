package ci

import (
	"fmt"
	"slices"

	"ci-bot/internal/build"
	"ci-bot/internal/config"
)

// Report is what an examination found. All its text comes from the subject's code.
type Report struct {
	Run string `json:"run"`

	Excerpt []string `json:"excerpt,omitempty"`
	Cause   string   `json:"cause,omitempty"` // the one line that says why, which may join several of Excerpt
	// Signature is the same for the same error elsewhere, and empty for a generic one.
	Signature      string   `json:"signature,omitempty"`
	Infrastructure string   `json:"infrastructure,omitempty"` // the line that blames the machine
	Tests          []string `json:"tests,omitempty"`          // the first few tests that failed
	FailedTests    int      `json:"failedTests,omitempty"`    // how many did, which may be more than are listed

	// TestFailures lists up to MaxTestFailures of the tests that failed. A report of an older format has only Tests.
	TestFailures []TestFailure `json:"testFailures,omitempty"`
	// OtherError says that something other than a test failed too, such as a compiler or another stage. Cause and
	// Signature then describe that error, and excusing every test does not excuse the build.
	OtherError bool `json:"otherError,omitempty"`

	Locations []Location `json:"locations,omitempty"` // as the log names them

	Stage string `json:"stage,omitempty"` // the stage that failed
	Agent string `json:"agent,omitempty"` // the machine that it ran on

	// Children holds the failed builds that this one started, at any depth, and a matrix project's failed runs.
	Children []ChildBuild `json:"children,omitempty"`
	// OnlyChildren says that nothing failed in this build itself. Cause is then that of a child.
	OnlyChildren bool `json:"onlyChildren,omitempty"`
	// MoreChildren says that others may have failed too, which were past the limits or could not be read.
	MoreChildren bool `json:"moreChildren,omitempty"`

	// KnownFlakes says that State.AllFlaky held when the report was made. It is set only for a project that retries flakes.
	KnownFlakes bool `json:"knownFlakes,omitempty"`
	// MostUrgent is the one line of the failure that mattered most when the report was made, if there were several.
	MostUrgent string `json:"mostUrgent,omitempty"`
	// Retested lists those of a retry's flaky tests that ran and passed.
	Retested []PlacedTest `json:"retested,omitempty"`

	Sizes    []Size   `json:"sizes,omitempty"`
	Problems []string `json:"problems,omitempty"` // broken artifact rules
	// Links says where the artifacts are that the summary links to, by their Size.Path.
	Links map[string]ArchivedFile `json:"links,omitempty"`

	// Unread says why the log or an artifact could not be read.
	Unread string `json:"unread,omitempty"`
}

// MaxTestFailures is how many failed tests a report lists.
const MaxTestFailures = 100

// TestFailure is one test that failed.
type TestFailure struct {
	Name  string `json:"name"`
	Cause string `json:"cause,omitempty"` // the one line of its message
	// Signature is the same when this test fails in the same way elsewhere.
	Signature string `json:"signature"`
}

// ChildBuild is a failed build that a run's build started. Its own report has no children.
type ChildBuild struct {
	Job    string `json:"job"`
	Number int    `json:"number"`
	// Configuration names a matrix project's run, such as "os=linux,compiler=gcc".
	Configuration string `json:"configuration,omitempty"`
	// Report is nil for a build outside its parent's folder, which gets only a link.
	Report *Report `json:"report,omitempty"`
}

// Headline is the one line that best says what failed.
func (r *Report) Headline() string {
	if lines := slices.Concat(r.Problems, r.Tests, r.Excerpt); r.Cause == "" && len(lines) > 0 {
		return lines[0]
	}
	return r.Cause
}

// TotalBytes is the size of all the artifacts that were measured.
func (r *Report) TotalBytes() (total int64) {
	for _, size := range r.Sizes {
		total += size.Bytes
	}
	return total
}

// BrokeRule reports whether the run's build succeeded, and its artifacts failed it.
func (r *Run) BrokeRule() bool {
	return r.Outcome == build.Failed && r.Report != nil && len(r.Report.Problems) > 0
}

// Size is an artifact's size. Base is its size in the base branch's latest build, or zero.
type Size struct {
	Path  string `json:"path"`
	Bytes int64  `json:"bytes"`
	Base  int64  `json:"base,omitempty"`
}

// ArchivedFile is a file in the archive of a build, or of one run of a matrix project's build.
type ArchivedFile struct {
	Job           string `json:"job"`
	Number        int    `json:"number"`
	Configuration string `json:"configuration,omitempty"`
	Path          string `json:"path"`
}

// Change says how the size differs from the base's: "+13 MB (+72.2%)".
func (s Size) Change() string {
	sign, by := "+", s.Bytes-s.Base
	if by == 0 {
		return "none"
	} else if by < 0 {
		sign, by = "-", -by
	}
	return fmt.Sprintf("%s%s (%[1]s%.1[3]f%%)", sign, config.Size(by), float64(by)*100/float64(s.Base))
}
