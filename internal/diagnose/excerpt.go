package diagnose

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
)

// excerpt shows at most limit lines, among them the cause.
func (d digest) excerpt(cause, limit int) []string {
	chosen := d.focused(cause)
	if chosen == nil {
		chosen = d.ctestFailures(cause)
	}
	if chosen == nil {
		chosen = d.likeliest(cause)
	}
	var shown []int
	for _, i := range chosen {
		if len(shown) < limit && !slices.Contains(shown, i) && (i == cause || !isNoise(d[i])) && strings.TrimSpace(printable(d[i].text)) != "" {
			shown = append(shown, i)
		}
	}
	slices.Sort(shown)
	shown = d.withoutLongLeadIn(shown)
	var lines []string
	for n, i := range shown {
		if n > 0 && d[i].number != d[shown[n-1]].number+1 {
			lines = append(lines, Gap)
		}
		lines = append(lines, display(d[i].text))
	}
	return lines
}

// withoutLongLeadIn drops all but the last few of the ordinary lines before the first error.
func (d digest) withoutLongLeadIn(shown []int) []int {
	const mostLines = 8
	first := slices.IndexFunc(shown, func(i int) bool { return d[i].kind != plain })
	if first < 0 || !d[shown[first]].kind.isError() || d[shown[first]].isVague() {
		return shown // the ordinary lines may be all the explanation that there is
	}
	return shown[max(0, first-mostLines):]
}

var (
	leadIn  = regexp.MustCompile(`^In file included from |^from \S+:\d+[,:]$|: [Ii]n (\w+ )*(function|instantiation|constructor|destructor)|: +required (from|by) |: At global scope|^ERROR: \S*BUILD(\.bazel)?:\d|^FAILED: |^>|^___+ `)
	sequel  = regexp.MustCompile(`: note: |^>>> |^Call Stack |^[\^~]|^E  |^\d* *\| |^--> |^= (note|help): `)
	ownTest = regexp.MustCompile(`^\[  FAILED  \]|^___+ \S.* _+$|^FAILED \S+::`)
)

// focused gives the few lines that explain a cause whose form is well known,
// the most wanted first, or nil for any other cause.
func (d digest) focused(cause int) []int {
	const mostErrors, mostCompared = 5, 200
	if cause >= 0 && d[cause].kind.isInfrastructure() {
		return d.aroundFault(cause)
	}
	if cause < 0 || d[cause].kind != native && !d[cause].matches(ownTest) {
		return nil
	}
	// A tool that stops at an error says so soon. Otherwise the build may have ended for another reason.
	if d[d.end()].number-d[cause].number > 4*linesAfter && d[cause].kind == native && !d[cause].inTest &&
		!slices.ContainsFunc(slices.Concat(d.beside(cause, -1, linesBefore), d.beside(cause, 1, recentLines)), func(j int) bool { return d[j].kind == echo }) {
		return nil
	}
	chosen, seen := d.message(cause), map[string]bool{d.signature(cause): true}
	compared := 0
	for i, l := range d {
		if len(seen) == mostErrors || compared == mostCompared {
			break
		}
		if !l.kind.isCode() || slices.Contains(chosen, i) || l.isVague() {
			continue
		}
		compared++
		if signature := d.signature(i); !seen[signature] {
			seen[signature] = true
			chosen = append(chosen, d.message(i)...)
		}
	}
	return chosen
}

// aroundFault gives a fault of the machine, what was being done, and the errors next to it.
func (d digest) aroundFault(i int) []int {
	const mostLines = 4 // on each side
	lines := []int{i}
	for _, step := range []int{-1, 1} {
		taken := 0
		for n, j := range d.beside(i, step, aftermath) {
			l := d[j]
			doing := n < 2 && l.step == d[i].step
			if (doing || l.kind > hint && l.body != d[i].body) && !l.matches(frame) && taken < mostLines {
				lines, taken = append(lines, j), taken+1
			}
		}
	}
	return append(lines, d.end())
}

// message gives line i and the lines that its tool printed with it.
func (d digest) message(i int) []int {
	const mostBefore, mostAfter = 4, 8
	l, lines := d[i], []int{i}
	switch {
	case strings.HasPrefix(l.body, "[  FAILED  ]"): // gtest names the test after its output
		return append(lines, d.gtestOutput(i)...)
	case strings.HasPrefix(l.body, "___"): // pytest lists the test's source before the reason
		for _, j := range d.beside(i, 1, 2*linesAfter) {
			if strings.HasPrefix(d[j].body, "___") || strings.HasPrefix(d[j].body, "===") {
				break
			} else if d[j].matches(pytestReason) && len(lines) <= mostAfter {
				lines = append(lines, j)
			}
		}
		return lines
	}
	report := strings.Contains(l.body, "Sanitizer: ")
	after := d.beside(i, 1, 2*mostAfter)
	for n, j := range after {
		next := d[j]
		// Clang quotes the source without indenting it, above a caret.
		quoted := n+1 < len(after) && strings.HasPrefix(d[after[n+1]].body, "^")
		// Maven and sbt put a tag before each line of a message.
		tagged := strings.HasPrefix(l.body, "[") && strings.HasPrefix(next.body, l.body[:strings.IndexByte(l.body, ']')+1]) && next.kind == problem
		indented := next.indent > l.indent || tagged && !next.isVague()
		if !report && (n == mostAfter || next.kind == echo || next.kind == outcome || next.kind == native || next.matches(routine) ||
			!indented && !quoted && !next.matches(sequel) && (n > 0 || !l.matches(heading))) {
			break
		}
		if report && (next.kind == echo || next.kind == outcome || strings.HasPrefix(next.body, "Shadow bytes")) {
			break
		}
		lines = append(lines, j)
	}
	for _, j := range d.beside(i, -1, mostBefore) {
		if !d[j].matches(leadIn) {
			break
		}
		lines = append(lines, j)
	}
	return lines
}

var pytestReason = regexp.MustCompile(`^[E>]  |^\S+\.py:\d+: \w+$`)

func (d digest) gtestOutput(i int) []int {
	const most = 12
	before := d.beside(i, -1, linesAfter)
	if start := slices.IndexFunc(before, func(j int) bool {
		return d[j].matches(routine) || d[j].kind == failedTest || d[j].kind == echo
	}); start >= 0 {
		before = before[:start]
	}
	slices.Reverse(before)
	before = before[max(0, slices.IndexFunc(before, func(j int) bool { return d[j].kind == assertion })):]
	return before[:min(len(before), most)]
}

// likeliest orders the lines by how likely each is to explain the failure.
func (d digest) likeliest(cause int) []int {
	worth := d.weigh(cause)
	var order []int
	for i := range d {
		if worth[i] > 0 {
			order = append(order, i)
		}
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(worth[b], worth[a]) })
	return order
}
