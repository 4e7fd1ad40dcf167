package diagnose

import (
	"regexp"
	"slices"
	"strings"
)

var (
	probe      = regexp.MustCompile(`\bconftest\.c|CMakeTmp|CMakeScratch`)
	testStarts = regexp.MustCompile(`^\[ RUN +\]`)
	testPasses = regexp.MustCompile(`^\[ +OK \]`)
	// severe is an error although it has the word "warning".
	severe = regexp.MustCompile(`Sanitizer: |DATA RACE|(?i:\berror\b[^:]*: .*\bwarning|treated as error)|^\[WARNINGS\]`)
	// tolerated is an error that a program reports and then lives with.
	tolerated = regexp.MustCompile(`(?i)could not load dynamic library|\bdlerror: |\b(ignoring|ignored|non-fatal)\b|pip's dependency resolver does not|^Exception ignored|^debconf: `)
)

// dismissHarmless demotes what only looks like a cause: warnings, the probes of a configure step, quoted source, the
// output of a test that went on to pass, and errors that the build got past.
func (d digest) dismissHarmless() {
	for i, l := range d {
		if l.kind == outcome && l.body == "Retrying" {
			d.dismissAttempt(i)
		}
		if !l.kind.isError() || l.kind == custom && !d.inPassingTest(i) {
			continue
		}
		warns := l.matches(warning) && l.kind != lint && !l.matches(severe) && !l.matches(lastTry)
		tolerates := l.kind != failedTest && l.kind != assertion && l.kind != lint && !isCompilerError(l) && l.matches(tolerated)
		if strings.HasPrefix(l.body, "CMake Error") && l.kind == native && testSummary.MatchString(d.statement(i)) && d[:i].first(failedTest) >= 0 {
			l.kind = echo // a script that ran the tests says that they failed
		}
		if d.isOutlived(i) {
			l.kind = problem
		}
		if warns || tolerates || l.matches(probe) && l.kind == native || d.inPassingTest(i) || d.isQuotedSource(i) {
			l.kind = hint
		}
	}
	d.dismissEarlierStages()
}

var loaderError = regexp.MustCompile(`cannot open shared object|[Ss]ymbol not found|undefined symbol: |DLL load failed|: runtime error: `)

// isOutlived tells whether line i is a loader's or a checker's error after which the build ran on for long. Programs
// try to load optional libraries, and carry on without them.
func (d digest) isOutlived(i int) bool {
	l := d[i]
	if l.kind != native || l.inTest && strings.HasPrefix(l.body, "E  ") || !l.matches(loaderError) {
		return false
	}
	after := d.beside(i, 1, linesAfter)
	return d[len(d)-1].number-l.number > linesAfter && !slices.ContainsFunc(after, func(j int) bool {
		return d[j].kind == echo || d[j].kind == outcome || d[j].kind == failedTest
	})
}

var compilerForm = regexp.MustCompile(compilerError)

func isCompilerError(l *line) bool { return l.kind == native && l.matches(compilerForm) }

// dismissAttempt demotes the step that the retry step at line i is about to run again.
func (d digest) dismissAttempt(i int) {
	d[i].kind = plain
	last := d.lastBefore(i, func(l *line) bool { return l.kind != outcome })
	for j := i - 1; j >= 0 && (j > last || !d[j].parallel && d[j].step == d[last].step); j-- {
		d[j].kind = min(d[j].kind, hint)
	}
}

func (d digest) inPassingTest(i int) bool {
	for n, j := range d.beside(i, 1, linesAfter) {
		switch l := d[j]; {
		case l.matches(testPasses):
			// Among branches that run side by side, the test may be another branch's.
			return d[i].kind != failedTest && (!l.parallel || l.branch != "" || !isCompilerError(d[i]))
		case n == 0 && d[i].kind != failedTest && (l.body == "PASSED" || l.body == "ok"):
			return true
		case l.kind == echo || l.kind == outcome || l.kind == failedTest || l.matches(testStarts):
			return false
		}
	}
	return false
}

var quotedSource = regexp.MustCompile(`^(\d+ +\| |raise \w|except \w|throw new |(echo|printf?)[ (]+["'])`)

func (d digest) isQuotedSource(i int) bool {
	inTraceback := i > 0 && strings.HasPrefix(d[i-1].body, `File "`) && d[i].indent > d[i-1].indent
	return inTraceback || d[i].matches(quotedSource)
}

// dismissEarlierStages demotes the errors of stages that passed. A stage did if another ran after it, it did not end
// in an error, and neither a test nor Jenkins said that it had failed.
func (d digest) dismissEarlierStages() {
	last := d.lastWork()
	if last < 0 || d[last].stage == "" {
		return
	}
	// Without a failed step, something let the build go on and marked it as failed.
	if !slices.ContainsFunc(d[last:], func(l *line) bool { return l.failsStep() || l.failsBranch() || l.final && l.kind.isError() }) {
		return
	}
	failed := func(l *line) bool { return l.kind == outcome || l.kind == failedTest || l.kind == timeout }
	for start := 0; start < last; {
		end := start + 1
		for end <= last && (d[end].stage == d[start].stage || d[end].parallel && d[start].parallel) {
			end++
		}
		// A finally block can run a stage after one that failed.
		stage := d[start:end]
		work := stage.lastWork()
		endsBadly := work >= 0 && (stage[work].kind == echo || stage[work].kind.isError())
		if end <= last && !endsBadly && !slices.ContainsFunc(d[start:end+1], failed) {
			for _, l := range stage {
				l.kind = min(l.kind, hint)
			}
		}
		start = end
	}
}
