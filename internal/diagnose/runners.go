package diagnose

import (
	"bytes"
	"hash/maphash"
	"regexp"
	"slices"
	"strings"
)

const (
	// MaxTests is how many failed tests a Finding lists.
	MaxTests = 100
	// maxCounted is how many failed tests are told apart. Past that, one that is named twice counts twice.
	maxCounted = 200_000
	// Of a test's output, this many lines are kept from the start, and as many of those that look like errors.
	outputLines = 20
	maxBranches = 64
)

type runner uint8

const (
	otherRunner runner = iota
	ctest
	gtest
	pytest
	pytestSection // the heading of a test's report, which has only the last parts of its name
)

// testResults are the lines that say a test failed. The first group is its name, and the second its message, if any.
var testResults = []struct {
	runner  runner
	pattern *regexp.Regexp
	// outputFollows says that the lines below are about this test.
	outputFollows bool
}{
	{gtest, regexp.MustCompile(`^\[  FAILED  \] ([^\s,]+\.[^\s,]+)`), false},
	{ctest, regexp.MustCompile(`^\d+/\d+ Test +#\d+: (.+?) ?\.*(?:\*\*\*|\b)((?:Failed|Exception|Timeout|Not Run|Subprocess \w+|Child \w+).*?) +[\d.]+ sec$`), true},
	{ctest, regexp.MustCompile(`^\d+ - (.+) \((Failed|SEGFAULT|Timeout|ILLEGAL|NUMERICAL|OTHER_FAULT|BAD_COMMAND|Not Run|(?:Subprocess|Child) \w+)\)`), false},
	{pytestSection, regexp.MustCompile(`^_+ (?:ERROR (?:at \w+ of|collecting) )?(\S.*?) _+$`), true},
	{pytest, regexp.MustCompile(`^(?:\[gw\d+\] )?(?:\[ *\d+%\] )?(?:FAILED|ERROR) (\S+\.py(?:::[^\s\[]+(?:\[.*?\])?)?)(?: - (.*))?$`), false},
	{pytest, regexp.MustCompile(`^(\S+\.py::[^\s\[]+(?:\[.*\])?) (?:FAILED|ERROR)\b`), false},
	{otherRunner, regexp.MustCompile(`^--- FAIL: (\S+)`), true},                                                       // Go
	{otherRunner, regexp.MustCompile(`^(?:FAIL|ERROR): (\w+ \([\w.]+\)|test\w*\.[\w.]+$)`), true},                     // Python's unittest
	{otherRunner, regexp.MustCompile(`^(?:\[ERROR\] )?(\S+?)(?: --)? +Time elapsed: .*<<< (?:FAILURE|ERROR)!`), true}, // Maven
	{otherRunner, regexp.MustCompile(`^(\S+ > .+) FAILED$`), true},                                                    // Gradle
	{otherRunner, regexp.MustCompile(`^test (\S+) \.\.\. FAILED$`), false},                                            // Cargo
	{otherRunner, regexp.MustCompile(`^---- (\S+) stdout ----$`), true},                                               // Cargo
	{otherRunner, regexp.MustCompile(`^(@*\S*//\S*:\S+) +(FAILED|TIMEOUT) in `), false},                               // Bazel
	{otherRunner, regexp.MustCompile(`^(?:FAIL|TIMEOUT): (@*\S*//\S*:\S+) `), false},                                  // Bazel
	{otherRunner, regexp.MustCompile(`^FAIL: (\S+ :: \S+|\S+$)`), true},                                               // lit, Automake
	{otherRunner, regexp.MustCompile(`^\d+/\d+ (\S.*?) +(FAIL|TIMEOUT) +[\d.]+ ?s\b`), false},                         // Meson
	{otherRunner, regexp.MustCompile(`^not ok \d+ (?:- )?([^#]+)$`), true},                                            // TAP
	{otherRunner, regexp.MustCompile(`^● (.+ › .+)`), true},                                                           // Jest
	{otherRunner, regexp.MustCompile(`^rspec \S+ # (.+)`), false},                                                     // RSpec
	{otherRunner, regexp.MustCompile(`^Failed (\S+) \[[\d<][^\]]*s\]$`), true},                                        // dotnet test
}

// failure is a failed test while the log is being read.
type failure struct {
	runner        runner
	name, message string
	output        []string
	// replaced marks an entry whose failures are listed under better names, such as a program that ctest ran.
	replaced bool
}

// branchTests is what the tests of one parallel branch are doing.
type branchTests struct {
	running []byte   // the gtest case that has begun and not ended
	printed []string // its lines from the first that looks like an error
	current *failure // the failed test that the log is now describing
	seen    int      // lines since that began
	program *failure // the failed program whose output ctest is now showing
	// verbose holds what ctest --verbose shows of each program before its result, by the program's number.
	// It is nil unless ctest is verbose.
	verbose map[string]*failure
}

// testLog gathers the failed tests that a log names, as its lines go by.
type testLog struct {
	failures []*failure
	unlisted map[uint64]bool
	extra    int // unlisted failures past maxCounted
	seed     maphash.Seed
	branches map[string]*branchTests
	plain    branchTests
}

func newTestLog() *testLog {
	return &testLog{unlisted: map[uint64]bool{}, seed: maphash.MakeSeed(), branches: map[string]*branchTests{}}
}

func (t *testLog) branch(name []byte) *branchTests {
	if len(name) == 0 {
		return &t.plain
	}
	b := t.branches[string(name)]
	if b == nil {
		if len(t.branches) == maxBranches {
			return &t.plain
		}
		b = &branchTests{}
		t.branches[string(name)] = b
	}
	return b
}

var outputEnds = regexp.MustCompile(`^(Start +\d+: |\d+/\d+ Test +#\d+: |\d+% tests passed|=+ .* =+$|=== RUN|--- PASS|(ok|FAIL)\s|FAIL$|Ran \d+ tests? in|PASS: |\+ |\[INFO\] |test result: |Tests: )`)

// see takes the next line, and tells whether it belongs to a test: its result, or what it printed.
func (t *testLog) see(branch, prefix, body []byte, k kind) (inTest bool) {
	b := t.branch(branch)
	number, numbered := bytes.CutSuffix(prefix, []byte(": "))
	if numbered && b.verbose == nil && bytes.HasPrefix(body, []byte("Test command: ")) {
		b.verbose = map[string]*failure{}
	}
	inTest = t.seeLine(b, body, k)
	if !numbered || b.verbose == nil || k == plain {
		return inTest || numbered && b.verbose != nil
	}
	program := b.verbose[string(number)]
	if program == nil {
		if len(b.verbose) == maxBranches { // most are of programs that have passed
			clear(b.verbose)
		}
		program = &failure{}
		b.verbose[string(number)] = program
	}
	if program.replaced = program.replaced || inTest && k == failedTest; len(program.output) < outputLines {
		program.output = append(program.output, string(cutLine(body, contextBytes)))
	}
	return inTest || !program.replaced || !k.isCode()
}

var ctestNumber = regexp.MustCompile(`Test +#(\d+): `)

func (t *testLog) seeLine(b *branchTests, body []byte, k kind) (inTest bool) {
	if body[0] == '[' {
		if name, ok := bytes.CutPrefix(body, []byte("[ RUN      ] ")); ok {
			b.running, b.printed = append(b.running[:0], name...), nil
			return true
		} else if bytes.HasPrefix(body, []byte("[       OK ]")) || bytes.HasPrefix(body, []byte("[  SKIPPED ]")) {
			b.running = b.running[:0]
			return true
		}
	}
	if k >= failedTest && t.seeResult(b, body) { // a result can quote an error of any kind
		return true
	}
	if (b.current != nil || b.program != nil) && (k == outcome || outputEnds.Match(body)) {
		if b.program != nil && k != outcome && !ctestResumes.Match(body) {
			return true // a test's own words
		}
		t.endOutput(b)
	}
	if len(b.running) > 0 && (k > hint || b.printed != nil) && len(b.printed) < outputLines {
		b.printed = append(b.printed, string(cutLine(body, contextBytes)))
	}
	if f := b.current; f != nil {
		if b.seen++; len(f.output) < outputLines || k > plain && len(f.output) < 2*outputLines {
			f.output = append(f.output, string(cutLine(body, contextBytes)))
		}
		// These runners do not always mark the end of a test's output.
		if f.runner == otherRunner && (b.seen >= outputLines || k == echo) {
			b.current = nil
		}
		return true
	}
	// Once a program's cases stand for it, what it prints between them is no test's.
	return len(b.running) > 0 || b.program != nil && (!b.program.replaced || !k.isCode())
}

func (t *testLog) seeResult(b *branchTests, body []byte) bool {
	for _, r := range testResults {
		m := r.pattern.FindSubmatch(body)
		if m == nil {
			continue
		}
		name := string(m[1])
		if r.runner == pytestSection && strings.Trim(name, "_ ") == "" { // a rule between two frames
			return false
		}
		if r.runner == ctest {
			t.endOutput(b)
		}
		f := t.note(r.runner, name)
		if len(m) > 2 && f.message == "" {
			f.message = strings.TrimSuffix(string(m[2]), "***Exception:")
		}
		b.current, b.seen = nil, 0
		if r.outputFollows {
			b.current = f
		}
		switch {
		case r.runner == gtest && f.output == nil:
			f.output = b.printed
		case r.runner == ctest && r.outputFollows && b.verbose != nil:
			if shown := b.verbose[string(ctestNumber.FindSubmatch(body)[1])]; shown != nil {
				f.output, f.replaced = shown.output, shown.replaced && f.message == "Failed"
			}
			b.current, b.running = nil, b.running[:0]
		case r.runner == ctest && r.outputFollows:
			b.program = f
		}
		if r.runner == gtest {
			b.running, b.printed = b.running[:0], nil
			// A program that crashed or ran out of time has failed in a way of its own.
			if b.program != nil && b.program.message == "Failed" {
				b.program.replaced = true
			}
		}
		return true
	}
	return false
}

// endOutput ends what the branch was describing. A gtest case that never ended has failed.
func (t *testLog) endOutput(b *branchTests) {
	if len(b.running) > 0 && b.program != nil {
		f := t.note(gtest, string(b.running))
		f.message, f.output, b.program.replaced = b.program.message, b.printed, true
		b.running = b.running[:0]
	}
	b.current, b.program = nil, nil
}

// endStep is called when a step ends that had the log to itself.
func (t *testLog) endStep() {
	t.endOutput(&t.plain)
	t.plain.verbose = nil
	if b := &t.plain; len(b.running) > 0 {
		f := t.note(gtest, string(b.running))
		f.message, f.output, b.running = "Did not finish", b.printed, b.running[:0]
	}
}

// note gives the entry of a test, which a runner may name several times.
func (t *testLog) note(r runner, name string) *failure {
	short := name
	if r == pytest {
		short = sectionName(name)
	}
	for _, f := range t.failures {
		switch {
		case f.name == name, r == pytestSection && f.runner == pytest && f.output == nil && sectionName(f.name) == name:
			return f
		case r == pytest && f.runner == pytestSection && f.name == short:
			f.runner, f.name = pytest, name
			return f
		}
	}
	f := &failure{runner: r, name: name}
	switch {
	case len(t.failures) < 2*MaxTests: // some will be replaced
		t.failures = append(t.failures, f)
	case len(t.unlisted) < maxCounted:
		t.unlisted[maphash.String(t.seed, short)] = true
	default:
		t.extra++
	}
	return f
}

// sectionName turns "a.py::Shapes::test_rank" into "Shapes.test_rank", as pytest heads the test's report.
func sectionName(id string) string {
	if _, name, ok := strings.Cut(id, "::"); ok {
		return strings.ReplaceAll(name, "::", ".")
	}
	return id
}

// finish gives the first MaxTests failed tests, and how many there were.
func (t *testLog) finish() (tests []FailedTest, count int) {
	t.endStep()
	failures := slices.DeleteFunc(slices.Clone(t.failures), func(f *failure) bool {
		return f.replaced || slices.ContainsFunc(t.failures, f.isPartOf)
	})
	for _, f := range failures[:min(len(failures), MaxTests)] {
		message := f.message
		// pytest cuts its summary to the terminal's width, and ctest says only how the program ended.
		if reason := reasonIn(textLines(strings.Join(f.output, "\n"))); reason != "" && message != "Timeout" {
			message = reason
		} else if f.runner == ctest && message == "Failed" && len(f.output) > 0 && len(f.output) < outputLines {
			message = f.output[len(f.output)-1]
		}
		tests = append(tests, Test(f.name, message, ""))
	}
	return tests, len(failures) + len(t.unlisted) + t.extra
}

// isPartOf tells whether f only repeats the failure of other: a Go test whose subtest failed, or the file
// under whose name pytest reports a test that crashed.
func (f *failure) isPartOf(other *failure) bool {
	rest, ok := strings.CutPrefix(other.name, f.name)
	return ok && (f.runner == otherRunner && strings.HasPrefix(rest, "/") || f.runner == pytestSection && strings.HasPrefix(rest, "::"))
}
