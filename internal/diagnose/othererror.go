package diagnose

import (
	"regexp"
	"slices"
)

var (
	// testSummary is how runners end a run in which tests failed.
	testSummary = regexp.MustCompile(`(?i)\b[1-9]\d* (tests? )?(failed|failing|failures?)\b|\btests? (have |has )?fail(ed|ures?)|failing tests|Errors while running CTest|` +
		`^=+ .*\b\d+ errors?\b|^FAILED \(|test result: FAILED|\b(Failures|Failed|# FAIL): +[1-9]|^FAIL$|\bfails? locally`)
	// crashes end a whole program, and with it the tests that had yet to run.
	crashes    = regexp.MustCompile(`fatal exception: |Fatal Python error: |^terminate called |^panic: `)
	aboutTests = regexp.MustCompile(`(?i)\btests?\b|surefire`)
)

// otherError finds a line that shows that something other than a test failed. It errs towards finding one, since
// otherwise a flaky test could hide a real failure.
func (d digest) otherError(testsFailed bool) int {
	if i := slices.IndexFunc(d, (*line).failsOutsideTests); i >= 0 {
		return i
	}
	if i := d.first(timeout); i >= 0 {
		return i
	}
	// Each failure that Jenkins reports must be accounted for by a test.
	start, branchFailed, work := 0, false, d.lastWork()
	for end, l := range d {
		branchFailed = branchFailed || l.failsBranch()
		// At its end, a pipeline repeats the first branch's error.
		repeated := l.final && branchFailed && work >= 0 && d[work].parallel
		if !repeated && (l.failsBranch() || l.failsStep() || l.final && l.kind.isError()) {
			if i := d[start : end+1].unaccounted(testsFailed); i >= 0 {
				return start + i
			}
			start = end + 1
		}
	}
	return -1
}

func (l *line) failsOutsideTests() bool {
	if l.inTest { // among branches that run side by side, the test may be another branch's
		return l.parallel && l.branch == "" && isCompilerError(l)
	}
	return l.kind == native || l.kind == lint || l.kind == assertion && l.matches(crashes)
}

// unaccounted judges the lines that lead up to Jenkins's report of a failure. Unless failed tests account for it, it
// gives the line that best explains it.
func (d digest) unaccounted(testsFailed bool) int {
	tests := d.lastBefore(len(d), func(l *line) bool {
		return l.kind == failedTest || l.kind == assertion || !l.final && l.matches(testSummary)
	})
	since := d[tests+1:]
	if slices.ContainsFunc(since, func(l *line) bool {
		return l.kind.isError() && !l.inTest && !l.isVague() && (tests < 0 || !l.matches(aboutTests))
	}) {
		if i := since.lastTrouble(); i >= 0 {
			return tests + 1 + i
		}
		return d.lastWords()
	}
	work := d.lastBefore(len(d), func(l *line) bool { return l.kind != outcome && !l.final && !l.tidying && !isNoise(l) })
	var accounted bool
	switch {
	case work < 0: // a second report of the same failure
		accounted = true
	case tests < 0: // a quiet runner leaves its failures to the JUnit report
		accounted = !testsFailed && !d[work].afterTests
	case d[work].parallel:
		accounted = d[work].number-d[tests].number <= linesBefore
	default:
		accounted = d[work].step <= d[tests].step
	}
	if accounted {
		return -1
	}
	return d.lastWords()
}
