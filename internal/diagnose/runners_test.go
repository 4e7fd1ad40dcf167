package diagnose

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestEachFailedTestIsListedOnce(t *testing.T) {
	for name, c := range map[string]struct {
		log  string
		want []string
	}{
		"gtest under ctest": {`1/3 Test #1: unit ....***Failed    0.02 sec
[ RUN      ] Gpu/Shape.Rank/0
a.cc:14: Failure
Expected equality of these values:
  rank
    Which is: 3
  2
[  FAILED  ] Gpu/Shape.Rank/0, where GetParam() = 4 (3 ms)
[  FAILED  ] 1 test, listed below:
[  FAILED  ] Gpu/Shape.Rank/0, where GetParam() = 4
2/3 Test #2: pool ....***Exception: SegFault  0.02 sec
[ RUN      ] Pool.Grow
3/3 Test #3: slow ....***Timeout  60.01 sec
0% tests passed, 3 tests failed out of 3
The following tests FAILED:
	  1 - unit (Failed)
	  2 - pool (SEGFAULT)
	  3 - slow (Timeout)`, []string{"Gpu/Shape.Rank/0: Expected equality of these values: rank Which is: 3 2", "Pool.Grow: Exception: SegFault", "slow: Timeout"}},
		"ctest --verbose": {"1: Test command: ./unit\n1: " + strings.ReplaceAll(flakyCase, "\n", "\n1: ") + "\n1/2 Test #1: unit ...***Failed 0.1 sec\ntest 2\n2: Test command: ./pool\n2: error: no room\n" +
			"2/2 Test #2: pool ...Subprocess aborted***Exception:   0.00 sec\n0% tests passed, 2 tests failed out of 2", []string{flakyCause, "pool: error: no room"}},
		"a gtest case that aborts": {"[ RUN      ] Pool.Grow\nunit: a.cc:3: void f(): Assertion `n' failed.\nAborted (core dumped)", []string{"Pool.Grow: unit: a.cc:3: void f(): Assertion `n' failed."}},
		"pytest": {`a.py::Shapes::test_rank[a b] FAILED [ 50%]
=== FAILURES ===
____ Shapes.test_rank[a b] ____
>       assert rank(a) == 2
_ _ _ _ _ _ _
E       assert 3 == 2
____ test_get ____
E   ConnectionRefusedError: [Errno 111] Connection refused
=== short test summary info ===
FAILED a.py::Shapes::test_rank[a b] - asse...
FAILED b.py::test_get - ConnectionRefusedError: [Errno 111] Connection refused
=== 2 failed in 0.3s ===`, []string{"a.py::Shapes::test_rank[a b]: assert 3 == 2", "b.py::test_get: ConnectionRefusedError: [Errno 111] Connection refused"}},
		"unittest": {"FAIL: test_rank (a.Shapes)\n------\nTraceback (most recent call last):\n  File \"a.py\", line 3, in test_rank\n    self.assertEqual(3, 2)\nAssertionError: 3 != 2\nRan 1 test in 0.1s\nFAILED (failures=1)", []string{"test_rank (a.Shapes): AssertionError: 3 != 2"}},
		"go":       {"--- FAIL: TestRank (0.00s)\n    --- FAIL: TestRank/empty (0.00s)\n        a_test.go:9: got 3\nFAIL\nFAIL\tacme/a\t0.1s", []string{"TestRank/empty: a_test.go:9: got 3"}},
		"maven": {"[ERROR] Tests run: 2, Failures: 1, Errors: 0, Skipped: 0, Time elapsed: 0.1 s <<< FAILURE! - in a.ShapeTest\n[ERROR] a.ShapeTest.rank  Time elapsed: 0.01 s  <<< FAILURE!\njava.lang.AssertionError: expected:<2> but was:<3>\n[INFO] Results:\n" +
			"[ERROR] Failed to execute goal org.apache.maven.plugins:maven-surefire-plugin:3.0:test on project a: There are test failures.\n[ERROR] -> [Help 1]", []string{"a.ShapeTest.rank: java.lang.AssertionError: expected:<2> but was:<3>"}},
		"gradle": {"ShapeTest > rank() FAILED\n    org.opentest4j.AssertionFailedError: not 2\n2 tests completed, 1 failed\nFAILURE: Build failed with an exception.\n* What went wrong:\nExecution failed for task ':test'.\n> There were failing tests.", []string{"ShapeTest > rank(): org.opentest4j.AssertionFailedError: not 2"}},
		"cargo":  {"test a::rank ... FAILED\n---- a::rank stdout ----\nthread 'a::rank' panicked at src/a.rs:3:5:\nnot 2\ntest result: FAILED. 0 passed; 1 failed\nerror: test failed, to rerun pass `--lib`", []string{"a::rank: thread 'a::rank' panicked at src/a.rs:3:5: not 2"}},
		"bazel":  {"FAIL: //a:unit (see /out/test.log)\n//a:unit      FAILED in 0.3s\n//a:slow     TIMEOUT in 60.0s\nExecuted 2 out of 2 tests: 2 fail locally.", []string{"//a:unit: FAILED", "//a:slow: TIMEOUT"}},
		"jest":   {"FAIL src/a.test.js\n  ● shapes › rank\n    expect(received).toBe(expected)\n    Expected: 2\n    Received: 3\nTests: 1 failed, 1 total", []string{"shapes › rank: expect(received).toBe(expected) Expected: 2 Received: 3"}},
	} {
		found := read(t, c.log, Options{})
		var got []string
		for _, test := range found.Tests {
			got = append(got, test.Name+": "+test.Cause)
		}
		if diff := cmp.Diff(c.want, got); diff != "" || found.FailedTests != len(c.want) || found.OtherError {
			t.Errorf("%s: %d tests, other error = %v (%s)\n%s", name, found.FailedTests, found.OtherError, found.Cause, diff)
		}
	}
}

func TestTestsPastTheLimitAreCounted(t *testing.T) {
	twice := strings.Repeat(numbered("[  FAILED  ] Shape.Case%d", 3*MaxTests), 2)
	if got := read(t, twice, Options{}); len(got.Tests) != MaxTests || got.FailedTests != 3*MaxTests {
		t.Errorf("got %d listed of %d", len(got.Tests), got.FailedTests)
	}
}

func TestATestsSignature(t *testing.T) {
	for _, c := range []struct {
		a, b string
		same bool
	}{
		{"no answer from 10.0.0.4:4100 after 30 s", "no answer from 10.9.1.77:52 after 31 s", true},
		{"cannot lock /tmp/a1/db", "cannot lock /var/b/c/db", true},
		{"client-66AD89FBD4B7 is closed", "client-B869EDB19015 is closed", true},
		{"no bucket48213 in Pool@4a7f", "no bucket99120 in Pool@bb01c", true},
		{"Timed out. Threads:\nTimestamp: 2020-06-02\nmain", "java.util.concurrent.ExecutionException: Timed out. Threads:\nTimestamp: 2021-01-01\nother", true},
		{"/a/t.cc:4\nValue of: ready", "/b/t.cc:9\nValue of: ready", true},
		{"t.cc:4\nValue of: ready", "t.cc:4\nValue of: closed", false},
		{"expected:<OPEN> but was:<CLOSED>", "timed out", false},
	} {
		if a, b := Test("t", c.a, ""), Test("t", c.b, ""); (a.Signature == b.Signature) != c.same {
			t.Errorf("got %+v and %+v, want same = %v", a, b, c.same)
		}
	}
	if a, b := Test("a", "", ""), Test("b", "", ""); a.Signature == "" || a.Signature == b.Signature {
		t.Errorf("without a message: got %+v and %+v", a, b)
	}
	if got := Test("a", "Failed", strings.Repeat("step\n", 50_000)+"KeyError: 'rank'\n"); got.Cause != "KeyError: 'rank'" {
		t.Errorf("with a generic message: got %+v", got)
	}
}

func TestLocations(t *testing.T) {
	got := readAll(t, pipelineLog(exited, sh("make -k", `/ws/acme/src/a.cc:3:1: warning: unused
/ws/acme/src/a.cc:4:3: error: no rank
/ws/acme/src/a.cc:4:3: error: no rank
C:\w\b.cpp(41,5): error C2065: 'rank': undeclared identifier
CMake Error at cmake/Blas.cmake:12 (message):
  No BLAS.
error[E0425]: cannot find value
 --> src/a.rs:3:5
./a.py:7:80: E501 line too long
`+flakyCase+`
____ test_rank ____
tests/a.py:8: AssertionError
____ test_size ____
>       assert size(a) == 2
E       assert 3 == 2
E        +  where 3 = size(a)

tests/a.py:14: AssertionError`)))
	want := []Location{
		{"src/a.cc", 4, "error: no rank"},
		{"C:/w/b.cpp", 41, "error C2065: 'rank': undeclared identifier"},
		{"cmake/Blas.cmake", 12, "No BLAS."},
		{"src/a.rs", 3, "error[E0425]: cannot find value"},
		{"a.py", 7, "E501 line too long"},
		{"net_test.cc", 9, "Value of: ready Actual: false Expected: true"},
		{"tests/a.py", 8, "AssertionError"},
		{"tests/a.py", 14, "assert 3 == 2"},
	}
	if diff := cmp.Diff(want, got.Locations); diff != "" {
		t.Error(diff)
	}
	if got := read(t, numbered("a.cc:1%d:2: error: no rank", 500), Options{}); len(got.Locations) != MaxLocations {
		t.Errorf("got %d locations", len(got.Locations))
	}
}
