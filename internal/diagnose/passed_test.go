package diagnose

import (
	"strings"
	"testing"
)

func TestATestHasPassedOnlyIfALineSaysSo(t *testing.T) {
	for _, c := range []struct{ name, passed, notPassed string }{
		{"Net.Sends", "[2026-03-02T10:41:07.114Z] 7: [       OK ] Net.Sends (3 ms)", "[  SKIPPED ] Net.Sends (0 ms)\n[       OK ] Net.SendsTwice (1 ms)"},
		{"net", "3/9 Test #3: net ..........   Passed    0.10 sec", "3/9 Test #3: net ..........***Skipped   0.10 sec"},
		{"t/a.py::test_x[1]", "t/a.py::test_x[1] PASSED [ 61%]", "t/a.py::test_x[1] SKIPPED [ 61%]\nt/a.py::test_x[10] PASSED"},
		{"t/a.py::test_x", "[gw1] [ 50%] PASSED t/a.py::test_x", "t/a.py::test_x XPASS\n1 passed"},
		{"TestX", "--- PASS: TestX (0.00s)", "--- SKIP: TestX (0.00s)\n    --- PASS: TestX/sub (0.00s)"},
		{"test_x (a.B)", "test_x (a.B) ... ok", "test_x (a.B) ... skipped 'slow'"},
		{"a.B > sends", "a.B > sends PASSED", "a.B > sends SKIPPED"},
		{"net::sends", "test net::sends ... ok", "test net::sends ... ignored"},
		{"//a:b", "//a:b        PASSED in 0.4s", "//a:b   (cached) PASSED in 0.4s"},
		{"LLVM :: a.ll", "PASS: LLVM :: a.ll (1 of 9)", "XPASS: LLVM :: a.ll (1 of 9)"},
		{"net", "1/2 net      OK     0.01s", "1/2 net      SKIP     0.01s"},
		{"sends", "ok 4 - sends", "ok 4 - sends # SKIP\nnot ok 5 - sends"},
		{"A.Sends", "  Passed A.Sends [3 ms]", "  Skipped A.Sends [1 ms]"},
	} {
		for log, want := range map[string]int{c.passed: 1, c.notPassed: 0} {
			if got, err := PassedTests(strings.NewReader(log), []string{c.name}); err != nil || len(got) != want {
				t.Errorf("%q gives %q, %v", log, got, err)
			}
		}
	}
}
