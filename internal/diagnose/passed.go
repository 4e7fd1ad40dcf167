package diagnose

import (
	"bytes"
	"fmt"
	"io"
	"slices"
)

// passResults are the lines that say a test passed. The first group is its name, spelt as in testResults.
var passResults = compileAll(
	`\[       OK \] ([^\s,]+)`,                            // gtest
	`\d+/\d+ Test +#\d+: (.+?) ?\.* +Passed +[\d.]+ sec$`, // ctest
	`(\S+\.py::[^\s\[]+(?:\[.*\])?) PASSED\b`,             // pytest -v
	`\bPASSED (\S+\.py::[^\s\[]+(?:\[.*\])?)`,             // pytest -rp, and xdist
	`--- PASS: (\S+)`,                                     // Go
	`(\w+ \([\w.]+\)) \.\.\. ok$`,                         // Python's unittest
	`(\S+ > .+) PASSED$`,                                  // Gradle
	`\btest (\S+) \.\.\. ok$`,                             // Cargo
	`(@*\S*//\S*:\S+) +PASSED in `,                        // Bazel, unless the result was cached
	`(?:^|\] )PASS: (\S+ :: \S+|\S+$)`,                    // lit, Automake
	`(?:^|\] ) *\d+/\d+ (\S.*?) +OK +[\d.]+ ?s\b`,         // Meson
	`(?:^|\] )ok \d+ (?:- )?([^#]+)$`,                     // TAP, unless it was skipped
	`(?:^|\] ) *Passed (\S+) \[[\d<][^\]]*s\]$`,           // dotnet test
)

// PassedTests reads a log to its end, and returns those of the named tests that it says passed.
func PassedTests(r io.Reader, names []string) (passed []string, err error) {
	wanted := make([][]byte, len(names))
	for i, name := range names {
		wanted[i] = []byte(name)
	}
	err = eachLine(r, func(line []byte) {
		if !slices.ContainsFunc(wanted, func(name []byte) bool { return bytes.Contains(line, name) }) {
			return
		}
		for _, result := range passResults {
			if m := result.FindSubmatch(line); m != nil && slices.Contains(names, string(m[1])) && !slices.Contains(passed, string(m[1])) {
				passed = append(passed, string(m[1]))
			}
		}
	})
	if err != nil {
		return nil, fmt.Errorf("reading the log: %w", err)
	}
	return passed, nil
}
