package diagnose

import (
	"regexp"
	"slices"
	"strings"
)

// digest is the lines kept of a log, in order. Its methods take and give
// indexes into it, and -1 for none.
type digest []*line

// beside gives up to n lines of the same branch, nearest first: those after line
// i if step is 1, and those before it if step is -1.
func (d digest) beside(i, step, n int) (found []int) {
	for j := i + step; j >= 0 && j < len(d) && len(found) < n; j += step {
		// Only in a parallel branch can lines that were not kept be another branch's.
		if d[i].branch == "" && d[j].number-d[j-step].number != step {
			break
		}
		if d[j].branch == d[i].branch {
			found = append(found, j)
		}
	}
	return found
}

func (d digest) first(k kind) int {
	return slices.IndexFunc(d, func(l *line) bool { return l.kind == k })
}

// lastBefore gives the last line before line i that matches.
func (d digest) lastBefore(i int, matches func(*line) bool) int {
	for i--; i >= 0 && !matches(d[i]); i-- {
	}
	return i
}

// end is where the build gave up; what follows is cleaning up, or the work of other branches.
func (d digest) end() int {
	end := slices.IndexFunc(d, func(l *line) bool { return l.kind == timeout || l.failsBranch() })
	if end < 0 {
		end = d.lastBefore(len(d), func(l *line) bool { return l.failsStep() })
	}
	if end >= 0 {
		return end
	}
	if end = d.lastBefore(len(d)-1, func(l *line) bool { return l.kind == echo }); end >= 0 {
		return end
	}
	return len(d) - 1
}

func (l *line) failsBranch() bool {
	return l.kind == outcome && strings.HasPrefix(l.body, "Failed in branch ")
}

// failsStep tells whether Jenkins says here that a step failed.
func (l *line) failsStep() bool {
	return l.kind == outcome && (strings.Contains(l.body, "script returned") || strings.HasSuffix(l.body, " as failure"))
}

// cause finds the line that best says why the build failed.
func (d digest) cause() int {
	// Branches that are still running can print errors long after the first has failed.
	if end := slices.IndexFunc(d, (*line).failsBranch); end >= 0 {
		own := d[end].branch
		for _, part := range []digest{d[:end+1].only(own), d[:end+1]} {
			if i := part.firstError(); i >= 0 {
				return slices.Index(d, part[i])
			}
		}
	}
	if i := d.firstError(); i >= 0 {
		return i
	}
	return d.lastWords()
}

// only gives the lines of one branch.
func (d digest) only(branch string) digest {
	return slices.DeleteFunc(slices.Clone(d), func(l *line) bool { return l.branch != branch })
}

// firstError finds the first line of the most telling kind.
func (d digest) firstError() int {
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
	for _, k := range []kind{assertion, timeout} {
		if i := d.first(k); i >= 0 {
			return i
		}
	}
	return d.lastTrouble()
}

// lastTrouble finds the most telling line in the last run of errors. Builds survive
// many an error from other tools, so the first of all is seldom the cause.
func (d digest) lastTrouble() int {
	const runGap = 12
	found, fallback, end, gap := -1, -1, d.end(), 0
	for i := len(d) - 1; i >= 0; i-- {
		l := d[i]
		if i+1 < len(d) && !l.matches(frame) && l.kind != outcome {
			gap += d[i+1].number - l.number
		}
		if !l.kind.isError() || l.matches(retrying) && !l.matches(lastTry) {
			continue
		}
		if found >= 0 && found <= end && (gap > runGap || l.step != d[found].step && !l.parallel && !d[found].final) {
			break
		}
		gap = 0
		if !l.isVague() {
			found = i
		} else if fallback < 0 {
			fallback = i
		}
	}
	if found < 0 {
		return d.raisedBy(fallback)
	}
	return d.rootOf(found)
}

// raisedBy gives the exception at the end of a Python traceback that begins at line i. For any other line it gives i.
func (d digest) raisedBy(i int) int {
	if i < 0 || d[i].body != tracebackBegins {
		return i
	}
	for _, j := range d.beside(i, 1, linesAfter) {
		if d[j].indent <= d[i].indent && d[j].kind != outcome {
			return j
		}
	}
	return i
}

// isVague tells whether an error only passes on another, or says no more than that something failed.
func (l *line) isVague() bool {
	return l.matches(vague) || !l.matches(heading) && len(l.body) < 80 && isGeneric(normalised(l.body))
}

// rootOf follows a Java exception to the innermost one that caused it.
func (d digest) rootOf(i int) int {
	for _, j := range d.beside(i, 1, recentLines) {
		if l := d[j]; strings.HasPrefix(l.body, "Caused by: ") && strings.Count(l.body, ": ") > 1 && !l.isVague() {
			i = j
		} else if !l.matches(frame) {
			break
		}
	}
	return i
}

var hasWords = regexp.MustCompile(`\pL{3}`)

// lastWords finds what the failing step said last, for a failure that no rule knows.
func (d digest) lastWords() int {
	const reach = 12
	end := d.end()
	if end < 0 {
		return -1
	}
	last, echoed, seen := -1, -1, 0
	for i := end; i >= 0 && seen < reach && (last < 0 || d[i].command == d[last].command || d[last].tidying && d[i].step == d[last].step); i-- {
		switch l := d[i]; {
		case l.kind == publisher:
			return i
		case l.kind == echo:
			echoed = i
		case l.kind == outcome || isNoise(l) || l.matches(frame) || !l.matches(hasWords):
		case l.kind == hint && !l.matches(passed):
			return i
		default:
			if seen++; last < 0 {
				last = i
			}
		}
	}
	if diff := d.diffEndingAt(last); diff >= 0 {
		return diff
	}
	switch {
	case echoed >= 0 && (last < 0 || d[last].matches(routine) || d[last].matches(passed)):
		return echoed
	case last >= 0 && !d[last].matches(passed):
		return last
	}
	return end
}

// diffEndingAt finds the first heading of the patch that line i is part of, as a check of formatting prints one.
func (d digest) diffEndingAt(i int) int {
	if i < 0 || d[i].indent == 0 && !strings.ContainsAny(d[i].body[:1], "+-") {
		return -1
	}
	return slices.IndexFunc(d[:i], func(l *line) bool { return l.step == d[i].step && strings.HasPrefix(l.body, "diff --git ") })
}

// statement gives line i, joined with the next if it is only a heading, such as "CMake Error at a.cmake:3 (message):".
func (d digest) statement(i int) string {
	const mostLines = 3
	text, open := display(d[i].text), d[i].matches(heading)
	for _, j := range d.beside(i, 1, mostLines) {
		next := d[j]
		if !open || next.kind == echo || next.kind == outcome || next.matches(frame) || next.matches(routine) {
			break
		}
		text += " " + display(next.body)
		// CMake wraps its messages.
		wrapped := strings.HasPrefix(d[i].body, "CMake Error") && len(next.body) > 60 && !strings.HasSuffix(next.body, ".")
		open = wrapped || next.matches(heading)
	}
	return shorten(strings.TrimSpace(text), shownRunes)
}
