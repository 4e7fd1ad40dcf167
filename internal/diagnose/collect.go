package diagnose

import (
	"bytes"
	"cmp"
	"regexp"
	"slices"
	"strings"
)

const (
	recentLines = 128 // the log's tail, and where a passage finds its start
	linesBefore = 30
	linesAfter  = 50
	// passageSpan ends a passage whose stage has gone quiet.
	passageSpan = 5000
	// Of each kind, this many passages are kept from the start, and as many from the end.
	passagesKept = 8
)

type line struct {
	number int // among the lines that are not blank or noise
	text   string
	stage  string
	body   string // text without stage and indentation
	kind   kind
}

// passage is a line that matched a rule, amid the lines of its stage.
type passage struct {
	kind  kind
	stage string
	start int
	left  int
	lines []*line
}

// slot holds a recent line. Most are never wanted, so they allocate nothing.
type slot struct {
	text  []byte
	stage int
	kind  kind
	line  *line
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
}

func newCollector(own []*regexp.Regexp) *collector {
	c := &collector{}
	for _, pattern := range own {
		c.rules = append(c.rules, rule{custom, pattern})
	}
	c.rules = append(c.rules, builtIn...)
	var patterns []*regexp.Regexp
	for _, r := range c.rules {
		patterns = append(patterns, r.pattern)
	}
	c.filter = newPrefilter(patterns)
	return c
}

func (c *collector) classify(text []byte, stage int) kind {
	body := bytes.TrimLeft(text[stage:], " \t")
	if bytes.HasPrefix(body, []byte("+ ")) {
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
	length := stageLength(text)
	if length == len(text) || bytes.HasPrefix(text[length:], []byte("[Pipeline]")) {
		return
	}
	number, stage, k := c.count, text[:length], c.classify(text, length)
	c.count++
	s := &c.recent[number%recentLines]
	*s = slot{text: append(s.text[:0], text...), stage: length, kind: k}

	covered := k == plain
	for _, p := range c.open {
		if p.stage == string(stage) {
			p.lines = append(p.lines, c.line(number))
			p.left--
			covered = covered || p.kind == k && p.left > linesAfter/2
		}
	}
	c.open = slices.DeleteFunc(c.open, func(p *passage) bool { return p.left == 0 || number-p.start > passageSpan })
	if !covered {
		c.begin(number)
	}
}

func (c *collector) begin(number int) {
	first := c.line(number)
	p := &passage{kind: first.kind, stage: first.stage, start: number, left: linesAfter}
	for n := number; n > max(-1, number-recentLines) && len(p.lines) <= linesBefore; n-- {
		if s := &c.recent[n%recentLines]; string(s.text[:s.stage]) == p.stage {
			p.lines = append(p.lines, c.line(n))
		}
	}
	if len(c.kept[p.kind]) == 2*passagesKept {
		dropped := c.kept[p.kind][passagesKept]
		c.kept[p.kind] = slices.Delete(c.kept[p.kind], passagesKept, passagesKept+1)
		c.open = slices.DeleteFunc(c.open, func(p *passage) bool { return p == dropped })
	}
	c.kept[p.kind], c.open = append(c.kept[p.kind], p), append(c.open, p)
}

func (c *collector) line(number int) *line {
	s := &c.recent[number%recentLines]
	if s.line == nil {
		text := string(s.text)
		s.line = &line{number, text, text[:s.stage], strings.TrimLeft(text[s.stage:], " \t"), s.kind}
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
