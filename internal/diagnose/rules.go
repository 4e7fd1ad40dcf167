package diagnose

import (
	"regexp"
	"slices"
	"strings"
)

// kind is what a line says about the failure.
type kind uint8

const (
	plain      kind = iota
	hint            // may be the trouble, if nothing says more
	echo            // a tool reports that something failed, and not why
	outcome         // Jenkins reports that a step, a branch or the build has ended
	publisher       // an error from what publishes results or sends mail
	timeout         // Jenkins has ended a step that took too long
	problem         // an error from a tool that has no rule of its own
	lint            // a finding of a linter or a formatter
	failedTest      // names a test that failed
	assertion       // says why a test failed
	native          // an error from a compiler, linker, loader or build system, or a merge conflict
	network
	machine
	lostAgent
	custom // matches an admin's pattern
	kinds
)

func (k kind) isInfrastructure() bool { return k >= network }

// isCode tells whether the line shows a fault in what was being built.
func (k kind) isCode() bool { return k >= failedTest && k <= native }

// isError tells whether the line says what went wrong, and not only that something did.
func (k kind) isError() bool { return k >= problem }

type rule struct {
	kind    kind
	pattern *regexp.Regexp
}

// source is a rule before it is compiled, which happens when the first log is read.
type source struct {
	kind    kind
	pattern string
}

func group(k kind, patterns ...string) (sources []source) {
	for _, p := range patterns {
		sources = append(sources, source{k, p})
	}
	return sources
}

// compile makes a rule of each alternative, so that a keyword of one does not set off the search for all the others.
func compile(sources []source) (rules []rule) {
	for _, s := range sources {
		pending := ""
		for piece := range strings.SplitSeq(s.pattern, "|") {
			// A piece that ends within brackets is not a pattern until the pieces after it are added.
			if pattern, err := regexp.Compile(pending + piece); err == nil {
				rules, pending = append(rules, rule{s.kind, pattern}), ""
			} else {
				pending += piece + "|"
			}
		}
		if pending != "" {
			panic("not a pattern: " + s.pattern)
		}
	}
	return rules
}

// compilerError is the form of GCC, Clang, nvcc and MSVC.
const compilerError = `^\S.*(:\d+|\.\w+\(\d+(,\d+)?\)) ?: (fatal |catastrophic |internal compiler )?error( [A-Z#]*\d+(-D)?)? ?:( |$)`

// builtIn is tried in order, on a line without its prefixes and indentation. Every
// alternative needs four literal bytes in a row, or its rule runs on all lines.
// A flag such as (?i) holds for its own alternative alone.
var builtIn = slices.Concat(
	publisherRules,
	lostAgentRules,
	hardwareRules,
	machineRules,
	// What a compiler says can quote any text, and is not about the network.
	group(lint, `: error: code should be clang-formatted`),
	group(echo, `error MSB(3073|6006|8066)`),
	group(native, compilerError),
	// A link checker lists other people's dead servers.
	group(lint, `^\d+\. +(\[L\d+\] +)?(\d{3} +)?https?://|\) broken +https?://|^\[✖\] https?://`),
	networkRules,
	jenkinsRules,
	echoRules,
	nativeRules,
	testRules,
	lintRules,
	problemRules,
	group(hint,
		`(?i)\b(failed|failure|failing|aborted|crashed|timed out)\b`,
		`(?i)\b(could not|couldn't|cannot|can't|unable to|not found|unexpected|exceed(ed|s)|missing|invalid|denied|mismatch)\b`,
		`^diff --git |^--- a/|^--- \S+\s+\(original\)`,
		`^\S+\.(py|js|ts|go|rb|rs|sh|md|php|yml|yaml):\d\d*:(\d+:)? `, // linters
	),
)

var publisherRules = group(publisher,
	`No test report files were found|None of the test reports contained any result|Test reports were found but none of them are new`,
	`^ERROR: Step \W.*\W (failed|aborted)|No artifacts found that match|^ERROR: Publisher |^Error when executing \w+ post condition`,
	`(javax|jakarta|com\.sun|org\.eclipse\.angus)\.mail\.|^ERROR: Couldn't connect to host, port|^ERROR: Could not send email`,
	`MissingContextVariableException|^Perhaps you forgot to surround the (code|step)|^Could not update commit status`,
)

var jenkinsRules = slices.Concat(
	group(timeout, `^Cancelling nested steps due to timeout|^Timeout has been exceeded|^Build timed out \(after`),
	group(outcome,
		`^Finished: (FAILURE|ABORTED|UNSTABLE)|^Failed in branch |^Build step .* (marked build as|changed build result)`,
		`^(ERROR: |hudson\.AbortException: )?script returned exit code|^Retrying$`,
	),
	group(problem,
		` #\d+ completed(: | with status |\. Result was )(FAILURE|UNSTABLE|ABORTED)`,
		`Setting build status to (UNSTABLE|FAILURE) since|(?i:quality gates? .*(missed|failed|failure))|^Aborted by \S`,
	),
	group(native, `^WorkflowScript: \d+: `),
)

var echoRules = group(echo,
	`^\S*make(\.exe)?(\[\d+\])?: \*\*\* (\[|Waiting for)|recipe for target .* failed|not remade because of errors`,
	`^ninja: build stopped|^FAILED: |warnings being treated as errors|^error: (could not compile|aborting due to|test failed, to rerun)`,
	`collect2(\.exe)?: error|linker command failed|error LNK1120|error U1077|symbol\(s\) not found for`,
	`^compilation terminated|errors? generated\.|errors? detected in the compilation|Configuring incomplete|Errors while running CTest`,
	`(?i)\bexit(ed)?( with)?( exit| error| non-zero)?( code| status| value)?:? \(?-?[1-9]`,
	`returned (a )?non-zero|Bad exit status from |BUILD FAIL|^FAILURE: Build|^The following tests FAILED|tests failed out of|^\[  FAILED  \] \d+ test`,
	`^=+ .*\b\d+ (failed|errors?)\b.* in \d|^FAILED \((failures|errors)=|^test result: FAILED|^Automatic merge failed`,
	`^ERROR: Build did NOT complete|^Target \S+ failed to build|^(> Task )?:\S+ FAILED$|\[(build|setup) failed\]$`,
)

var nativeRules = group(native,
	// Compilers' drivers
	`^\S*(gcc|g\+\+|c\+\+|cc|cc1|cc1plus|clang|clang\+\+|clang-cl|gfortran)(-[\d.]+)?(\.exe)?: (fatal |internal compiler )?error: `,
	`^(nvcc|ptxas|nvlink) (fatal|error) |^ptxas .*; (error|fatal) +: |Command line error D\d|fatal error C\d{4}|\berror MSB\d{4}`,
	// Other compilers
	`^error\[E\d+\]: |^\[ERROR\] \S+\.(java|kt|scala):\[?\d|^\[error\] \S+\.(scala|java):\d+|: error TS\d+| - error TS\d+|^e: \S+\.kts?:`,
	`\.go:\d+:\d+: (undefined: |syntax error|cannot use |.*(declared|imported) (and|but) not used)|\.[sS]:\d+: Error: `,
	// Linkers
	`undefined reference to |multiple definition of |relocation truncated to fit|recompile with -fPIC|error LNK\d`,
	`^\S*(ld|ld\.\w+|lld|lld-link|mold)(\.exe)?: (error: |cannot find |library not found|library '.*' not found|framework not found)`,
	`^Undefined symbols for architecture|^duplicate symbol |DSO missing from command line|will not fit in region|region \S+ overflowed by`,
	// Loaders
	`undefined symbol: |[Ss]ymbol not found|cannot open shared object|Library not loaded: |DLL load failed`,
	`version .(GLIBC|CXXABI)\S+ not found`,
	// Build systems and git
	`^CMake Error|^ninja: error: |^configure: error: |\*\*\* (No rule to make target|missing separator|No targets specified)`,
	`meson\.build:\d+:\d+: ERROR: |^\S+:\d+: \*\*\* .*\.  Stop\.`,
	`^(stdout: )?CONFLICT \([\w/ ]+\): `,
	// Sanitizers
	`(ERROR|WARNING): \w+Sanitizer: |:\d+: runtime error: `,
)

var testRules = slices.Concat(
	group(assertion,
		`(:\d+|^unknown file): (Failure|FAILED:)$|\berror: in ".*": |fatal error: in "`,
		`^E   `,
		"Assertion .* failed\\.|^Assertion failed: |^terminate called |^libc\\+\\+abi.*: terminating|\\bCheck failed: ",
		`Windows fatal exception: |Fatal Python error: |\bcrashed while running |^panic: |^thread '.*' .*panicked at |^fatal error: (concurrent|all goroutines)`,
		`^WARNING: DATA RACE|^==\d+== (Invalid (read|write|free)|.* are definitely lost in)|^#  SIG(SEGV|BUS|ILL) \(0x`,
	),
	group(failedTest,
		`^\[  (FAILED|ERROR )  \] \S`,
		`\*\*\*(Failed|Exception|Timeout|Not Run)|Test +#\d+: .*(Subprocess|Child) (aborted|killed|terminated)`,
		`^\d+ - .+ \((Failed|SEGFAULT|Timeout|ILLEGAL|NUMERICAL|OTHER_FAULT|BAD_COMMAND|Not Run|Subprocess \w+|Child \w+)\)`,
		`^_*___ \S.* _+$|^__? (test|Test|ERROR)\S* (.* )?_+$`,
		`^(\[gw\d+\] )?(\[ *\d+%\] )?(FAILED|ERROR) \S+(::|\.py)|^\S+::\S.* (FAILED|ERROR)( +\[ *\d+%\])?$`,
		`^(--- )?FAIL:? +\S|^not ok |^ERROR: \w+ \(\w+\.|^ERROR: test\w*\.[\w.]+$|^TIMEOUT: @*//|^---- \S+ stdout ----$`,
		`<<< (FAILURE|ERROR)!|\S FAILED( \*\*\*| \[.*)?$|//\S*:\S+ +(FAILED|TIMEOUT) in |^\d+/\d+ \S.* (FAIL|TIMEOUT) +[\d.]+ ?s\b`,
		`^(\d+\) )?(Failure|Failures|Failing tests|Failed tests):|^(\d+\) )?Error:$|^\d+ failing$|^There (was|were) \d+ (failure|error)`,
		`^(FAIL|ERROR) in \(|\.\.\.\*failed\*|^\d+\) (test|doctest) .* \([A-Z][\w.]+\)$|^\[Fail\] |^• Failure|^── (\d+\. )?(Failure|Error)\b|^Failed examples:`,
		`^● .+ › |^rspec \S+ # |^Failed \S+ \[[\d<][^\]]*s\]$`,
	),
)

var lintRules = group(lint,
	`^[Ww]ould reformat:? \S|Imports are incorrectly sorted|^Diff in \S+( at line |:)\d|^\[warn\] Code style issues|\.\.\.\.Failed$`,
	`\.py:\d+:(\d+:)? \[?[A-Z]{1,3}\d{3,4}\b|^\S+:\d+: .*\[(build|legal|readability|runtime|whitespace)/\w+\] \[\d\]$`,
	`^\d+:\d+ +(error|✖ ) |\^-*-- SC\d{4}|-\^ SC\d{4}|^\S+\.go:\d+:\d+: |^\S+:\d+: (trailing whitespace\.|\S+ ==> \S+)`,
	`^\[(ERROR|WARN|WARNING)\] \S+\.java:.* \[[A-Z]\w+\]$|\.rb:\d+:\d+: [CWEF]: `,
)

var problemRules = group(problem,
	`(?i)\b(error|fatal|panic|fail|failure):( |$)|(?i)^\[(error|fatal|fail)\]|(?i)^error\b|(?i)\berror\[\w+\]`,
	`\w(Error|Exception)(: | \[)|\.\w+Exception$|^\w+(Error|Exception)$|^Exception in thread|^Traceback \(most recent|^Exception: `,
	`Segmentation fault|core dumped|Bus error|Illegal instruction|Access violation|: command not found|Permission denied|No such file or directory`,
	`: \d+: \S+: not found$|is not recognized as (an internal|the name)|: unbound variable|syntax error near|: line \d+: +\d+ Aborted`,
	`\bfailed (on|at) line \d|^#? *Failed test |^Error found|^stack traceback:|panicked at |^\* What went wrong:`,
	`^(✖|✗|✘|❌|●) `,
	`\(\w*[a-z]Error\)$|^\*\* \(\w+Error\)|^rake aborted!|PHP (Fatal|Parse) error|^Can't locate \S+ in @INC|\bERROR in \S+$|treated as error:`,
	// Package managers
	`^npm (ERR!|error) |^E: (Unable|Package|Failed|Version|Unmet|Could|Sub-process|The|Broken|Held|Conflicting|Malformed|dpkg)|nothing provides |No match for argument`,
	`have unmet dependencies|^No package \S+ (available|found)|ResolvePackageNotFound|^Could not (find|resolve|transfer) (artifact|dependencies|a version)`,
	`Error response from daemon|^curl: \(\d+\) |\bERROR \d{3}: `,
	`^\S*/ld: |^! LaTeX Error|^! Undefined control`,
)

// The rest are only tried on the few lines that were kept.
var (
	passed = regexp.MustCompile(`^(\[ +(OK|PASSED) +\]|ok \d|ok  |(--- )?PASS\b|[✓✔√])|\bPASSED\b| Passed +[\d.]+ sec|\.\.\. ?ok$`)
	// routine is what a build prints while all is well.
	routine = regexp.MustCompile(`^(\[ *\d+%\]|\[[\d,]+ ?/ ?[\d,]+\] |\[ RUN +\]|\[[-=]{10}\]|\+ |Start +\d+: |Scanning dependencies|\S*make(\[\d+\])?: (Entering|Leaving)|(Downloading|Downloaded|Compiling|Installing|Collecting|Fetching)\b|-- [A-Z])`)
	warning = regexp.MustCompile(`(?i)^\W*warn(ing)?\b|: warning\b|^W: |: W \S+\] |^W\d{4} |\(ignored\)$|^npm warn|^\S+ (\S+ )?\[?WARN(ING)?\b|\b[A-Z]\w+Warning: `)
	frame   = regexp.MustCompile(`^(\[\w+\]\s+)?(at |from \S+:\d|File "|#\d+ |\.\.\. \d+ more)`)
	// vague is an error that only passes on another, or advice that a tool prints after any error.
	vague = regexp.MustCompile(`^Traceback|^stack traceback|^ERROR: Error (fetching|cloning) remote|^ERROR: (Checkout failed|Maximum checkout retry)|` +
		`GitException: (Command|Failed to fetch)|MultipleCompilationErrorsException|FlowInterruptedException|^FATAL: command execution failed|` +
		`^\[ERROR\]( *$| (-> \[Help|\[Help|Re-run Maven|To see the full|For more information|After correcting|Please refer|  mvn |COMPILATION ERROR))|` +
		`^npm (ERR!|error)( *$| (code|errno|syscall|path|argv|node|npm|Linux|Darwin|Failed at|This is|A complete log|Exit status|command|Test failed|If you|Please include|There is likely|Tell the author|not with npm|Make sure|You can get)\b|  +\S)|` +
		`^error: (subprocess-exited|metadata-generation|command .* failed|Command failed|recipe|build failed)|^ERROR: Command errored out|^error Command failed|` +
		`^(#\d+ )?ERROR: (failed to (build: failed to )?solve: )?(process|executor)|Compilation failed$|^✖ \d+ problems?|^ERROR: InvocationError`)
)
