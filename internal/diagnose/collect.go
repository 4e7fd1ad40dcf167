package diagnose

import (
	"bytes"
	"cmp"
	"regexp"
	"slices"
	"sync"
)

const (
	recentLines = 128 // the log's tail, and where a passage finds its start
	linesBefore = 30
	linesAfter  = 50
	// contextBytes is how much is kept of a line that matched no rule.
	contextBytes = 1024
	// passageSpan ends a passage whose branch has gone quiet.
	passageSpan = 5000
	// Of each kind, this many passages are kept from the start, and as many from the end.
	passagesKept = 8
)

type line struct {
	number int // among the lines that are not blank or dropped
	text   string
	branch string // the "[name] " that old versions of Jenkins put before a parallel branch's lines
	body   string // text without its prefixes and indentation
	facts
	matched map[*regexp.Regexp]bool
}

// matches remembers its answers, since each line is asked about once for every error near it.
func (l *line) matches(pattern *regexp.Regexp) bool {
	found, known := l.matched[pattern]
	if !known {
		if l.matched == nil {
			l.matched = map[*regexp.Regexp]bool{}
		}
		found = pattern.MatchString(l.body)
		l.matched[pattern] = found
	}
	return found
}

// facts are what is known of a line when it is read.
type facts struct {
	kind   kind
	indent int
	inTest bool // it is a test's result or output
	place
}

// passage is a line that matched a rule, amid the lines of its branch.
type passage struct {
	kind   kind
	branch string
	start  int
	left   int
	lines  []*line
}

// slot holds a recent line. Most are never wanted, so they allocate nothing.
type slot struct {
	text         []byte
	branch, body int // the lengths of the branch, and of all before the body
	facts
	line *line
}

// collector keeps the bounded part of a log that could explain its failure.
type collector struct {
	rules      []rule
	filter     *prefilter
	candidates []int
	count      int
	recent     [recentLines]slot
	open       []*passage
	kept       [kinds][]*passage

	pipeline pipeline
	tests    *testLog
	key      keyBlock
}

// builtInRules also gives the filter that serves where an admin has added no patterns.
var builtInRules = sync.OnceValues(func() ([]rule, *prefilter) {
	rules := compile(builtIn)
	return rules, filterFor(rules)
})

func newCollector(own []*regexp.Regexp) *collector {
	c := &collector{tests: newTestLog()}
	c.rules, c.filter = builtInRules()
	if len(own) > 0 {
		var rules []rule
		for _, pattern := range own {
			rules = append(rules, rule{custom, pattern})
		}
		c.rules = append(rules, c.rules...)
		c.filter = filterFor(c.rules)
	}
	return c
}

func filterFor(rules []rule) *prefilter {
	var patterns []*regexp.Regexp
	for _, r := range rules {
		patterns = append(patterns, r.pattern)
	}
	return newPrefilter(patterns)
}

func (c *collector) classify(text, body []byte) kind {
	if bytes.HasPrefix(body, []byte("+ ")) || bytes.HasPrefix(body, []byte("++ ")) {
		return plain // a shell's trace quotes errors without having them
	}
	c.candidates = c.filter.candidates(c.candidates[:0], text)
	for _, i := range c.candidates {
		r := c.rules[i]
		if r.pattern.Match(body) || r.kind == custom && len(body) < len(text) && r.pattern.Match(text) {
			return r.kind
		}
	}
	return plain
}

func (c *collector) add(text []byte) {
	if bytes.HasPrefix(text, []byte("[Pipeline]")) {
		if c.pipeline.branching == 0 {
			c.tests.endStep()
		}
		c.pipeline.seeStep(text)
		return
	}
	branch := text[:branchLength(text)]
	indented := withoutToolPrefix(text[len(branch):])
	body := bytes.TrimLeft(indented, " \t")
	if len(body) == 0 || bytes.HasPrefix(body, []byte("[Pipeline]")) || isForeignFrame(body) || c.key.holds(text) {
		return
	}
	k := c.classify(text, body)
	known := facts{k, len(indented) - len(body), c.tests.see(branch, text[len(branch):len(text)-len(indented)], body, k), c.pipeline.see(branch, body, k)}
	start := len(text) - len(body)
	if k == plain && start < contextBytes/2 {
		text = cutLine(text, contextBytes)
	}
	number := c.count
	c.count++
	s := &c.recent[number%recentLines]
	*s = slot{text: append(s.text[:0], text...), branch: min(len(branch), len(text)), body: min(start, len(text)), facts: known}

	// The lines before the first post action are the failing step's last, and must be kept however much follows.
	if known.afterwards && number > 0 && !c.recent[(number-1)%recentLines].afterwards {
		c.begin(number, outcome)
	}
	if known.afterwards && k != plain {
		k = publisher // errors in post actions have one quota, and push out no others
	}
	covered := k == plain
	for _, p := range c.open {
		if p.branch == string(branch) {
			p.lines = append(p.lines, c.line(number))
			p.left--
			covered = covered || p.kind == k && p.left > linesAfter/2
		}
	}
	c.open = slices.DeleteFunc(c.open, func(p *passage) bool { return p.left == 0 || number-p.start > passageSpan })
	if !covered {
		c.begin(number, k)
	}
}

func (c *collector) begin(number int, k kind) {
	p := &passage{kind: k, branch: c.line(number).branch, start: number, left: linesAfter}
	for n := number; n > max(-1, number-recentLines) && len(p.lines) <= linesBefore; n-- {
		if s := &c.recent[n%recentLines]; k == outcome || string(s.text[:s.branch]) == p.branch {
			p.lines = append(p.lines, c.line(n))
		}
	}
	if len(c.kept[k]) == 2*passagesKept {
		dropped := c.kept[k][passagesKept]
		c.kept[k] = slices.Delete(c.kept[k], passagesKept, passagesKept+1)
		c.open = slices.DeleteFunc(c.open, func(p *passage) bool { return p == dropped })
	}
	c.kept[k], c.open = append(c.kept[k], p), append(c.open, p)
}

func (c *collector) line(number int) *line {
	s := &c.recent[number%recentLines]
	if s.line == nil {
		text := string(s.text)
		s.line = &line{number: number, text: text, branch: text[:s.branch], body: text[s.body:], facts: s.facts}
	}
	return s.line
}

// finish gives all that was kept, and the log's tail.
func (c *collector) finish() digest {
	var log digest
	for n := max(0, c.count-recentLines); n < c.count; n++ {
		log = append(log, c.line(n))
	}
	for _, p := range slices.Concat(c.kept[:]...) {
		log = append(log, p.lines...)
	}
	slices.SortFunc(log, func(a, b *line) int { return cmp.Compare(a.number, b.number) })
	return slices.Compact(log)
}
