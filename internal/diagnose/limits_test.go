package diagnose

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"math/rand/v2"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"
	"testing/iotest"
	"unicode"
	"unicode/utf8"

	"ci-bot/internal/testenv"
)

func repeated(text string, size int) io.Reader {
	var parts []io.Reader
	for range size / len(text) {
		parts = append(parts, strings.NewReader(text))
	}
	return io.MultiReader(parts...)
}

// heapAtEnd notes the live heap while Read still holds all that it kept.
type heapAtEnd struct{ bytes uint64 }

func (h *heapAtEnd) Read([]byte) (int, error) {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	h.bytes = stats.HeapAlloc
	return 0, io.EOF
}

// doublingSymbol has each template argument name the one before it twice.
func doublingSymbol() string {
	symbol := "_Z1f1aIiiE"
	for i := range int64(70) {
		last := "S" + strings.ToUpper(strconv.FormatInt(i, 36)) + "_"
		symbol += "S_I" + last + last + "E"
	}
	return symbol
}

func TestHostileLogsStayWithinBounds(t *testing.T) {
	for name, log := range map[string]io.Reader{
		"one line":        repeated(strings.Repeat("x", 1<<16), 64<<20),
		"binary":          io.LimitReader(rand.NewChaCha8([32]byte{}), 1<<20),
		"errors":          repeated("a.cc:1:2: error: "+strings.Repeat("é", 100)+"\n", 12<<20),
		"doubling symbol": strings.NewReader("undefined symbol: " + doublingSymbol()),
		"nested symbol":   strings.NewReader("undefined symbol: _Z1f" + strings.Repeat("P", 1000) + "i"),
		"open escapes":    strings.NewReader("a\x1b\nb\x1b[\nc\x1b]8\nd\x1b[8mha:"),
	} {
		var heap heapAtEnd
		got := testenv.Must(Read(io.MultiReader(log, &heap), Options{}))(t)
		if heap.bytes > 10<<20 || len(got.Excerpt) == 0 {
			t.Errorf("%s: %d bytes live, %d lines", name, heap.bytes, len(got.Excerpt))
		}
		for _, line := range append(got.Excerpt, got.Cause) {
			if !utf8.ValidString(line) || utf8.RuneCountInString(line) > 400 || strings.ContainsFunc(line, unicode.IsControl) {
				t.Errorf("%s: got %q", name, line)
			}
		}
	}
}

// Logs are cut, and branches print at once, so any line can follow any other.
func TestLinesInAnyOrder(t *testing.T) {
	text := pipelineLog(exited, stage("A", branches(sh("a", flakyCase), failedIn("cpu")), "Post stage\nRetrying\nTimeout has been exceeded\n"), skipped("B"), sh("rm a", "[Pipeline] junit\n"+noReports))
	lines := slices.Repeat(strings.Split(text, "\n"), 5)
	for _, logs := range []map[string]string{toolLogs, machineFaults, codeFaults} {
		for _, name := range slices.Sorted(maps.Keys(logs)) {
			for line := range strings.SplitSeq(strings.ReplaceAll(logs[name], progress, ""), "\n") {
				lines = append(lines, strings.TrimLeft(line, "!*"))
			}
		}
	}
	random := rand.New(rand.NewPCG(1, 2))
	for range 2000 {
		var log strings.Builder
		for range 1 + random.IntN(12) {
			log.WriteString(lines[random.IntN(len(lines))] + "\n")
		}
		got := readAll(t, log.String())
		if (got.Cause == "") != (len(got.Excerpt) == 0) || got.Infrastructure != "" && !got.OtherError || got.FailedTests != len(got.Tests) {
			t.Fatalf("got %#v for\n%s", got, log.String())
		}
	}
}

func TestLinesLimitsTheExcerpt(t *testing.T) {
	for lines, want := range map[int]int{0: 30, 1: 1, 7: 7, 60: 60} {
		got := read(t, "fatal: no layout\n"+numbered("fatal: cannot place box%d", 99), Options{Lines: lines})
		text := strings.Join(got.Excerpt, "\n")
		if len(got.Excerpt)-strings.Count(text, Gap) != want || !strings.Contains(text, "no layout") {
			t.Errorf("Lines = %d: got %q", lines, got.Excerpt)
		}
	}
}

func TestEmptyAndBrokenLogs(t *testing.T) {
	if got := testenv.Must(Read(strings.NewReader(""), Options{}))(t); got.Excerpt != nil || got.Cause != "" {
		t.Errorf("got %#v", got)
	}
	if _, err := Read(iotest.ErrReader(io.ErrUnexpectedEOF), Options{}); !errors.Is(err, io.ErrUnexpectedEOF) {
		t.Errorf("got %v", err)
	}
}

func TestEveryRuleHasKeywords(t *testing.T) {
	rules, filter := builtInRules()
	for _, i := range filter.always {
		t.Errorf("%s would run on every line", rules[i].pattern)
	}
}

// BenchmarkRead reads 1 GiB of a verbose build with warnings and tests.
func BenchmarkRead(b *testing.B) {
	var block strings.Builder
	say := func(format string, args ...any) {
		block.WriteString("[2020-09-21T17:31:37.918Z] " + fmt.Sprintf(format, args...) + "\n")
	}
	for i := range 1000 {
		say("[%3d%%] \x1b[32mBuilding CXX object src/CMakeFiles/net.dir/operator/op%d.cc.o\x1b[0m", i/10, i)
		say("/usr/bin/c++ -DUSE_CUDA=1 -DNDEBUG -I/ws/include -I/ws/third_party/blas/include -isystem /usr/local/cuda/include "+
			"-O3 -fPIC -Wall -Werror=return-type -std=c++17 -o op%d.cc.o -c /ws/src/operator/op%[1]d.cc", i)
		say("[ RUN      ] Operator.Case%d", i)
		say("[       OK ] Operator.Case%d (%d ms)", i, i%17)
		say("tests/test_operator.py::test_error_case%d PASSED [%3d%%]", i, i/10)
		if i%10 == 0 {
			say("/ws/src/operator/op%d.cc:41:9: warning: unused variable 'rank' [-Wunused-variable]", i)
			say("   41 |     int rank = shape.size();")
			say("      |         ^~~~")
		}
		if i%200 == 0 {
			say("-- Performing Test HAVE_FLAG_%d - Failed", i)
		}
	}
	const size = 1 << 30
	o := Options{Infrastructure: []*regexp.Regexp{regexp.MustCompile(`(?i)GPU \d+ fell off the bus`)}}
	b.SetBytes(size)
	b.ReportAllocs()
	for b.Loop() {
		log := io.MultiReader(repeated(block.String(), size), strings.NewReader(compileError+closing))
		if got := testenv.Must(Read(log, o))(b); got.Cause != compileError {
			b.Fatalf("got %#v", got)
		}
	}
}
