package diagnose

import (
	"regexp"
	"slices"
	"strings"
)

// aftermath is how many lines after a fault of the machine its consequences are expected in.
const aftermath = 20

var (
	retrying  = regexp.MustCompile(`(?i)\bretrying\b|\bwill retry\b|\btrying again\b|\bfalling back\b`)
	recovered = regexp.MustCompile(`(?i)\bsuccessfully\b|\bback online\b|\bsaved \[|^(Downloaded|Fetched) `)
	// A server on the agent itself is the build's own.
	loopback = regexp.MustCompile(`\blocalhost\b|\b127\.0\.0\.1\b|\[::1\]`)
	// transfer is how tools word the consequence of a network fault.
	transfer = regexp.MustCompile(`(?i)download|fetch|clon(e|ing)|checkout|connect|remote|resolve|\b(https?|url|curl|socket|git)\b|urllib|urlopen|GitException|index-pack|unable to locate|early EOF`)
)

// infrastructure finds the line showing that the machine or the network ended the build.
func (d digest) infrastructure() int {
	for i, l := range d {
		if l.kind.isInfrastructure() && !d.survived(i) && !d.otherCause(i) {
			return i
		}
	}
	return -1
}

// survived tells whether the build went on after the fault at i.
func (d digest) survived(i int) bool {
	fault := d[i]
	if retrying.MatchString(fault.body) || fault.kind == network && loopback.MatchString(fault.body) {
		return true
	}
	after, others := d.beside(i, 1, linesAfter), 0
	for _, j := range after {
		switch l := d[j]; {
		case l.kind == echo && !strings.Contains(l.body, "(ignored)"):
			return false
		case passed.MatchString(l.body) || retrying.MatchString(l.body) || recovered.MatchString(l.body):
			return true
		case (fault.kind == network || strings.HasPrefix(fault.body, "Cannot contact")) && routine.MatchString(l.body):
			return true // after a full disk or a kill, by contrast, the other jobs of a make run on
		case !frame.MatchString(l.body):
			others++
		}
	}
	return fault.kind != custom && others > 2*aftermath
}

// otherCause tells whether the log has an error that the fault at i does not account for.
func (d digest) otherCause(i int) bool {
	fault, before, after, end := d[i], d.beside(i, -1, aftermath), d.beside(i, 1, aftermath), d.end()
	for j, l := range d {
		switch {
		case l.kind == native && strings.HasPrefix(l.body, "CMake Error") && (slices.Contains(before, j) || slices.Contains(after, j)):
			// CMake puts the reason for a failed download under a heading of its own.
			if fault.kind == network && !d.mentionsTransfer(j) {
				return true
			}
		case l.kind == native && fault.kind != network && slices.Contains(after, j) && damaged.MatchString(l.body):
		case l.kind.isCode():
			return true
		case l.kind == problem && j > i && j <= end && !transfer.MatchString(l.body) && !strings.HasPrefix(l.body, "Traceback"):
			if fault.kind == network || !slices.Contains(after, j) && !strings.Contains(l.body, "java.") {
				return true
			}
		}
	}
	return false
}

// damaged is how compilers and linkers word the consequence of a fault of the machine.
var damaged = regexp.MustCompile(`(?i)truncated|\bwrit(e|ing)\b|can't close|\.o\b.*no such file|command failed`)

func (d digest) mentionsTransfer(i int) bool {
	return slices.ContainsFunc(append(d.beside(i, 1, 2), i), func(j int) bool { return transfer.MatchString(d[j].body) })
}
