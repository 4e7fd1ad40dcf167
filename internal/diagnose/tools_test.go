package diagnose

import (
	"strings"
	"testing"
)

// Each of these logs was written after a tool's way of failing. The line that starts with ! is the cause.

var machineFaults = map[string]string{
	"pip": `!WARNING: Retrying (Retry(total=0, connect=None)) after connection broken by 'NewConnectionError(': [Errno -3] Temporary failure in name resolution')': /simple/a/
ERROR: Could not find a version that satisfies the requirement a (from versions: none)
ERROR: No matching distribution found for a`,
	"pip reads too slowly": `ERROR: Exception:
Traceback (most recent call last):
  File "response.py", line 438, in _error_catcher
    yield
!socket.timeout: The read operation timed out
During handling of the above exception, another exception occurred:
Traceback (most recent call last):
  File "response.py", line 443, in _error_catcher
    raise ReadTimeoutError(self._pool, None, "Read timed out.")
urllib3.exceptions.ReadTimeoutError: HTTPSConnectionPool(host='example.com', port=443): Read timed out.`,
	"apt": `Err:4 http://example.com/debian stable/main amd64 Packages
  Hash Sum mismatch
Fetched 9 MB in 2s
!E: Failed to fetch http://example.com/debian/Packages.xz  Hash Sum mismatch
E: Some index files failed to download. They have been ignored, or old ones used instead.`,
	"apt's lock": `!E: Could not get lock /var/lib/dpkg/lock-frontend. It is held by process 812 (unattended-upgr)
E: Unable to acquire the dpkg frontend lock (/var/lib/dpkg/lock-frontend), is another process using it?`,
	"npm": `!npm ERR! code ECONNRESET
npm ERR! network aborted
npm ERR! network This is a problem related to network connectivity.
npm ERR! A complete log of this run can be found in:`,
	"maven": `[INFO] BUILD FAILURE
![ERROR] Failed to execute goal on project a: Could not transfer artifact b:c:jar:1 from/to central: status code: 502, reason phrase: Bad Gateway
[ERROR] To see the full stack trace of the errors, re-run Maven with the -e switch.`,
	"gradle": `> Task :compileJava FAILED
FAILURE: Build failed with an exception.
* What went wrong:
   > Could not GET 'https://example.com/a.pom'.
!      > Read timed out
* Try:
BUILD FAILED in 2m`,
	"conda": `!CondaHTTPError: HTTP 000 CONNECTION FAILED for url <https://example.com/repodata.json>
An HTTP error occurred when trying to retrieve this URL.`,
	"docker pull": `!Error response from daemon: toomanyrequests: You have reached your pull rate limit.`,
	"docker build": `!#3 ERROR: failed to do request: Head "https://example.com/v2/a": net/http: TLS handshake timeout
Dockerfile:1
ERROR: failed to solve: a: failed to resolve source metadata`,
	"cargo": `error: failed to get 'a' as a dependency of package 'b'
Caused by:
!  [28] Timeout was reached (Operation too slow)`,
	"bazel": `!ERROR: An error occurred during the fetch of repository 'a': java.io.IOException: Error downloading [https://example.com/a.tgz]: connect timed out
ERROR: Analysis of target '//a:b' failed; build aborted: Analysis failed
FAILED: Build did NOT complete successfully (0 packages loaded)`,
	"git": `!error: RPC failed; curl 56 GnuTLS recv error (-9): Error decoding the received TLS packet.
fatal: early EOF
fatal: index-pack failed
fatal: clone of 'https://example.com/a' into submodule path 'a' failed`,
	"curl into tar": `!curl: (28) Operation timed out after 300000 milliseconds with 0 bytes received
gzip: stdin: unexpected end of file
tar: Error is not recoverable: exiting now`,
	"the assembler's disk": `/tmp/ccA.s: Assembler messages:
!/tmp/ccA.s: Fatal error: can't write 40 bytes to section .text of a.o: 'No space left on device'
make: *** [a.o] Error 1`,
	"a killed compiler under ninja": "FAILED: a.o\n/usr/bin/c++ -c a.cc\n!c++: fatal error: Killed signal terminated program cc1plus\ncompilation terminated.\n" + progress + "ninja: build stopped: subcommand failed.",
	"an evicted pod":                "!Pod ci/build-x7 was evicted: The node was low on resource: ephemeral-storage.\n[Pipeline] End of Pipeline\nAgent was removed",
	"a GPU under gtest": `[ RUN      ] Gpu.Add
a.cu:9: Failure
!CUDA driver version is insufficient for CUDA runtime version
[  FAILED  ] Gpu.Add (1 ms)`,
	"a GPU under pytest": `____ test_add ____
!E   RuntimeError: CUDA error: uncorrectable ECC error encountered
FAILED a.py::test_add - RuntimeError: CUDA err...
=== 1 failed in 3s ===`,
}

var codeFaults = map[string]string{
	"a package that does not exist": "!ERROR: Could not find a version that satisfies the requirement a==9\nERROR: No matching distribution found for a==9",
	"a URL that does not exist":     "!curl: (22) The requested URL returned error: 404",
	"a mirror that came back":       "Err:4 http://example.com stable InRelease\n  503  Service Unavailable\nFetched 9 MB in 2s\n!E: Unable to locate package libacme",
	"a fault that was let pass":     noHost + "\n+ ./check\n!3 pages lack a title",
	"a server killed by a trap":     "!ValueError: no layout\n+ kill -9 812\n./run.sh: line 3:   812 Killed   ./server",
	"an upload after a failure":     "!ValueError: no layout\n+ ./upload\n" + noHost,
	"a compiler in compose":         "!unit-1  | CMake Error: no generator\nunit-1  | error: giving up",
	"a dead link":                   "> Links\n!  1. http://example.com/ Connection timed out",
	"a program's own channel":       "!java.nio.channels.ClosedChannelException\n\tat a.B.run(B.java:1)",
	"a fault before || true":        noHost + "\n+ true\n[Pipeline] sh\n!3 pages lack a title",
	"a patch from a formatter":      "!diff --git a/a.cc b/a.cc\n" + numbered("-int  a%d;", 20),
	"a custom step of MSBuild":      "!KeyError: 'rank'\nC:\\a.targets(241,5): error MSB8066: Custom build exited with code 1.",
	"a C++ error in pytest":         "____ test_add ____\nE   a.Error: Traceback (most recent call last):\nE     1: f()\n!E   InternalError: Check failed: n > 0\n=== 1 failed in 3s ===",
	"tests run by a CMake script":   "1/1 Test #1: a ...***Failed 9.0 sec\n!error: no room\n0% tests passed, 1 tests failed out of 1\nCMake Error at run.cmake:9 (message):\n  Some tests failed",
	"a test of a full disk":         "____ test_full ____\n!E   AssertionError: assert 'No space left on device' in ''\n=== 1 failed in 3s ===",
	"a test's server":               "____ test_get ____\n!E   ConnectionError: HTTPConnectionPool(host='db', port=80): Read timed out.\n=== 1 failed in 3s ===",
	"a script's own server":         "!ConnectionRefusedError: [Errno 111] Connection refused\nConnectionError: HTTPConnectionPool(host='localhost', port=80): Max retries exceeded",
	"a model too large for the GPU": "!RuntimeError: CUDA out of memory. Tried to allocate 90 GiB",
	"a heap that the build chose":   "!java.lang.OutOfMemoryError: Java heap space",
	"an optional library":           "libcuda.so.1: cannot open shared object file\n" + progress + "!KeyError: 'rank'",
	"a warning as an error in MSVC": "  3>C:\\a.cpp(4,1): error C2220: the following warning is treated as an error\n!  3>C:\\a.cpp(4,1): warning C4101: 'x': unreferenced local variable",
	"clang-tidy":                    "!a.cc:3:1: error: use nullptr [modernize-use-nullptr,-warnings-as-errors]",
	"a static assertion":            "!a.cc:3:1: error: static assertion failed: warning: ignored",
	"bazel": "ERROR: /ws/a/BUILD:3:11: Compiling a/a.cc failed: (Exit 1): gcc failed: error executing command\n!" + compileError +
		"\nTarget //a:a failed to build\nERROR: Build did NOT complete successfully",
	"a sanitizer":  "!==7==ERROR: AddressSanitizer: heap-use-after-free on address 0x60\n    #0 0x4f in f() a.cc:3\nSUMMARY: AddressSanitizer: heap-use-after-free a.cc:3",
	"an exception": "terminate called after throwing an instance of 'std::out_of_range'\n!  what():  map::at\nAborted (core dumped)",
	"a crash":      "running\n!./test.sh: line 4:  812 Segmentation fault      (core dumped) ./run",
	"a wrapped exception": "Exception in thread \"main\" java.lang.IllegalStateException: cannot start\n" + numbered("\tat a.B.run(B.java:%d)", 40) +
		"!Caused by: java.lang.IllegalArgumentException: no layout\n\tat a.B.run(B.java:1)",
	"a script that ran another": "Traceback (most recent call last):\n  File \"gen.py\", line 1, in <module>\n    import a\n!ModuleNotFoundError: No module named 'a'\nsubprocess.CalledProcessError: Command 'gen' returned non-zero exit status 1.",
	"pre-commit":                "isort....Passed\n!black......Failed\n- hook id: black",
	"cpplint":                   "!src/a.cc:9:  Missing space before {  [whitespace/braces] [5]\nTotal errors found: 1",
	"sphinx":                    "Warning, treated as error:\n!docs/a.rst:3:Unknown target name: \"b\".\nmake: *** [Makefile:20: html] Error 2",
	"a missing command":         "!script.sh: 1: cmak: not found",
}

func TestMachineOrCode(t *testing.T) {
	for infrastructure, logs := range map[bool]map[string]string{true: machineFaults, false: codeFaults} {
		for name, marked := range logs {
			before, after, _ := strings.Cut("\n"+marked, "\n!")
			cause, _, _ := strings.Cut(after, "\n")
			got := read(t, before+"\n"+after, Options{})
			// A cause that is joined to a test's name or a heading has lost its line's first word.
			_, cause, _ = strings.Cut(strings.Join(strings.Fields(cause), " "), " ")
			if cause == "" {
				cause, _, _ = strings.Cut(after, "\n")
			}
			holds := func(text string) bool { return strings.Contains(strings.Join(strings.Fields(text), " "), cause) }
			if !holds(got.Cause) || !holds(strings.Join(got.Excerpt, " ")) || (got.Infrastructure != "") != infrastructure {
				t.Errorf("%s: got the cause %q, infrastructure %q, and\n%s", name, got.Cause, got.Infrastructure, strings.Join(got.Excerpt, "\n"))
			}
		}
	}
}
