package diagnose

import (
	"slices"
	"strings"
)

// NamesChild reports whether a line is one in which Jenkins tells of a child build or of a matrix project's run.
func NamesChild(text string) bool {
	return childLine.MatchString(text) || strings.Contains(text, " completed with result ")
}

// failedItself tells whether the log shows a failure that none of these children accounts for.
func (d digest) failedItself(children []Child) bool {
	branches := 0
	for _, l := range d {
		// The build step ends a pipeline with an exception of its own.
		ofChild := NamesChild(l.body) || strings.Contains(l.body, "FlowInterruptedException") || strings.Contains(l.body, "ErrorAction$ErrorId")
		switch {
		case l.failsBranch():
			branches++
		case l.failsStep(), l.kind == timeout, l.kind == native, l.kind == lint, l.final && l.kind.isError() && !ofChild:
			return true
		}
	}
	return branches > len(slices.DeleteFunc(slices.Clone(children), func(c Child) bool { return c.Result == "SUCCESS" }))
}
