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
		chosen = d.likeliest(cause)
	}
	var shown []int
	for _, i := range chosen {
		if len(shown) < limit && !slices.Contains(shown, i) && strings.TrimSpace(printable(d[i].text)) != "" {
			shown = append(shown, i)
		}
	}
	slices.Sort(shown)
	var lines []string
	for n, i := range shown {
		if n > 0 && d[i].number != d[shown[n-1]].number+1 {
			lines = append(lines, Gap)
		}
		lines = append(lines, display(d[i].text))
	}
	return lines
}

var (
	leadIn  = regexp.MustCompile(`^In file included from |^from \S+:\d+[,:]$|: [Ii]n (\w+ )*(function|instantiation|constructor|destructor)|: +required (from|by) |^FAILED: |^>|^___+ `)
	sequel  = regexp.MustCompile(`: note: |^>>> |^Call Stack |^[\^~]|^E  `)
	ownTest = regexp.MustCompile(`^\[  FAILED  \]|^___+ \S.* _+$|^FAILED \S+::`)
)

// focused gives the few lines that explain a cause whose form is well known,
// the most wanted first, or nil for any other cause.
func (d digest) focused(cause int) []int {
	const mostErrors = 5
	if cause < 0 || d[cause].kind != native && !ownTest.MatchString(d[cause].body) {
		return nil
	}
	chosen, seen := d.message(cause), map[string]bool{d.signature(cause): true}
	errors := 1
	for i, l := range d {
		if errors == mostErrors {
			break
		}
		if l.kind.isCode() && !slices.Contains(chosen, i) && !seen[d.signature(i)] {
			seen[d.signature(i)] = true
			chosen = append(chosen, d.message(i)...)
			errors++
		}
	}
	return chosen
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
			} else if pytestReason.MatchString(d[j].body) && len(lines) <= mostAfter {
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
		indented := len(next.stage)+len(next.body) < len(next.text)
		if !report && (n == mostAfter || next.kind == echo || next.kind == native || routine.MatchString(next.body) ||
			!indented && !quoted && !sequel.MatchString(next.body)) {
			break
		}
		lines = append(lines, j)
	}
	for _, j := range d.beside(i, -1, mostBefore) {
		if !leadIn.MatchString(d[j].body) {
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
		return routine.MatchString(d[j].body) || d[j].kind == failedTest || d[j].kind == echo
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
