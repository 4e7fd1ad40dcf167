package commands

import (
	"regexp"
	"strings"
	"unicode"
)

var (
	commitID    = regexp.MustCompile("(?i)^(?:" + gap + "|[:`])*([0-9a-f]{7,64})`?")
	politeness  = regexp.MustCompile("(?i)\\b(?:please|this|it|now|pr|thanks|thank you|(?:when|once) (?:green|ready))\\b|[\\s\\p{So},:)*_`\\x{fe0f}]")
	sentenceEnd = regexp.MustCompile(`[.!](?:\s|$)`)
	wordCancel  = regexp.MustCompile(`(?i)^[\s:]*cancel\b`)
)

// arguments reads what follows the verb.
func (c *Command) arguments(rest string) {
	switch c.Verb {
	case Run, Cancel:
		if c.list(plain.Replace(rest)); c.Verb == Cancel && !c.Bracketed && len(c.Words) == 1 && strings.EqualFold(c.Words[0], "merge") {
			c.Verb, c.Words = MergeCancel, nil
		}
	case OK:
		c.commit(rest)
	case Hold:
		c.Text = reason(rest)
	case Override:
		rest = c.commit(rest)
		if after := c.list(plain.Replace(rest)); c.Bracketed {
			c.Text = reason(c.commit(asTyped(rest, after)))
		} else {
			c.Text = reason(rest)
		}
	case Merge:
		c.merge(rest)
	}
}

// merge takes nothing for granted, since a merge cannot be undone: "merge cancle",
// "merge once #45 lands" and "merge?" must not be one.
func (c *Command) merge(rest string) {
	if next, broken := strings.CutPrefix(strings.TrimLeft(rest, " \t"), "\n"); broken && (commitID.MatchString(next) || wordCancel.MatchString(next)) {
		rest = next
	}
	sentence := sentenceEnd.Split(firstLine(c.commit(rest)), 2)[0]
	if wordCancel.MatchString(sentence) {
		c.Verb = MergeCancel
	} else if politeness.ReplaceAllString(sentence, "") != "" {
		c.Text = clip(strings.TrimSpace(sentence))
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
	const joiners = " \t:,：，-–—`"
	if rest, ok := strings.CutPrefix(strings.TrimLeft(text, joiners), "\n"); ok {
		text = rest
	}
	text = strings.TrimSpace(strings.TrimLeft(firstLine(text), joiners[:len(joiners)-1]))
	if !strings.ContainsFunc(text, func(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }) {
		return ""
	}
	return clip(text)
}

func clip(text string) string {
	runes := []rune(text)
	return string(runes[:min(len(runes), maxReason)])
}

// Reason is what follows the first so many words of the list in an override's text.
func (c Command) Reason(listed int) string {
	text := plain.Replace(c.Text)
	for _, word := range c.Words[:listed] {
		if _, after, ok := strings.Cut(text, word); ok && !c.Bracketed {
			text = strings.TrimLeft(after, "`\"'”’.;")
		}
	}
	return reason(asTyped(c.Text, text))
}
