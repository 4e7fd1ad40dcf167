package diagnose

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"ci-bot/internal/testenv"
)

const (
	opening = "Started by user admin\n[Pipeline] sh\n+ ./build.sh\n"
	closing = "\n[Pipeline] }\nERROR: script returned exit code 2\nFinished: FAILURE\n"
)

// read puts text in a Jenkins log.
func read(t *testing.T, text string, o Options) Finding {
	t.Helper()
	return testenv.Must(Read(strings.NewReader(opening+text+closing), o))(t)
}

// In these logs, the first column marks the cause with ! and the rest of the excerpt with *.
var toolLogs = map[string]string{
	"gcc": `
 [ 12%] Building CXX object src/CMakeFiles/core.dir/gpu.cc.o
*In file included from /ws/src/gpu.cc:3:
!/ws/src/gpu.h:9:10: fatal error: cuda.h: No such file or directory
*    9 | #include <cuda.h>
*      |          ^~~~~~~~
 compilation terminated.
 make[2]: *** [src/CMakeFiles/core.dir/build.make:63: gpu.cc.o] Error 1`,
	"clang under ninja": `
 [3/90] Building CXX object a.o
 a.cc:2:7: warning: unused variable 'error' [-Wunused-variable]
 FAILED: b.o
 clang++ -Werror -c b.cc
!b.cc:4:3: error: use of undeclared identifier 'rank'
*rank = 2;
*^
 1 error generated.
 ninja: build stopped: subcommand failed.`,
	"msvc": `
 shape.cpp
!C:\ws\shape.cpp(41,5): error C2065: 'rank': undeclared identifier
 NMAKE : fatal error U1077: 'cl.exe' : return code '0x2'`,
	"nvcc": `
!/ws/pool.cu(88): error: identifier "half2" is undefined
 1 error detected in the compilation of "/ws/pool.cu".`,
	"nvcc driver": `
!nvcc fatal   : Unsupported gpu architecture 'compute_30'`,
	"ld": `
*/usr/bin/ld: main.o: in function 'main':
!main.cc:(.text+0x1a): undefined reference to 'net::Open()'
 collect2: error: ld returned 1 exit status`,
	"lld": `
!ld.lld: error: undefined symbol: net::Open()
*>>> referenced by main.cc:7
 clang: error: linker command failed with exit code 1 (use -v to see invocation)`,
	"Apple's ld": `
!Undefined symbols for architecture arm64:
*  "_net_open", referenced from:
*      _main in main.o
 ld: symbol(s) not found for architecture arm64`,
	"link.exe": `
!main.obj : error LNK2019: unresolved external symbol net_open referenced in function main
 net.dll : fatal error LNK1120: 1 unresolved externals`,
	"dlsym": `
 Traceback (most recent call last):
   File "base.py", line 4, in <module>
!AttributeError: dlsym(0x7f9c1, NetLastError): symbol not found`,
	"loader, after a harmless warning": `
 WARNING: no GPU: libcuda.so.1: cannot open shared object file
!./net: error while loading shared libraries: libblas.so.3: cannot open shared object file: No such file or directory`,
	"cmake": `
 -- Looking for cblas_sgemm - not found
!CMake Error at cmake/Blas.cmake:12 (message):
*  No BLAS library was found.
*Call Stack (most recent call first):
*  CMakeLists.txt:40 (include)
 -- Configuring incomplete, errors occurred!`,
	"configure": `
 conftest.c:9:10: fatal error: direct.h: No such file or directory
!configure: error: zlib is required`,
	"make": `
!make: *** No rule to make target 'gen.h', needed by 'a.o'.  Stop.`,
	"ninja": `
!ninja: error: 'gen.h', needed by 'a.o', missing and no known rule to make it`,
	"gtest under ctest": `
*1/2 Test #1: shapes ....***Failed    0.02 sec
 [ RUN      ] Plugin.Missing
 none.so: cannot open shared object file
 [       OK ] Plugin.Missing (0 ms)
 [ RUN      ] Shape.Rank
*shape_test.cc:14: Failure
*Expected equality of these values:
*  rank
![  FAILED  ] Shape.Rank (3 ms)
 [==========] 2 tests ran.
 [  FAILED  ] 1 test, listed below:
 [  FAILED  ] Shape.Rank`,
	"plain programs under ctest": `
 [100%] Built target stats_test
     Start 1: mean
!1/3 Test #1: mean .....***Failed    0.00 sec
*got 4, want 3
     Start 2: mode
 2/3 Test #2: mode .....   Passed    0.00 sec
     Start 3: median
*3/3 Test #3: median ...***Exception: SegFault  0.01 sec
 33% tests passed, 2 tests failed out of 3
 The following tests FAILED:
   1 - mean (Failed)
   3 - median (SEGFAULT)
 Errors while running CTest`,
	"pytest": `
 ====== FAILURES ======
!______ test_rank ______
     def test_rank():
*>       assert rank(a) == 2
*E       assert 3 == 2
*tests/test_shape.py:8: AssertionError
 ====== 1 failed in 0.31s ======`,
	"parallel stages": `
![gpu build] a.cc:4:3: error: expected ';'
 [cpu build]   copying headers
*[gpu build]     4 | int a
 [cpu build] Terminated
 [gpu build] make: *** [a.o] Error 1`,
}

// joinedCauses are the causes that their tools spread over several lines.
var joinedCauses = map[string]string{
	"Apple's ld":                 `Undefined symbols for architecture arm64: "_net_open", referenced from: _main in main.o`,
	"cmake":                      "CMake Error at cmake/Blas.cmake:12 (message): No BLAS library was found.",
	"gtest under ctest":          "Shape.Rank: Expected equality of these values: rank",
	"plain programs under ctest": "mean: got 4, want 3",
	"pytest":                     "test_rank: assert 3 == 2",
}

func TestKnownToolsGetAShortExcerpt(t *testing.T) {
	for name, marked := range toolLogs {
		t.Run(name, func(t *testing.T) {
			var log, want []string
			cause, gap := "", false
			for line := range strings.SplitSeq(marked[1:], "\n") {
				mark, text := line[0], line[1:]
				log = append(log, text)
				if mark == ' ' {
					gap = want != nil
					continue
				}
				if gap {
					want, gap = append(want, Gap), false
				}
				if want = append(want, text); mark == '!' {
					cause = text
				}
			}
			got := read(t, strings.Join(log, "\n"), Options{})
			if diff := cmp.Diff(want, got.Excerpt); diff != "" {
				t.Error(diff)
			}
			if joined, ok := joinedCauses[name]; ok {
				cause = joined
			}
			if got.Cause != cause || got.Signature == "" || got.Infrastructure != "" {
				t.Errorf("got %#v, want the cause %q, with a signature", got, cause)
			}
		})
	}
}

func TestOtherErrorsAreFoundFarFromTheEnd(t *testing.T) {
	for line, cause := range map[string]string{
		"ValueError: no such layout":                "ValueError: no such layout",
		"--- FAIL: TestRank (0.00s)":                "--- FAIL: TestRank (0.00s)",
		"2/9 Test #2: pool ...***Timeout 60.01 sec": "pool: Timeout",
	} {
		got := read(t, strings.Repeat("copying\n", 500)+line+strings.Repeat("\nremoving", 500), Options{})
		if got.Cause != cause || !strings.Contains(strings.Join(got.Excerpt, "\n"), line) {
			t.Errorf("got %#v, want %q", got, cause)
		}
	}
}

func TestCtestOutputThatIsLongOrComesFirstIsStillShown(t *testing.T) {
	const reason, failed, end = "got 4, want 3\n", "1/2 Test #1: mean ...***Failed 0.00 sec\n", "50% tests passed, 1 tests failed out of 2"
	for name, log := range map[string]string{
		"long":    failed + strings.Repeat("checking\n", 60) + reason + end,
		"verbose": "1: " + reason + failed + "test 2\nStart 2: mode\n2/2 Test #2: mode ... Passed 0.00 sec\n" + end,
		"hidden":  failed + end + "\n+ cat Testing/Temporary/LastTest.log\n" + reason,
	} {
		if got := strings.Join(read(t, log, Options{}).Excerpt, "\n"); !strings.Contains(got, reason) {
			t.Errorf("%s: got\n%s", name, got)
		}
	}
}

func TestLinesAreCleaned(t *testing.T) {
	const want = "a.cc:1:2: error: net::Open() is gone"
	for name, text := range map[string]string{
		"pipeline time": "[2020-09-21T17:31:37.918Z] " + want,
		"clock":         "12:34:56 " + want,
		"colour":        "\x1b[01m\x1b[Ka.cc:1:2:\x1b[m \x1b[1;31merror: \x1b(Bnet::Open() is gone",
		"link":          "a.cc:1:2: error: \x1b]8;;https://example.com\anet::Open()\x1b]8;;\x1b\\ is gone",
		"console note":  "\x1b[8mha:////4AAAA==\x1b[0m" + want,
		"progress":      "10%\r20%\r" + want + "\r",
		"long progress": strings.Repeat("10%\r", 100_000) + want,
		"controls":      "a.cc:1:2: error: net::\x00Open()\u202e is\x7f gone",
		"ELF symbol":    "a.cc:1:2: error: _ZN3net4OpenEv is gone",
		"Mach-O symbol": "a.cc:1:2: error: __ZN3net4OpenEv is gone",
	} {
		if got := read(t, text, Options{}); !cmp.Equal(got.Excerpt, []string{want}) {
			t.Errorf("%s: got %q", name, got.Excerpt)
		}
	}
	if got := strings.Join(read(t, "odd", Options{}).Excerpt, "\n"); strings.Contains(got, "[Pipeline]") || !strings.Contains(got, "odd") {
		t.Errorf("got %q", got)
	}
}

func TestAPythonWrappersTracebackIsNotTheCause(t *testing.T) {
	const (
		raised    = "subprocess.CalledProcessError: Command '['./setup.sh']' returned non-zero exit status 100."
		traceback = "Traceback (most recent call last):\n  File \"ci.py\", line 3, in <module>\n    main()\n" + raised
		apt       = "E: Broken packages were held"
	)
	for text, want := range map[string]string{traceback: raised, apt + "\n" + traceback: apt} {
		if got := read(t, text, Options{}).Cause; got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestATAPTestsCauseIsItsMessage(t *testing.T) {
	got := read(t, "not ok 7 pool/drain\n  ---\n  severity: fail\n  stack: |-\n    Expected 3 calls, and saw 1.", Options{}).Cause
	if want := "pool/drain: Expected 3 calls, and saw 1."; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
