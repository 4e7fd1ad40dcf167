// Package diagnose tells from a build's log why the build failed.
//
// A log comes from a pull request's code, so nothing is assumed about it. It is
// read once, in memory that does not grow with it, and all text handed back is
// valid UTF-8 of bounded length without control characters. That text is not
// escaped for Markdown. The same log and options always give the same finding.
package diagnose

import (
	"fmt"
	"io"
	"regexp"
)

const (
	// DefaultLines is the most lines in an excerpt, unless Options say otherwise.
	DefaultLines = 30
	// Gap stands in an excerpt where lines were left out.
	Gap = "..."
)

// Options adjust Read. The zero value is ready for use.
type Options struct {
	// Lines is the most lines of the log in the excerpt; 0 means DefaultLines.
	Lines int
	// Infrastructure holds the admins' own patterns. They are matched against
	// cleaned lines, beside the built-in ones.
	Infrastructure []*regexp.Regexp
}

// Finding is what a log says about its failure.
type Finding struct {
	// Excerpt is the lines that explain the failure, in the log's order, with a
	// Gap between those that were not neighbours.
	Excerpt []string
	// Cause is the one line that is the first cause, or "".
	Cause string
	// Signature is equal for the same error in other directories and at other
	// times. It is "" where the log has only generic lines, such as an exit code.
	Signature string
	// Infrastructure is the line showing that the machine or the network was the
	// cause. It starts retries, so in doubt it is "".
	Infrastructure string
}

// Read reads a failed build's log to its end. Only r can make it fail.
func Read(r io.Reader, o Options) (Finding, error) {
	if o.Lines <= 0 {
		o.Lines = DefaultLines
	}
	c := newCollector(o.Infrastructure)
	if err := eachLine(r, c.add); err != nil {
		return Finding{}, fmt.Errorf("reading the log: %w", err)
	}
	log := c.finish()
	log.dismissHarmless()

	var f Finding
	cause := log.infrastructure()
	if cause >= 0 {
		f.Infrastructure = display(log[cause].text)
	} else {
		cause = log.cause()
	}
	if cause >= 0 {
		f.Cause, f.Signature = display(log[cause].text), log.signature(cause)
	}
	f.Excerpt = log.excerpt(cause, o.Lines)
	return f, nil
}
