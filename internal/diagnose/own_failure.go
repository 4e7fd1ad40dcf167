package diagnose

import "strings"

// NamesChild reports whether a line is one in which Jenkins tells of a child build or of a matrix project's run.
func NamesChild(text string) bool {
	return childLine.MatchString(text) || strings.Contains(text, " completed with result ")
}

// ownFailures tells whether the log shows a failure that no child can account for, and counts its failed branches.
func (d digest) ownFailures() (failed bool, branches int) {
	for _, l := range d {
		// The build step ends a pipeline with an exception of its own.
		ofChild := NamesChild(l.body) || strings.Contains(l.body, "FlowInterruptedException") || strings.Contains(l.body, "ErrorAction$ErrorId")
		switch {
		case l.failsBranch():
			branches++
		case l.failsStep(), l.kind == timeout, l.kind == native, l.kind == lint, l.final && l.kind.isError() && !ofChild:
			failed = true
		}
	}
	return failed, branches
}
