package jenkins

import (
	"fmt"
	"io"
	"runtime"
	"strings"
	"testing"

	"ci-bot/internal/call"
	standin "ci-bot/internal/standin/jenkins"
	"ci-bot/internal/testenv"
)

func TestEachCaseIsVisitedAndItsOutputCanBeRead(t *testing.T) {
	output := standin.Output{SuiteStdout: "of the suite", Cases: []standin.TestCase{
		{ClassName: "a", Name: "fixed", Status: "FIXED"},
		{ClassName: "b", Name: "skipped", Status: "SKIPPED"},
		{ClassName: "b", Name: "b", Status: "REGRESSION", ErrorDetails: "why", ErrorStackTrace: "where", Stdout: "its own"},
	}}
	for _, configuration := range []string{"", "compiler=gcc 9,os=linux"} {
		jenkins, c := withJob(t, standin.Job{Matrix: configuration != ""})
		jenkins.Trigger("x", "someone", nil)
		if err := c.TestResults(t.Context(), first, nil); !call.Is(err, call.Missing) {
			t.Errorf("with no report: %v", err)
		}
		if configuration == "" {
			jenkins.SetOutput("x", 1, output)
		} else {
			jenkins.RunConfiguration("x", 1, configuration, "UNSTABLE", output)
		}
		var got []TestCase
		testenv.OK(t, c.TestResults(t.Context(), first, func(test TestCase) { got = append(got, test) }))
		want := []TestCase{{"a.fixed", TestPassed, configuration, "", "", 0, 0}, {"b.skipped", TestSkipped, configuration, "", "", 1, 0},
			{"b", TestFailed, configuration, "why", "where", 1, 1}}
		if fmt.Sprint(got) != fmt.Sprint(want) {
			t.Fatalf("got %v, want %v", got, want)
		}
		if printed := testenv.Must(c.TestOutput(t.Context(), first, got[2]))(t); printed != "its own" {
			t.Errorf("the output is %q", printed)
		}
	}
}

func TestAReportThatIsCutShortAnywhereIsAnError(t *testing.T) {
	const whole = `{"_class":"r","childReports":[{"child":null,"result":null},{"result":{"suites":[{"cases":[{"name":"a"},{"name":"b"}]}]}}]}`
	for length := range len(whole) + 1 {
		if err := readTestReport(strings.NewReader(whole[:length]), func(TestCase) {}); (err == nil) != (length == len(whole)) {
			t.Errorf("%s: %v", whole[:length], err)
		}
	}
}

func TestTheLimitIsOnACaseAndNotOnTheReport(t *testing.T) {
	count := 0
	if err := readTestReport(generatedReport(10, maxTestCase/2), func(TestCase) { count++ }); err != nil || count != 10 {
		t.Errorf("%d cases, %v", count, err)
	}
	if err := readTestReport(generatedReport(1, maxTestCase*2), func(TestCase) {}); !call.Is(err, call.Refused) {
		t.Error(err)
	}
}

// generatedReport is a report of failed cases, each with a stack trace of this length. It is never whole in memory.
func generatedReport(cases, traceLength int) io.Reader {
	one := `{"className":"tests.unit","name":"test_add","status":"FAILED","errorStackTrace":"` + strings.Repeat("x", traceLength) + `"}`
	return io.MultiReader(strings.NewReader(`{"suites":[{"cases":[`), &repeated{text: one + ",", times: cases - 1}, strings.NewReader(one+"]}]}"))
}

type repeated struct {
	text          string
	times, offset int
}

func (r *repeated) Read(p []byte) (int, error) {
	if r.offset == len(r.text)*r.times {
		return 0, io.EOF
	}
	n := copy(p, r.text[r.offset%len(r.text):])
	r.offset += n
	return n, nil
}

// BenchmarkTestReport reads 100,000 failed cases of 2 kB each, and reports by how much the live heap grows meanwhile.
func BenchmarkTestReport(b *testing.B) {
	liveHeap := func() int64 {
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return int64(stats.HeapAlloc)
	}
	before, growth := liveHeap(), int64(0)
	for b.Loop() {
		count := 0
		testenv.OK(b, readTestReport(generatedReport(100_000, 2000), func(TestCase) {
			if count++; count%20_000 == 0 {
				growth = max(growth, liveHeap()-before)
			}
		}))
	}
	b.ReportMetric(float64(growth)/1000, "live-kB")
}
