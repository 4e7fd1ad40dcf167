package diagnose

import (
	"regexp"
	"strings"
	"testing"

	"ci-bot/internal/testenv"
)

const (
	noHost       = "curl: (6) Could not resolve host: example.com"
	compileError = "a.cc:1:2: error: expected ';'"
)

func TestInfrastructureAsTheCause(t *testing.T) {
	for _, c := range []struct{ before, fault, after string }{
		{"", noHost, ""},
		{"", "a.cc:9:1: fatal error: error writing to /tmp/a.s: No space left on device", "compilation terminated."},
		{"", "c++: fatal error: Killed signal terminated program cc1plus", "[ 40%] Built target b\nmake: *** [all] Error 2"},
		{"", "./build.sh: line 3:  4120 Killed                  make -j64", ""},
		{"", "cp: No space left on device", "ld: error: a.o: file truncated"},
		{"", "java.nio.channels.ClosedChannelException", strings.Repeat("\tat hudson.Run.go(Run.java:1)\n", 90)},
		{"ERROR: Error cloning remote repo 'origin'", "fatal: unable to access 'https://example.com/': Connection timed out", ""},
		{"CMake Error at get.cmake:9 (message):\n  Each download failed!", "  status_string: Couldn't resolve host name", ""},
		{noHost + "\nRetrying in 5 seconds", "curl: (7) Failed to connect to example.com port 443", ""},
		{"", "ERROR: Issue with creating launcher for agent arm-2. The agent has not been fully initialized yet", ""},
		{"", "docker: Error response from daemon: unknown or invalid runtime name: nvidia.", ""},
		{"", "error: pack-objects died of signal 9", "fatal: index-pack failed"},
		{"", "Could not transfer artifact a:b:pom:1 from/to central: repo.example.com: Try again", ""},
		{"", "ERROR 503: Service Unavailable.", "CMake Error at ci.cmake:4 (message):\n  The setup script did not finish"},
		{"+ timeout -s KILL 60 ./probe\n+ make", "Killed", ""},
		{"", "Server terminated abruptly (error code: 14, error message: 'Socket closed')", ""},
		{"Trying other mirror.", "Error: Cannot retrieve repository metadata (repomd.xml) for repository: extras.", ""},
	} {
		got := read(t, c.before+"\n"+c.fault+"\n"+c.after, Options{})
		if got.Infrastructure != strings.TrimSpace(c.fault) || got.Cause != got.Infrastructure || !strings.Contains(strings.Join(got.Excerpt, "\n"), c.fault) {
			t.Errorf("got %#v, want %q", got, c.fault)
		}
	}
}

func TestInfrastructureAsNoise(t *testing.T) {
	for name, text := range map[string]string{
		"before a compile error":    noHost + "\n" + compileError,
		"after a compile error":     compileError + "\nAgent went offline during the build",
		"before another error":      noHost + "\nValueError: no such layout",
		"before an error with urls": noHost + "\nNameError: name 'curl_handle' is not defined",
		"retried":                   noHost + "\nRetrying in 5 seconds",
		"a warning":                 "WARNING: Connection timed out",
		"long before the end":       noHost + strings.Repeat("\ncopying", 200),
		"the build went on":         noHost + "\n[ 10%] Building a.o",
		"in a passing test":         "[ RUN      ] Disk.Full\nNo space left on device\n[       OK ] Disk.Full (0 ms)",
		"in a failing test":         "[ RUN      ] Disk.Full\nNo space left on device\n[  FAILED  ] Disk.Full (0 ms)",
		"the build's own server":    "Failed to connect to localhost port 80: Connection refused",
		"a server named earlier":    "Serving on http://127.0.0.1:8000\nConnectionRefusedError: [Errno 111] Connection refused",
		"a test's comparison":       `Expected: "Connection reset by peer"`,
		"killed at a time limit":    "+ timeout -s KILL 60 ./soak\nround 12\nKilled",
		"the shell names the limit": "run.sh: line 3:  41 Killed     timeout -k 5 60 ./soak",
		"CMake went on":             noHost + "\n-- Looking for zlib\nCMake Error at a.cmake:4 (message):\n  zlib is too old",
		"a shell's trace":           "+ grep 'No space left on device' out.txt",
		"quoted source":             compileError + "\n  1 | puts(\"No space left on device\")",
		"in a compiler's message":   "a.cc:1:2: error: static assertion failed: Connection refused",
		"the agent came back":       "Cannot contact gpu-3: java.lang.InterruptedException\n[ 10%] Building a.o",
	} {
		if got := read(t, text, Options{}).Infrastructure; got != "" {
			t.Errorf("%s: got %q", name, got)
		}
	}
}

func TestAdminsPatterns(t *testing.T) {
	const fault = "GPU 3 fell off the bus"
	for _, pattern := range []string{`fell off the bus`, `(?i)FELL OFF`, `^GPU \d+ (fell|dropped)`, `\d`, `lost|U 3`, `(really )?fell o[fn]+`, `(none)* off`} {
		o := Options{Infrastructure: []*regexp.Regexp{regexp.MustCompile(pattern)}}
		if got := read(t, "12:34:56 \x1b[31m"+fault, o).Infrastructure; got != fault {
			t.Errorf("%s: got %q", pattern, got)
		}
	}
	o := Options{Infrastructure: []*regexp.Regexp{regexp.MustCompile("fell off")}}
	if got := read(t, fault+"\n"+compileError, o).Infrastructure; got != "" {
		t.Errorf("beside a compile error: got %q", got)
	}
}

func TestAFreestyleJobsPostBuildScriptDoesNotHideAFault(t *testing.T) {
	const fault = "stderr: ssh: connect to host example.com port 22: Connection timed out"
	for _, begins := range []string{"Performing Post build task...", "[PostBuildScript] - [INFO] Executing post build scripts."} {
		log := fault + "\nERROR: Error fetching remote repo 'origin'\n" + begins + "\nRunning script\nwith\nthree lines\n" +
			"[ws] $ /bin/sh -xe /tmp/jenkins1.sh\n+ ./report.sh\nsh: ./report.sh: No such file or directory\nFinished: FAILURE\n"
		if got := testenv.Must(Read(strings.NewReader(log), Options{}))(t); got.Infrastructure != fault {
			t.Errorf("%s: got %#v", begins, got)
		}
	}
}
