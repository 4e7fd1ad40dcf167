package commands

import (
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"
)

var (
	commitID = regexp.MustCompile("(?i)^(?:" + gap + "|[:`])*([0-9a-f]{7,64})`?")
	// wordCancel matches the "cancel" that turns merge, hold or override into its opposite.
	wordCancel = regexp.MustCompile("(?i)^(?:" + gap + "|[:,`*_–—-])*(?:please" + gap + "+)?cancel(?:l?ed)?`?")
	// cancelled matches the same in the other order: "cancel the merge".
	cancelled = regexp.MustCompile("(?i)^(?:" + gap + "|[:`])+(?:(?:the|this|that|my)" + gap + "+)?(?:auto[- ]?)?(merge|hold|override)`?")
	nextLine  = regexp.MustCompile(`^` + gap + `*\n`)
	// namesThing matches words that make "hold cancel" a hold with a reason, as in "hold cancel the release first".
	namesThing = regexp.MustCompile(`^` + gap + `+[\pL\pN]`)
	condition  = regexp.MustCompile(`(?i)^` + gap + `+(?:once|when|after|if|as|since|because|and)\b`)
)

// takesList reports whether a list follows the verb, and no reason.
func (v Verb) takesList() bool {
	return v == Run || v == Try || v == Cancel || v == OverrideCancel || v == Blame || v == Resume || v == Recover
}

// arguments reads what follows the verb.
func (c *Command) arguments(o opening, rest string) {
	rest = c.opposite(rest)
	if c.Verb.takesList() {
		c.selection(o, plainSigns.Replace(rest))
	}
	switch c.Verb {
	case Pause:
		c.pause(rest)
	case OK, Merge:
		c.Text = wordsAfter(c.commit(rest))
	case Unhold:
		c.Text = wordsAfter(rest)
	case Hold:
		if o.to == Slash {
			rest = firstLine(rest)
		}
		c.Text = reason(rest)
	case Override:
		c.override(rest)
	}
}

// opposite changes the verb if the command takes back a merge, a hold or an
// override, and returns what follows the verb's words.
func (c *Command) opposite(rest string) string {
	opposites := map[Verb]Verb{Merge: MergeCancel, Hold: Unhold, Override: OverrideCancel}
	if c.Verb == Cancel {
		if m := cancelled.FindStringSubmatch(rest); m != nil && endsName(rest[len(m[0]):]) && opposites[Verb(strings.ToLower(m[1]))] != "" {
			c.Verb = opposites[Verb(strings.ToLower(m[1]))]
			return rest[len(m[0]):]
		}
	}
	if next := rest[len(nextLine.FindString(rest)):]; c.Verb == Merge && (commitID.MatchString(next) || wordCancel.MatchString(next)) {
		rest = next
	}
	tail := rest
	if c.Verb != Hold {
		tail = new(Command).commit(rest)
	}
	word := wordCancel.FindString(tail)
	tail = tail[len(word):]
	if opposites[c.Verb] == "" || word == "" || !endsWord(tail) || c.Verb == Override && !endsName(tail) {
		return rest
	}
	if c.Verb == Hold && namesThing.MatchString(tail) && !condition.MatchString(tail) && wordsAfter(firstLine(tail)) != "" {
		return rest
	}
	// In "override cancel, wrong PR" a remark follows, and no list.
	if c.Verb == Override && strings.HasPrefix(tail, ",") && !strings.Contains(firstLine(tail), "[") {
		tail = ""
	}
	c.Verb = opposites[c.Verb]
	return tail
}

// override reads a commit, a list and a reason.
func (c *Command) override(rest string) {
	rest = c.commit(rest)
	after := c.list(plainSigns.Replace(rest))
	if c.Bracketed {
		c.Text = reason(c.commit(asTyped(rest, after)))
	} else {
		c.Text = reason(rest)
	}
	// Only an exception is looked for after the list: any other clause is part of the reason.
	if tail, ok := c.exception(after[len(beforeClause.FindString(after)):], false); ok {
		c.Except.Reason = reason(c.commit(asTyped(rest, tail)))
	} else if c.Except != nil { // it was within the brackets
		c.Except.Reason = c.Text
	}
	// "override [edge] cancel" gives no reason: it takes an override back.
	if len(c.Words) > 0 && c.Except == nil {
		text, _ := c.Reason(c.Words[:1])
		if tail, ok := strings.CutPrefix(strings.ToLower(text), "cancel"); ok && wordsAfter(tail) == "" {
			if c.Verb, c.Text = OverrideCancel, ""; !c.Bracketed {
				c.Words = c.Words[:1]
			}
		}
	}
}

// pause reads a list, which counts only in brackets, and a reason.
func (c *Command) pause(rest string) {
	listed := Command{Verb: Pause}
	after := listed.list(plainSigns.Replace(rest))
	if !listed.Bracketed || link.MatchString(rest) {
		c.Text = reason(rest)
		return
	}
	c.Words, c.Bracketed, c.Except, c.Clauses = listed.Words, true, listed.Except, listed.Clauses
	if tail, ok := c.exception(after[len(beforeClause.FindString(after)):], false); ok && c.Except.Certain {
		after = tail
	}
	c.Text = reason(asTyped(rest, strings.TrimLeft(after, ".;")))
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
	text = strings.ReplaceAll(text, struck, "")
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

// Reason returns what follows the names of the list in an override's text. setOff says
// that brackets, a sign or a word such as "because" show where the list ends.
func (c Command) Reason(names []string) (text string, setOff bool) {
	if c.Bracketed {
		return c.Text, true
	}
	text = plainSigns.Replace(c.Text)
	for _, name := range names {
		// A name may have been typed with spaces round these signs.
		for part := range strings.FieldsFuncSeq(name, func(r rune) bool { return r == '/' || r == '=' }) {
			if _, after, ok := strings.Cut(text, part); ok {
				text = strings.TrimLeft(after, "`\"'”’")
			}
		}
	}
	aside := asideStarts.FindStringIndex(text)
	setOff = aside != nil && strings.TrimSpace(text[:aside[0]]) == "" || strings.HasPrefix(text, ",") || strings.HasPrefix(text, ";")
	return reason(asTyped(c.Text, strings.TrimLeft(text, ".;"))), setOff
}

// asTyped undoes plainSigns for a suffix: it returns the end of text that plainSigns turns into tail.
func asTyped(text, tail string) string {
	for ahead := len(plainSigns.Replace(text)) - len(tail); ahead > 0; {
		_, size := utf8.DecodeRuneInString(text)
		ahead, text = ahead-len(plainSigns.Replace(text[:size])), text[size:]
	}
	return text
}
