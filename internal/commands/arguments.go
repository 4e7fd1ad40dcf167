package commands

import (
	"regexp"
	"slices"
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
	commitID   = regexp.MustCompile("(?i)^(?:" + gap + "|[:`])*([0-9a-f]{7,64})`?")
	politeness = regexp.MustCompile(`(?i)^(?:please|this|it|now|pr|thanks|when|once|green|ready|\PL*)$`)
	blankLine  = regexp.MustCompile(`\n\s*\n`)
	markupTag  = regexp.MustCompile(`(?i)<(?:[!/]|br\b)`)
	aroundSign = regexp.MustCompile(gap + `*=` + gap + `*`)
)

// arguments reads what follows the verb.
func (c *Command) arguments(rest string) {
	switch c.Verb {
	case Run, Cancel:
		c.list(plain.Replace(rest))
	case OK:
		c.commit(rest)
	case Hold:
		c.Text = reason(rest)
	case Override:
		rest = c.commit(rest)
		if after := c.list(plain.Replace(rest)); c.Bracketed {
			c.Text = reason(c.commit(after))
		} else {
			c.Text = reason(plain.Replace(rest))
		}
	case Merge:
		// A merge cannot be undone, so "merge cancle" and "merge conflicts again" must not be one.
		words := split(firstLine(c.commit(rest)), true)
		words = slices.DeleteFunc(words, func(word string) bool { return politeness.MatchString(word) })
		if len(words) > 0 && strings.EqualFold(words[0], "cancel") {
			c.Verb = MergeCancel
		} else {
			c.Text = reason(strings.Join(words, " "))
		}
	}
}

// commit reads a commit id if text starts with one, and returns what follows.
func (c *Command) commit(text string) string {
	match := commitID.FindStringSubmatch(text)
	// "defaced" is hexadecimal too.
	if match == nil || c.Commit != "" || !strings.ContainsAny(match[1], "0123456789") && len(match[1]) < 40 || !endsWord(text[len(match[0]):]) {
		return text
	}
	c.Commit = strings.ToLower(match[1])
	return text[len(match[0]):]
}

const maxReason = 300

// reason is the rest of the line or, if that is empty, the next line.
func reason(text string) string {
	const joiners = " \t:,-–—`"
	if rest, ok := strings.CutPrefix(strings.TrimLeft(text, joiners), "\n"); ok {
		text = rest
	}
	runes := []rune(strings.TrimSpace(strings.TrimLeft(firstLine(text), joiners[:len(joiners)-1])))
	if !slices.ContainsFunc(runes, func(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }) {
		return ""
	}
	return string(runes[:min(len(runes), maxReason)])
}

// Reason is what follows the first so many words of the list in an override's text.
func (c Command) Reason(listed int) string {
	text := c.Text
	for _, word := range c.Words[:listed] {
		if _, after, ok := strings.Cut(text, word); ok && !c.Bracketed {
			text = strings.TrimLeft(after, "`\"'”’.;")
		}
	}
	return reason(text)
}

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
