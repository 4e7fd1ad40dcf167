package diagnose

import (
	"regexp"
	"slices"
	"strings"
	"sync"
)

// aftermath is how many lines after a fault of the machine its consequences are expected in.
const aftermath = 20

var (
	retrying = regexp.MustCompile(`(?i)\bretrying\b|\bwill retry\b|\btrying again\b|\bfalling back\b|\btrying other mirror`)
	// lastTry is pip's last warning. The error that follows says only that it found no version.
	lastTry     = regexp.MustCompile(`Retrying \(Retry\(total=0,`)
	recovered   = regexp.MustCompile(`(?i)^successfully\b|\b[a-z]+ed successfully\b|\bback online\b|\bsaved \[|^(Downloaded|Fetched) `)
	gitProgress = regexp.MustCompile(`(Counting|Compressing|Receiving|Resolving) (objects|deltas): `)
	// A server on the agent itself is the build's own.
	loopback = regexp.MustCompile(`\blocalhost\b|\b127\.0\.0\.1\b|\[::1\]|\b0\.0\.0\.0\b`)
	// transfer is how tools word the consequence of a network fault.
	transfer = regexp.MustCompile(`(?i)download|fetch|clon(e|ing)|checkout|connect|remote|resolve|transfer|\b(https?|url|curl|socket|git)\b|` +
		`urllib|urlopen|GitException|index-pack|unable to locate|early EOF|could not find a version|no matching distribution|` +
		`failed to (solve|get|load|pull|update|install|query)|could not install|no such package|build aborted|repositor|submodule|` +
		`^(tar|gzip|unzip|xz)\b|timeout|timed out|^Caused( by)?: `)
	// damaged is how compilers and linkers word the consequence of a fault of the machine.
	damaged = regexp.MustCompile(`(?i)truncated|\bwrit(e|ing)\b|can't close|\.o\b.*no such file|command failed|final link failed|\.[sS]:\d+: Error|standard input`)
	// programming is an error that no fault of the machine brings about.
	programming = regexp.MustCompile(`\b(Syntax|Name|Type|Attribute|Key|Index|Value|Assertion|Reference|Indentation)Error\b|NullPointerException`)
	// expectation is a test's own comparison, which can quote any error.
	expectation = regexp.MustCompile(`(?i)assert|expect|\bmock`)
)

// infrastructure finds the line showing that the machine or the network ended the build.
func (d digest) infrastructure(tests []FailedTest, count int) int {
	testsExcused := count > 0 && !slices.ContainsFunc(tests, func(t FailedTest) bool { return !blamesMachine(t.Cause) })
	found := -1
	for i, l := range d {
		if !l.kind.isInfrastructure() || found >= 0 && l.number > d[found].number+aftermath {
			continue
		}
		isReason := testsExcused && blamesMachine(l.body)
		if !isReason && d.survived(i) || d.otherCause(i, testsExcused) {
			continue
		}
		// A shell's "Killed" says less than the line after it, which names what was killed.
		if found = i; l.body != "Killed" {
			break
		}
	}
	if found < 0 {
		return d.neverScheduled()
	}
	return found
}

// dismissFaults is for a build that the machine did not end. What looked like its faults are errors like any other,
// or less if the build got past them.
func (d digest) dismissFaults() {
	for i, l := range d {
		switch {
		case !l.kind.isInfrastructure():
		case d.survived(i) && !d.selfInflicted(i):
			l.kind = hint
		default:
			l.kind = problem
		}
	}
}

var hardwareFaults = sync.OnceValue(func() []rule { return compile(hardwareRules) })

// blamesMachine tells whether the reason for a test's failure is the machine's. Of the network's faults it takes only
// a name server's outage, since tests bring about the others themselves.
func blamesMachine(reason string) bool {
	return !expectation.MatchString(reason) && (strings.Contains(reason, "Temporary failure in name resolution") ||
		slices.ContainsFunc(hardwareFaults(), func(r rule) bool { return r.pattern.MatchString(reason) }))
}

var noAgent = regexp.MustCompile(`^(\W\S+\W is offline|All nodes of label .* are offline|Waiting for next available executor)`)

// neverScheduled finds the line that says why a build had no agent, if it ran out of time waiting for one.
func (d digest) neverScheduled() int {
	if i := d.first(timeout); i > 0 && noAgent.MatchString(d[i-1].body) && !slices.ContainsFunc(d, func(l *line) bool { return l.kind.isCode() }) {
		return i - 1
	}
	return -1
}

// survived tells whether the build went on after the fault at i.
func (d digest) survived(i int) bool {
	fault := d[i]
	if fault.matches(retrying) && !fault.matches(lastTry) || d.selfInflicted(i) {
		return true
	}
	if fault.kind == lostAgent {
		return d.agentCameBack(i)
	}
	// Among branches that run side by side, a line of progress may be another branch's.
	mixed, others := fault.parallel && fault.branch == "", 0
	for _, j := range d.beside(i, 1, linesAfter) {
		switch l := d[j]; {
		case l.kind == echo && !strings.Contains(l.body, "(ignored)"), l.kind == outcome:
			return false
		case l.matches(retrying) && !l.matches(lastTry):
			return true
		case l.body == "+ true" && !mixed:
			return true
		case l.step != fault.step && !fault.parallel && fault.kind != custom:
			// A step that ends with the fault has failed, and the next is a finally block's.
			return others > 2 || l.stage != fault.stage && l.stage != ""
		case mixed && (l.matches(passed) || l.matches(routine)):
		case l.matches(passed) || l.matches(recovered):
			return true
		case fault.kind != custom && l.command != fault.command && !l.final && !l.tidying:
			return true
		case fault.kind == network && l.matches(routine) && !l.tidying:
			return true // after a full disk or a kill, by contrast, the other jobs of a make run on
		case !l.matches(frame) && !l.kind.isInfrastructure() && !l.matches(gitProgress):
			others++
		}
	}
	return fault.kind != custom && others > 2*aftermath && !d.endsAtOnce(i)
}

// endsAtOnce tells whether the fault at i is make's report of a job that failed, after which it only waits for the others.
func (d digest) endsAtOnce(i int) bool { return strings.Contains(d[i].body, ": *** [") }

var (
	// failedCheck is a test's comparison, from a runner that no rule knows.
	failedCheck = regexp.MustCompile(`(?i)^\W*(expected|actual|want|but (was|got))\b|\bAssertion(Failed)?Error\b`)
	killing     = regexp.MustCompile(`Killed|\b137\b|signal:? 9`)
	// timeLimit is the timeout command, told to kill what it runs.
	timeLimit = regexp.MustCompile(`\btimeout .*(-s ?|--signal[= ])((SIG)?KILL|9)\b|\btimeout (\S+ )?(-k|--kill-after)`)
)

// selfInflicted tells whether the build itself brought about what looks like a fault at i.
func (d digest) selfInflicted(i int) bool {
	switch fault := d[i]; {
	case fault.kind == network:
		return fault.matches(failedCheck) || d.aboutLoopback(i)
	case fault.kind == machine && fault.matches(killing):
		command := d.lastBefore(i, func(l *line) bool { return l.branch == fault.branch && l.isTrace() })
		return fault.matches(timeLimit) || command >= 0 && d[command].command == fault.command && d[command].matches(timeLimit)
	}
	return false
}

// isTrace tells whether a shell printed the line to show the command that it runs.
func (l *line) isTrace() bool {
	return strings.HasPrefix(l.body, "+ ") || strings.HasPrefix(l.body, "++ ")
}

// aboutLoopback tells whether the fault at i is about a server on the agent. A refusal seldom names the address,
// which is then in the lines around it: in another error, in quoted source, or where the server was started.
func (d digest) aboutLoopback(i int) bool {
	if d[i].matches(loopback) {
		return true
	}
	return strings.Contains(d[i].body, "refused") && slices.ContainsFunc(slices.Concat(d.beside(i, -1, aftermath), d.beside(i, 1, linesAfter)), func(j int) bool {
		return d[j].step == d[i].step && !isNoise(d[j]) && d[j].matches(loopback)
	})
}

// agentCameBack tells whether the build went on after losing touch with an agent at line i.
func (d digest) agentCameBack(i int) bool {
	fault, later := d[i], d[i+1:]
	// An exit code comes from a process that its agent saw end. Jenkins makes up negative ones.
	exits := slices.ContainsFunc(later, func(l *line) bool {
		return l.failsStep() && strings.Contains(l.body, "exit code ") && !strings.Contains(l.body, "code -")
	})
	if !fault.matches(waitsForAgent) {
		// Jenkins's own frames were dropped, so a frame that is left is another program's.
		return exits && fault.matches(anyChannel) && later[0].matches(frame)
	}
	// A pipeline waits for the agent, and its other branches print on meanwhile.
	if slices.ContainsFunc(later, func(l *line) bool {
		return l.kind == lostAgent && !l.matches(waitsForAgent) || strings.Contains(l.body, "exit code -1")
	}) {
		return false
	}
	return exits || d[d.end()].number-fault.number > aftermath || slices.ContainsFunc(later, func(l *line) bool {
		return (!l.parallel || l.branch != "") && l.branch == fault.branch && (l.matches(routine) || l.matches(passed) || l.matches(recovered))
	})
}

// anyChannel is an error that the Java program under test can have as well as Jenkins.
var anyChannel = regexp.MustCompile(`ClosedChannelException|[Cc]hannel is already closed|Connection was broken`)

var waitsForAgent = regexp.MustCompile(`^Cannot contact |seems to be removed or offline|^wrapper script does not seem`)

// otherCause tells whether the log has an error that the fault at i does not account for.
func (d digest) otherCause(i int, testsExcused bool) bool {
	fault, before, after, end := d[i], d.beside(i, -1, aftermath), d.beside(i, 1, aftermath), d.end()
	for j, l := range d {
		near := slices.Contains(after, j)
		switch {
		case l.kind == native && strings.HasPrefix(l.body, "CMake Error") && (near || slices.Contains(before, j)):
			// CMake puts the reason for a failed download under a heading of its own, and a project's script
			// reports in its own words that the command before it failed.
			reported := near && strings.HasSuffix(l.body, "(message):")
			if fault.kind == network && !reported && !d.mentionsTransfer(j) {
				return true
			}
		case l.kind == native && strings.HasPrefix(l.body, "CMake Error") && j > i && strings.Contains(l.body, "FetchContent"):
		case l.kind == native && fault.kind != network && (near || slices.Contains(before, j)) && l.matches(damaged):
		case testsExcused && (l.inTest || l.kind != native):
		case l.kind == assertion && fault.kind != network && (near || j == i-1) && l.matches(heading): // the fault was thrown
		case l.kind.isCode(), l.kind == lint && (l.step == fault.step || j > i):
			return true
		case slices.Contains(before, j) && l.step == fault.step && hadFailed(l, fault):
			return true
		case l.kind == timeout && j > i && fault.kind != lostAgent && !near:
			return true
		case l.kind == problem && j > i && j <= end && !l.isVague() && !followsFrom(fault, l, near):
			return true
		}
	}
	return false
}

// hadFailed tells whether an earlier line shows that the script had failed, and met the fault while clearing up.
func hadFailed(earlier, fault *line) bool {
	if fault.parallel && fault.branch == "" || fault.kind == lostAgent {
		return false
	}
	killed := strings.HasPrefix(earlier.body, "+ kill ") || strings.HasPrefix(earlier.body, "+ pkill ")
	return killed && strings.Contains(fault.body, "Killed") || earlier.command != fault.command &&
		(earlier.kind == echo && !strings.Contains(earlier.body, "(ignored)") || earlier.kind == problem && earlier.matches(programming))
}

// followsFrom tells whether a later error can be put down to the fault.
func followsFrom(fault, later *line, near bool) bool {
	tool, _, _ := strings.Cut(fault.body, " ")
	switch {
	case later.matches(programming):
		return false
	case fault.kind == lostAgent && fault.matches(waitsForAgent): // the error is another branch's, which may have survived it
		return true
	case later.matches(transfer), later.final, near && (tool == "npm" || tool == "[ERROR]" || tool == "E:") && strings.HasPrefix(later.body, tool):
		return true
	}
	return fault.kind != network && (near || strings.Contains(later.body, "java."))
}

func (d digest) mentionsTransfer(i int) bool {
	return slices.ContainsFunc(append(d.beside(i, 1, 2), i), func(j int) bool {
		return d[j].matches(transfer) || strings.Contains(d[j].body, "FetchContent")
	})
}
