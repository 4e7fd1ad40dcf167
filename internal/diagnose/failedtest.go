package diagnose

import (
	"regexp"
	"strings"
)

// FailedTest is one test that failed.
type FailedTest struct {
	Name string
	// Cause is the one line of its message, or "".
	Cause string
	// Signature is equal when this test fails in the same way at other times, paths, ports, ids and addresses.
	// It is never "".
	Signature string
}

const (
	testNameRunes = 200
	// testTextBytes is how much of a test's message, and of its output, is searched for the reason.
	testTextBytes = 64 << 10
)

// Test describes a failed test from what its runner reported. The output is used where the message says nothing.
// Both may be empty, or have many lines.
func Test(name, message, output string) FailedTest {
	name = TestName(name)
	cause := firstStatement(textLines(message))
	if isGeneric(normalised(cause)) {
		if reason := reasonIn(textLines(output)); reason != "" {
			cause = reason
		}
	}
	return FailedTest{Name: name, Cause: display(cause), Signature: hashOf(name + "\n" + normalised(wrappers.ReplaceAllString(cause, "$1")))}
}

// TestName makes a test's name fit to store and show.
func TestName(name string) string {
	return shorten(strings.TrimSpace(Mask(printable(name))), testNameRunes)
}

// wrappers are the exceptions that only carry another from one thread to the next.
var wrappers = regexp.MustCompile(`^(?:[\w.]+\.(?:Execution|Completion|Runtime)Exception: )+(\S)`)

// textLines gives the cleaned and masked lines at the start and the end of a text.
func textLines(text string) (lines []string) {
	var key keyBlock
	var all []string
	size := 0
	_ = eachLine(strings.NewReader(text), func(b []byte) { // reading a string cannot fail
		if !key.holds(b) {
			all, size = append(all, string(b)), size+len(b)
		}
	})
	read := 0
	for _, l := range all {
		if read < testTextBytes/2 || size-read <= testTextBytes/2+len(l) {
			if plain := strings.TrimSpace(Mask(printable(l))); plain != "" {
				lines = append(lines, plain)
			}
		}
		read += len(l)
	}
	return lines
}

var (
	// position is a line that only says where a check failed.
	position = regexp.MustCompile(`^(\S+:\d+|\S+\(\d+\)|unknown file)(: Failure|: FAILED:|:)?$`)
	// comparison is a line that gives one side of a failed comparison.
	comparison = regexp.MustCompile(`^(Actual|Expected|Which is|but|got|Received|left|right) ?:|^with expansion`)
	dumpBegins = regexp.MustCompile(`^(Timestamp|Stack trace|Traceback|Google Test trace)\b`)
	// tapField is a field of a TAP result that reads the same for every failure.
	tapField = regexp.MustCompile(`^(severity|failureType|operator): \S+$`)
	// reasons are the forms in which a test's output says why it failed, the surest first.
	reasons = compileAll(
		`(ERROR|WARNING): \w+Sanitizer: |: runtime error: `,
		`(:\d+|^unknown file): (Failure|FAILED:)$`,
		`^E   +[A-Za-z][\w.]*(: |$)|^E   +assert |^E .*Check failed: `,
		`^E   +\S`,
		`Assertion .* failed|^terminate called |Check failed: |panicked at |^panic: |fatal exception: |Fatal Python error`,
		`^[\w.$:]*(Error|Exception|Failure|Failed\w*)(: |$)`,
		`(?i)\b(error|fatal)\b ?:|^\S+_test\.go:\d+: `,
		`(?i)\b(expected|assert\w*|want|mismatch|fail(ed|ure)?|timed out|crashed|segmentation fault)\b`,
	)
)

const tracebackBegins = "Traceback (most recent call last):"

// firstStatement gives the first line, joined with the few that complete it.
func firstStatement(lines []string) string {
	const mostLines = 5
	if len(lines) > 1 && position.MatchString(lines[0]) {
		lines = lines[1:]
	}
	if len(lines) == 0 {
		return ""
	}
	if strings.HasSuffix(lines[0], tracebackBegins) {
		if reason := reasonIn(lines[1:]); reason != "" {
			return reason
		}
	}
	parts := []string{strings.TrimPrefix(lines[0], "E   ")}
	equality := strings.HasPrefix(lines[0], "Expected equality") // gtest lists both sides below
	for n, next := range lines[1:min(len(lines), mostLines)] {
		completes := equality || comparison.MatchString(next) || heading.MatchString(lines[n])
		if !completes || frame.MatchString(next) || dumpBegins.MatchString(next) || position.MatchString(next) || strings.HasPrefix(next, "[") {
			break
		}
		parts = append(parts, strings.TrimPrefix(next, "E   "))
	}
	return strings.Join(strings.Fields(strings.Join(parts, " ")), " ")
}

// reasonIn finds the statement in a test's output that says why it failed, or gives "".
func reasonIn(lines []string) string {
	for _, reason := range reasons {
		for i, l := range lines {
			if reason.MatchString(l) && !frame.MatchString(l) && !tapField.MatchString(l) &&
				!strings.HasPrefix(l, "[  FAILED  ]") && !strings.HasSuffix(l, tracebackBegins) {
				return firstStatement(lines[i:])
			}
		}
	}
	return ""
}
