package diagnose

import (
	"regexp"
	"slices"
)

// kind is what a line says about the failure.
type kind uint8

const (
	plain      kind = iota
	hint            // may be the trouble, if nothing says more
	echo            // reports that something failed, and not why
	problem         // an error from a tool that has no rule of its own
	failedTest      // names a test that failed
	assertion       // says why a test failed
	native          // an error from a compiler, linker, loader or build system
	network
	machine
	custom // matches an admin's pattern
	kinds
)

func (k kind) isInfrastructure() bool { return k >= network }

// isCode tells whether the line shows a fault in what was being built.
func (k kind) isCode() bool { return k >= failedTest && k <= native }

type rule struct {
	kind    kind
	pattern *regexp.Regexp
}

func group(k kind, patterns ...string) (rules []rule) {
	for _, p := range patterns {
		rules = append(rules, rule{k, regexp.MustCompile(p)})
	}
	return rules
}

// compilerError is the form of GCC, Clang, nvcc and MSVC.
const compilerError = `^\S.*(:\d+|\.\w+\(\d+(,\d+)?\)) ?: (fatal |catastrophic |internal compiler )?error( [A-Z#]*\d+(-D)?)? ?: `

// builtIn is tried in order, on a line without its stage and indentation. Every
// alternative needs four literal bytes in a row, or its rule runs on all lines.
var builtIn = slices.Concat(
	group(machine,
		`(?i:no space left on device)|Disk quota exceeded|not enough space on the disk`,
		`Killed signal terminated program|internal compiler error: Killed|unable to execute command: Killed`,
		`terminated with signal 9\b|virtual memory exhausted|cc1\w*: out of memory|LLVM ERROR: out of memory`,
		`: line \d+: +\d+ Killed  `,
		`Out of memory: Kill|OOMKilled|fork: (retry: )?Cannot allocate memory|error C1060|died due to signal 9`,
		`hudson\.remoting\.(ChannelClosed|RequestAborted)Exception|java\.nio\.channels\.ClosedChannelException`,
		`Agent went offline during the build|AgentOfflineException|RemovedNodeListener|Agent was removed`,
		`^Cannot contact \S+: |Unexpected termination of the channel|was marked offline|Remote call on .* failed`,
		`wrapper script does not seem to be touching the log file|Cannot connect to the Docker daemon`,
	),
	// What a compiler says can quote any text, and is not about the network.
	group(native, compilerError),
	group(network,
		`(Could not|Couldn't|[Uu]nable to) resolve (host|proxy)|Temporary failure (in name resolution|resolving)`,
		`Name or service not known|UnknownHostException|no such host|EAI_AGAIN|ETIMEDOUT|ECONNRESET`,
		`Connection (timed out|reset by peer|refused)|connection (reset by peer|refused)|[Nn]etwork is unreachable|No route to host`,
		`Failed to connect to \S+ port|TLS handshake timeout|i/o timeout|Read timed out|remote end hung up unexpectedly`,
		`fatal: early EOF|50[234]:? (Service Unavailable|Bad Gateway|Gateway Time)|returned error: 50[234]|toomanyrequests`,
	),
	group(echo,
		`^\S*make(\.exe)?(\[\d+\])?: \*\*\* (\[|Waiting for)`,
		`^ninja: build stopped|^FAILED: |^Finished: (FAILURE|ABORTED|UNSTABLE)|^Failed in branch |^Build step .* marked build as`,
		`collect2(\.exe)?: error|linker command failed|error LNK1120|error MSB(3073|6006|8066)|error U1077|symbol\(s\) not found for`,
		`^compilation terminated|errors? generated\.|errors? detected in the compilation|Configuring incomplete|Errors while running CTest`,
		`(?i)\bexit(ed)?( with)?( exit| error| non-zero)?( code| status| value)?:? \(?-?[1-9]`,
		`returned (a )?non-zero|BUILD FAIL|^FAILURE: Build|^The following tests FAILED|tests failed out of|^\[  FAILED  \] \d+ test`,
	),
	group(native,
		// Compilers' drivers
		`^\S*(gcc|g\+\+|c\+\+|cc|cc1|cc1plus|clang|clang\+\+)(-[\d.]+)?(\.exe)?: (fatal |internal compiler )?error: `,
		`^(nvcc|ptxas|nvlink) (fatal|error) |Command line error D\d`,
		// Linkers
		`undefined reference to |multiple definition of |relocation truncated to fit|recompile with -fPIC|error LNK\d`,
		`^\S*(ld|ld\.\w+|lld|lld-link)(\.exe)?: (error: |cannot find |library not found|framework not found)`,
		`^Undefined symbols for architecture|^duplicate symbol `,
		// Loaders
		`undefined symbol: |[Ss]ymbol not found|cannot open shared object|Library not loaded: |DLL load failed`,
		`version .(GLIBC|CXXABI)\S+ not found`,
		// Build systems and sanitizers
		`^CMake Error|^ninja: error: |^configure: error: |\*\*\* (No rule to make target|missing separator|No targets specified)`,
		`(ERROR|WARNING): \w+Sanitizer: `,
	),
	group(assertion,
		`(:\d+|^unknown file): Failure$`,
		`^E   `,
		"Assertion .* failed\\.|^terminate called ",
	),
	group(failedTest,
		`^\[  FAILED  \] \S`,
		`\*\*\*(Failed|Exception|Timeout|Not Run)`,
		`^\d+ - \S+ \((Failed|SEGFAULT|Timeout|Subprocess aborted)\)`,
		`^_*___ \S.* _+$`,
		`^(FAILED|ERROR) \S+(::|\.py)`,
		`^(--- )?FAIL:? +\S|^not ok |^ERROR: \w+ \(\w+\.`,
		`<<< (FAILURE|ERROR)!|\S FAILED( \*\*\*| \[.*)?$`,
		`^(\d+\) )?(Failure|Failures|Failing tests|Failed tests):|^(\d+\) )?Error:$|^\d+ failing$|^There (was|were) \d+ (failure|error)`,
	),
	group(problem,
		`(?i)\b(error|fatal|panic|fail|failure):( |$)|^\[(error|fatal|fail)\]|^error\b|\berror\[\w+\]`,
		`\w(Error|Exception)(: | \[)|\wException$|^Exception in thread|^Traceback \(most recent`,
		`Segmentation fault|core dumped|: command not found|Permission denied|No such file or directory`,
		`\bfailed (on|at) line \d|^#? *Failed test |^Error found|^stack traceback:|panicked at `,
		`^(✖|✗|✘|❌|●) `,
	),
	group(hint,
		`(?i)\b(failed|failure|failing|aborted|crashed|timed out)\b`,
		`(?i)\b(could not|cannot|unable to|not found|unexpected|exceeded)\b`,
		`^diff --git `,
		`^\S+\.(py|js|ts|go|rb|rs|sh|md|php|yml|yaml):\d\d*:(\d+:)? `, // linters
	),
)

// The rest are only tried on the few lines that were kept.
var (
	passed = regexp.MustCompile(`^(\[ +(OK|PASSED) +\]|ok \d|ok  |(--- )?PASS\b|[✓✔√])|\bPASSED\b| Passed +[\d.]+ sec|\.\.\. ?ok$`)
	// routine is what a build prints while all is well.
	routine = regexp.MustCompile(`^(\[ *\d+%\]|\[\d+/\d+\] |\[ RUN +\]|\[[-=]{10}\]|\+ |Start +\d+: |Scanning dependencies|\S*make(\[\d+\])?: (Entering|Leaving)|(Downloading|Downloaded|Compiling|Installing|Collecting|Fetching)\b|-- [A-Z])`)
	warning = regexp.MustCompile(`(?i)^\W*warn(ing)?\b|: warning\b|^W: |: W \S+\] |\(ignored\)$`)
	frame   = regexp.MustCompile(`^(\[\w+\]\s+)?(at |from \S+:\d|File "|#\d+ |\.\.\. \d+ more)`)
)
