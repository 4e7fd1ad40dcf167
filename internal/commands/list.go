package commands

import (
	"regexp"
	"strings"
	"unicode"
)

var (
	// Keyboards and editors offer these in place of the plain signs; Markdown
	// escapes the plain ones with a backslash.
	plain = strings.NewReplacer(`\`, "", "［", "[", "］", "]", "【", "[", "】", "]",
		"，", ",", "、", ",", "‑", "-", "‐", "-", "–", "-", "。", ".", "：", ":")
	wordCI = regexp.MustCompile(`(?i)^` + gap + `+ci`)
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
	if ci := wordCI.FindString(text); ci != "" && endsWord(text[len(ci):]) && !strings.HasPrefix(text[len(ci):], "/") {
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
	fields := strings.FieldsFunc(aroundSign.ReplaceAllString(list, "="), func(r rune) bool {
		return unicode.IsSpace(r) || r == ',' || r == ';'
	})
	for _, field := range fields {
		if word := unwrap(field); word != "" {
			words = append(words, word)
		}
		if sentence && strings.ContainsAny(field[len(field)-1:], ".!?") {
			break
		}
	}
	return words
}

func unwrap(field string) string {
	word := strings.Trim(field, "`\"'“”‘’«»<>()[].:!?")
	if len(word) > 4 && strings.HasPrefix(word, "**") && strings.HasSuffix(word, "**") {
		return word[2 : len(word)-2]
	}
	return word
}
