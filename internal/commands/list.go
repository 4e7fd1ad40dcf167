package commands

import (
	"regexp"
	"slices"
	"strings"
	"unicode"
)

var (
	// plainSigns replaces typographic and full-width punctuation with ASCII, and drops Markdown's backslashes.
	plainSigns = strings.NewReplacer(`\`, "", "［", "[", "］", "]", "【", "[", "】", "]",
		"，", ",", "、", ",", "；", ";", "‑", "-", "‐", "-", "–", "-", "：", ":", "／", "/",
		"。", ". ", "！", "! ", "？", "? ")
	wordCI = regexp.MustCompile(`(?i)^` + gap + `+ci`)
	// nameGoesOn matches what makes the word before it, such as "ci", the start of a status, a label, a
	// pattern or a job's name.
	nameGoesOn = regexp.MustCompile(`^(?:[/=+]|[-_][*?]|\.[\pL\pN])`)
	// announcement matches words that only say that a list is coming: "for these jobs:".
	announcement = regexp.MustCompile(`(?i)^((?:` + gap + `+(?:for|on|the|these|following|jobs|again|please))+):`)
	bold         = regexp.MustCompile(`\*\*([^/,\s].*?)\*\*`)
	// listOpens matches the text up to a list's opening bracket. It allows a line break, since reading that as
	// no list would start everything.
	listOpens  = regexp.MustCompile("(?i)^(?:" + gap + "|[:.…`\"'“‘*_])*" + `(?:\n` + gap + `*(?:ci` + gap + `*)?)?\[`)
	listGoesOn = regexp.MustCompile(`(?i)^(` + gap + `*(?:,|and)?` + gap + `*\[([^\]\n]*)\])(?:[^(]|$)`)
	link       = regexp.MustCompile(`^[^\]]*\]\(`)
	blankLine  = regexp.MustCompile(`\n\s*\n`)
	markupTag  = regexp.MustCompile(`(?i)<(?:[!/]|br\b)`)
	aroundSign = regexp.MustCompile(gap + `*=` + gap + `*`)
	field      = regexp.MustCompile(`[^\s\p{Zs},;]+`)
	fullStop   = regexp.MustCompile(`[.!?](?:[\s\p{Zs},;]|$)`)
	allMinus   = regexp.MustCompile(`(?i)^\s*all\s+-\s+`)
	// dangling matches an "and" or a "please" at the end of a line of names.
	dangling = regexp.MustCompile(`(?i)([^\s,])(?:[\s,]+(?:and|please))+[\s,:]*$`)
)

// endsName is endsWord for a word that could also be the start of a job's name, a pattern or a label.
func endsName(rest string) bool { return endsWord(rest) && !nameGoesOn.MatchString(rest) }

// selection reads a list, and all that may follow one.
func (c *Command) selection(o opening, text string) {
	var allStruck bool
	c.More, allStruck = moreNames(c.clauses(c.list(text)))
	if c.Except != nil && len(c.Except.Words) == 0 && c.More.Announced {
		c.Except.Words, c.More = slices.Concat(c.More.Lines...), MoreNames{}
	}
	switch {
	case len(c.Words) == 0 && (c.Bracketed || allStruck):
		// This is an empty list, unless it is "[except edge]", which is taken from all.
		c.Bracketed = c.Except == nil
	case c.Bracketed || len(c.Words) == 0:
	case (o.everydayWord() || c.Verb == OverrideCancel) && onlyCourtesies(strings.Join(c.Words, " ")):
		c.Words = nil // "retest this please"
	case c.Verb == OverrideCancel && (isPronoun(strings.ToLower(c.Words[0])) || asideStarts.MatchString(" "+c.Words[0]+" ")):
		c.Words = nil // "override cancel, it was a mistake"
	}
	if len(c.Words) == 0 && !c.Bracketed && (o.word == "retest" || o.word == "retry") {
		c.Words, c.Implied = []string{"failed"}, true
	}
}

// list reads a list of names, and returns what follows it.
func (c *Command) list(text string) (after string) {
	if ci := wordCI.FindString(text); ci != "" && endsName(text[len(ci):]) {
		text = text[len(ci):]
	}
	if m := announcement.FindStringSubmatch(text); m != nil {
		text = text[len(m[1]):]
	}
	if inside, after, ok := brackets(text); ok {
		c.Bracketed = true
		c.insideBrackets(inside)
		return after
	}

	line := firstLine(text)
	end := len(line)
	if stop := fullStop.FindStringIndex(line); stop != nil {
		end = stop[0]
	}
	if aside := asideStarts.FindStringIndex(line[:end]); aside != nil && c.Verb == Override && aside[0] > 0 {
		end = aside[0] // "override edge: sanity passed"
	}
	if clause, ok := c.firstClause(text, line[:end]); ok {
		end = clause
	}
	names := strings.TrimRight(dangling.ReplaceAllString(line[:end], "$1"), " \t:")
	c.Words = split(names, true)
	// A list whose names are all struck out is empty. It does not mean all.
	c.Bracketed = len(c.Words) == 0 && strings.Contains(names, struck)
	return text[len(names):]
}

// brackets reads the brackets that text opens with, if any, and those that adjoin them.
func brackets(text string) (inside, after string, ok bool) {
	opens := listOpens.FindString(text)
	if opens == "" || strings.Contains(opens, "\n") && link.MatchString(text) {
		return "", "", false
	}
	text = text[len(opens):]
	// E-mail wraps a long list, so brackets may span the lines of a paragraph.
	inside, after, closed := strings.Cut(text, "]")
	if !closed || blankLine.MatchString(inside) {
		return firstLine(text), "", true
	}
	lists := []string{strings.ReplaceAll(inside, "\n", " ")}
	for more := listGoesOn.FindStringSubmatch(after); more != nil; more = listGoesOn.FindStringSubmatch(after) {
		lists, after = append(lists, more[2]), after[len(more[1]):]
	}
	return strings.Join(lists, ", "), after, true
}

// insideBrackets reads names and clauses. Nothing in brackets is prose.
func (c *Command) insideBrackets(inside string) {
	inside = allMinus.ReplaceAllString(inside, "all except ")
	at, ok := c.firstClause(inside, inside)
	if !ok {
		c.Words = split(inside, false)
		return
	}
	c.Words = split(inside[:at], false)
	left := split(c.clauses(inside[at:]), false)
	if c.BranchUnsure = false; c.Except == nil {
		c.Words = append(c.Words, left...)
	} else {
		c.Except.Words, c.Except.Certain = append(c.Except.Words, left...), true
	}
}

// firstClause finds where a clause starts among names, the start of text, before any prose does.
func (c *Command) firstClause(text, names string) (at int, ok bool) {
	if aside := asideStarts.FindStringIndex(names); aside != nil && !c.Bracketed && aside[0] > 0 && names[aside[0]] != '(' {
		names = names[:aside[0]]
	}
	for i, f := range field.FindAllStringIndex(names, MaxWords+1) {
		word := strings.ToLower(names[f[0]:f[1]])
		if i == 0 && nouns[word] {
			continue // it can only be a job's name
		}
		trial := Command{Verb: c.Verb, Words: []string{"all"}[:min(i, 1)]}
		if trial.clauses(text[f[0]:]); trial.Except != nil || trial.Any() {
			return f[0], true
		}
		if isPronoun(word) || isVerb(word) || word == "but" {
			break
		}
	}
	return 0, false
}

// firstLine is text up to the line's end, or up to HTML such as <br>.
func firstLine(text string) string {
	line, _, _ := strings.Cut(text, "\n")
	if tag := markupTag.FindStringIndex(line); tag != nil {
		return line[:tag[0]]
	}
	return line
}

// split cuts a list into names. Within a sentence, the list ends with it:
// "run ci edge. All else passed" does not ask for all.
func split(list string, sentence bool) (words []string) {
	list = bold.ReplaceAllString(aroundSign.ReplaceAllString(list, "="), "$1")
	fields := strings.FieldsFunc(list, func(r rune) bool {
		return unicode.IsSpace(r) || r == ',' || r == ';'
	})
	for _, field := range fields {
		if word := unwrap(field, sentence); word != "" {
			words = append(words, word)
		}
		if sentence && strings.ContainsAny(field[len(field)-1:], ".!?") {
			break
		}
	}
	return words
}

// unwrap takes quotes and punctuation off a name. A "?" is a wildcard, unless it may end
// a sentence. A "!" before a name stays: "!edge" does not ask for edge.
func unwrap(field string, sentence bool) string {
	const wrappers = "`\"'“”‘’«»<>()（）[].:"
	if sentence {
		field = strings.TrimRight(field, wrappers+"!?")
	}
	return strings.TrimLeft(strings.TrimRight(field, wrappers+"!"), wrappers)
}
