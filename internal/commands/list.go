package commands

import (
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"
)

var (
	// Keyboards and editors offer these in place of the plain signs; Markdown
	// escapes the plain ones with a backslash.
	plain = strings.NewReplacer(`\`, "", "［", "[", "］", "]", "【", "[", "】", "]",
		"，", ",", "、", ",", "；", ";", "‑", "-", "‐", "-", "–", "-", "：", ":",
		"。", ". ", "！", "! ", "？", "? ")
	wordCI = regexp.MustCompile(`(?i)^` + gap + `+ci`)
	// After "ci", these make it the start of a status, a label, a pattern or a job's name.
	nameGoesOn = regexp.MustCompile(`^(?:[/=+]|[-_][*?]|\.[\pL\pN])`)
	bold       = regexp.MustCompile(`\*\*([^/,\s].*?)\*\*`)
	// A line may be broken before the bracket: reading that as no list would start everything.
	listOpens  = regexp.MustCompile("(?i)^(?:" + gap + "|[:.…`\"'“‘*_])*" + `(?:\n` + gap + `*(?:ci` + gap + `*)?)?\[`)
	listGoesOn = regexp.MustCompile(`(?i)^(` + gap + `*(?:,|and)?` + gap + `*\[([^\]\n]*)\])(?:[^(]|$)`)
	link       = regexp.MustCompile(`^[^\]]*\]\(`)
	blankLine  = regexp.MustCompile(`\n\s*\n`)
	markupTag  = regexp.MustCompile(`(?i)<(?:[!/]|br\b)`)
	aroundSign = regexp.MustCompile(gap + `*=` + gap + `*`)
)

// list reads a list of names, and returns what follows its closing bracket.
func (c *Command) list(text string) (after string) {
	if ci := wordCI.FindString(text); ci != "" && endsWord(text[len(ci):]) && !nameGoesOn.MatchString(text[len(ci):]) {
		text = text[len(ci):]
	}
	opens := listOpens.FindString(text)
	if strings.Contains(opens, "\n") && link.MatchString(text) {
		opens = ""
	}
	c.Bracketed = opens != ""
	text = text[len(opens):]

	// E-mail wraps a long list, so brackets may span the lines of a paragraph.
	if inside, after, closed := strings.Cut(text, "]"); c.Bracketed && closed && !blankLine.MatchString(inside) {
		c.Words = split(inside, false)
		for more := listGoesOn.FindStringSubmatch(after); more != nil; more = listGoesOn.FindStringSubmatch(after) {
			c.Words, after = append(c.Words, split(more[2], false)...), after[len(more[1]):]
		}
		return after
	}
	line := firstLine(text)
	c.Words = split(line, !c.Bracketed)
	return ""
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

// unwrap takes quotes and punctuation off a name. A "?" is a wildcard, unless it may end a sentence.
func unwrap(field string, sentence bool) string {
	const wrappers = "`\"'“”‘’«»<>()（）[].:!"
	if sentence {
		field = strings.TrimRight(field, wrappers+"?")
	}
	return strings.Trim(field, wrappers)
}

// asTyped returns the end of text that plain turns into tail.
func asTyped(text, tail string) string {
	for ahead := len(plain.Replace(text)) - len(tail); ahead > 0; {
		_, size := utf8.DecodeRuneInString(text)
		ahead, text = ahead-len(plain.Replace(text[:size])), text[size:]
	}
	return text
}
