package diagnose

import (
	"regexp"
	"slices"
	"strings"
)

// digest is the lines kept of a log, in order. Its methods take and give
// indexes into it, and -1 for none.
type digest []*line

// beside gives up to n lines of the same stage, nearest first: those after line
// i if step is 1, and those before it if step is -1.
func (d digest) beside(i, step, n int) (found []int) {
	for j := i + step; j >= 0 && j < len(d) && len(found) < n; j += step {
		// Only in a parallel stage can lines that were not kept be another stage's.
		if d[i].stage == "" && d[j].number-d[j-step].number != step {
			break
		}
		if d[j].stage == d[i].stage {
			found = append(found, j)
		}
	}
	return found
}

func (d digest) first(k kind) int {
	return slices.IndexFunc(d, func(l *line) bool { return l.kind == k })
}

var (
	probe      = regexp.MustCompile(`\bconftest\.c|CMakeTmp|CMakeScratch`)
	testStarts = regexp.MustCompile(`^\[ RUN +\]`)
	testPasses = regexp.MustCompile(`^\[ +OK \]`)
)

// dismissHarmless demotes what only looks like a cause: warnings, the probes of
// a configure step, and the output of a test that went on to pass.
func (d digest) dismissHarmless() {
	for i, l := range d {
		if l.kind <= echo {
			continue
		}
		warns := warning.MatchString(l.body) && l.kind != custom && !strings.Contains(l.body, "Sanitizer: ")
		if warns || probe.MatchString(l.body) && l.kind == native || d.inPassingTest(i) {
			l.kind = hint
		}
	}
}

func (d digest) inPassingTest(i int) bool {
	for n, j := range d.beside(i, 1, linesAfter) {
		switch l := d[j]; {
		case testPasses.MatchString(l.body):
			return true
		case n == 0 && d[i].kind != failedTest && (l.body == "PASSED" || l.body == "ok"):
			return true
		case l.kind == echo || l.kind == failedTest || testStarts.MatchString(l.body):
			return false
		}
	}
	return false
}

// end is where the build gave up; what follows is cleaning up.
func (d digest) end() int {
	end := len(d) - 1
	for i := end; i >= 0; i-- {
		if d[i].kind == echo && !strings.HasPrefix(d[i].body, "Finished: ") && i < len(d)-1 {
			return i
		}
	}
	return end
}

// cause finds the first line of the most telling kind.
func (d digest) cause() int {
	if i := d.first(native); i >= 0 {
		return i
	}
	if i := d.first(failedTest); i >= 0 {
		// ctest names a program, and then the program names the test.
		if strings.Contains(d[i].body, "***") {
			for _, j := range d.beside(i, 1, linesAfter) {
				if strings.HasPrefix(d[j].body, "[  FAILED  ]") && d[j].kind == failedTest {
					return j
				}
			}
		}
		return i
	}
	if i := d.first(assertion); i >= 0 {
		return i
	}
	return d.lastTrouble()
}

// lastTrouble finds the start of the last run of errors. Builds survive many an
// error from other tools, so the first of all is seldom the cause.
func (d digest) lastTrouble() int {
	const runGap = 12
	found, end := -1, d.end()
	for i := len(d) - 1; i >= 0; i-- {
		l := d[i]
		if l.kind != problem && !l.kind.isInfrastructure() || strings.HasPrefix(l.body, "Traceback") || retrying.MatchString(l.body) {
			continue
		}
		if found >= 0 && found <= end && d[found].number-l.number > runGap {
			break
		}
		found = i
	}
	return found
}
