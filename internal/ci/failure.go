package ci

import (
	"cmp"
	"slices"
	"strings"
)

// FailureKey is equal for failures that are alike. Together with a variant, it identifies a failure.
type FailureKey struct {
	Test      string `json:"test,omitempty"`      // empty for an error that is no test's, such as a compiler's
	Signature string `json:"signature,omitempty"` // empty for a generic error, which is like no other
}

// Failure is one thing that went wrong in a run's build, or in a build that it started.
type Failure struct {
	FailureKey
	Cause          string
	Infrastructure string // the line that blames the machine, if this failure is the machine's
	// Child is the build in which it happened, or nil for the run's own.
	Child *ChildBuild
}

// Line is the failure's cause, after the name of its test if it has one.
func (f Failure) Line() string {
	if f.Test == "" || strings.Contains(f.Cause, f.Test) {
		return f.Cause
	}
	return strings.TrimSuffix(f.Test+": "+f.Cause, ": ")
}

// Failures lists what went wrong in the build and in its children. It returns at least one failure.
func (r *Report) Failures() []Failure {
	all := r.ownFailures(nil)
	for i := range r.Children {
		child := &r.Children[i]
		all = append(all, cmp.Or(child.Report, &Report{}).ownFailures(child)...)
	}
	return all
}

// ownFailures leaves out the error with which a build merely ends because a test or a child has failed.
func (r *Report) ownFailures(child *ChildBuild) (all []Failure) {
	hasChildren := len(r.Children) > 0 || child != nil && r.OnlyChildren // a child's own children are listed beside it
	if r.OtherError || r.Infrastructure != "" || len(r.TestFailures) == 0 && !hasChildren {
		all = append(all, Failure{FailureKey{"", r.Signature}, cmp.Or(r.Headline(), r.Infrastructure), r.Infrastructure, child})
	}
	for _, test := range r.TestFailures {
		f := Failure{FailureKey: FailureKey{test.Name, test.Signature}, Cause: test.Cause, Child: child}
		if f.Cause == "" && len(r.TestFailures) == 1 && all == nil { // the log's cause can only be this test's
			f.Cause = r.Cause
		}
		if r.Infrastructure != "" && strings.Contains(test.Cause, r.Infrastructure) {
			f.Infrastructure = r.Infrastructure
		}
		all = append(all, f)
	}
	return all
}

// ComparableFailures lists the keys of the failures that other runs can be compared with, each once.
func (r *Report) ComparableFailures() (keys []FailureKey) {
	seen := map[FailureKey]bool{}
	for _, f := range r.Failures() {
		if f.Signature != "" && f.Infrastructure == "" && !seen[f.FailureKey] {
			keys, seen[f.FailureKey] = append(keys, f.FailureKey), true
		}
	}
	return keys
}

// UnlistedTests counts the build's own failed tests that Failures leaves out. A report of an older format has one
// signature for the whole build, which can stand for one test at most.
func (r *Report) UnlistedTests() int {
	listed := len(r.TestFailures)
	if listed == 0 && r.Infrastructure == "" {
		listed = 1
	}
	return max(r.FailedTests-listed, 0)
}

// Incomplete reports whether something may have failed that Failures does not list.
func (r *Report) Incomplete() bool {
	return r.UnlistedTests() > 0 || r.MoreChildren || r.Unread != "" ||
		slices.ContainsFunc(r.Children, func(c ChildBuild) bool { return c.Report != nil && c.Report.Incomplete() })
}

// OnlyInfrastructure returns the line that blames the machine if that is all that went wrong, and otherwise "".
func (r *Report) OnlyInfrastructure() string {
	all := r.Failures()
	if r.Incomplete() || slices.ContainsFunc(all, func(f Failure) bool { return f.Infrastructure == "" }) {
		return ""
	}
	return all[0].Infrastructure
}
