package diagnose

import (
	"regexp"
	"slices"
)

var (
	ctestFailure = regexp.MustCompile(`^\d+/\d+ Test +#\d+: .*\*\*\*`)
	// ctestResumes is a line of ctest's own, which ends a test's output.
	ctestResumes = regexp.MustCompile(`^(Start +\d+: |\d+/\d+ Test +#\d+: |\d+% tests passed)`)
	// ctestVerbose is a test's output under --verbose, which comes before its result.
	ctestVerbose = regexp.MustCompile(`^(\[.*?\] )? ?\d+: `)
)

// ctestFailures gives the tests that ctest reports as failed, from the cause on, each with
// what it printed under --output-on-failure. It gives nil unless that is all short enough
// to show whole, because the reason could be anywhere in a test's output.
func (d digest) ctestFailures(cause int) (lines []int) {
	const mostOutput = 12
	if cause < 0 || !ctestFailure.MatchString(d[cause].body) {
		return nil
	}
	if before := d.beside(cause, -1, 1); before != nil && ctestVerbose.MatchString(d[before[0]].text) {
		return nil
	}
	for i := cause; i < len(d); i++ {
		if !ctestFailure.MatchString(d[i].body) {
			continue
		}
		after := d.beside(i, 1, mostOutput+1)
		length := slices.IndexFunc(after, func(j int) bool { return ctestResumes.MatchString(d[j].body) })
		if length < 0 || length == 0 && i == cause {
			return nil
		}
		lines = append(append(lines, i), after[:length]...)
	}
	return lines
}
