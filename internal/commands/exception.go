package commands

import (
	"regexp"
	"slices"
	"strings"
)

// Exception is what "except", "but" or the like takes out of a list.
type Exception struct {
	Words []string `json:"words,omitempty"`
	// Certain says that these are meant as names. Otherwise they may be prose, as in
	// "but no hurry", and only the config tells.
	Certain bool `json:"certain,omitempty"`
	// Reason is an override's, if these are names.
	Reason string `json:"reason,omitempty"`
}

var (
	// exceptionOpens has a group for the words that can only open an exception, and one for those that can open prose too.
	exceptionOpens = regexp.MustCompile(`(?i)^(?:(except(?:ing)?|exc?ept|excpet|execpt|exclud(?:e|ing)|other\s+than|(?:apart|aside)\s+from)|` +
		`(but|besides|expect|not|skip(?:ping)?|minus|without|w/o|ignoring|leav(?:e|ing)\s+out))[*_]*(?:[\s\p{Zs}:\[]|[.!]?$|[.!]\s)`)
	// beforeNames matches what may come next, ahead of the names: "but don't run the".
	beforeNames = regexp.MustCompile(`(?i)^` + gap + `+(not|for|don['’]t|do|run|rerun|cancel|stop|touch|keep|leave|out|skip|spare|without|please|the)(?:[\s\p{Zs}:\[]|$)`)
	// exceptThat matches the "except" that opens prose, and the "expect" that is no slip for it.
	exceptThat = regexp.MustCompile(`(?i)^except\s+(?:that\s+)?(?:i|we|you|it|they)[\s'’]|^expect\s.*\sto\s`)
	// sparesSome matches the prose after "cancel all but" that asks for some builds to go on: "but I want edge to finish".
	sparesSome = regexp.MustCompile(`(?i)\b(?:want|need|keep|let|leave|spare)\b`)
	// negated matches a name with a sign of negation. That is no syntax of ours, but it must not be passed over.
	negated = regexp.MustCompile(`^[!^-][a-zA-Z*]`)
	// furtherClause matches where another clause, or a remark, may start.
	furtherClause = regexp.MustCompile(`(?i)\s(?:(?:(?:but\s+)?(?:with|using|on)|depends|except|to|for)\s|-(?-i:D))`)
	remarkBetween = regexp.MustCompile(`\s\([^()]*\)(?:,| and\s)`)
	nameOrPattern = regexp.MustCompile(`[\pL\pN*/=]`)
	connectors    = wordSet("and or nor & + the not please thanks again now too")
)

// exception reads the exception that text opens with, and returns what follows it.
// apart says that it stands in a sentence or line of its own, where it is more often prose.
func (c *Command) exception(text string, apart bool) (after string, ok bool) {
	m := exceptionOpens.FindStringSubmatch(text)
	if m == nil && (apart || !negated.MatchString(text)) || exceptThat.MatchString(text) {
		return "", false
	}
	plainly, allBut := false, false
	if m != nil {
		text = strings.TrimLeft(text[len(m[1])+len(m[2]):], "*_")
		plainly, allBut = m[1] != "" && !apart, strings.EqualFold(m[2], "but") && c.listsAll()
		// "excluding it until Monday" is an override's reason.
		plainly = plainly && (c.Verb != Override || !strings.HasPrefix(strings.ToLower(m[1]), "exclud"))
		for w := beforeNames.FindStringSubmatchIndex(text); w != nil; w = beforeNames.FindStringSubmatchIndex(text) {
			allBut = allBut && strings.EqualFold(text[w[2]:w[3]], "the")
			text = text[w[3]:]
		}
	}

	var e Exception
	if inside, rest, ok := brackets(text); ok && !link.MatchString(text) {
		e, after = Exception{Words: split(inside, false), Certain: true}, rest
	} else {
		// "run all but edge is flaky" wants edge too. After another verb such a remark may be meant to spare it.
		e.Words, after = exceptedNames(text, plainly || c.Verb != Run)
		spares := allBut && c.Verb == Cancel && sparesSome.MatchString(firstLine(text))
		if announced := strings.HasPrefix(after, ":") || spares; len(e.Words) == 0 && !plainly && !announced {
			return "", false
		}
		// Nobody writes prose in the place of a list, nor one word of it after "all but".
		e.Certain = plainly || len(e.Words) == 0 || !apart && (len(c.Words) == 0 || allBut && len(e.Words) == 1)
	}
	if c.Except != nil {
		e.Words, e.Certain = slices.Concat(c.Except.Words, e.Words), e.Certain || c.Except.Certain
	}
	c.Except = &e
	return after, true
}

func (c *Command) listsAll() bool { return len(c.Words) > 0 && strings.EqualFold(c.Words[0], "all") }

// exceptedNames reads names without brackets, up to where prose sets in. Words that turn out to be the
// subject of a verb, as in "but edge is flaky", are prose too; with keepSubject they count if nothing else does.
func exceptedNames(text string, keepSubject bool) (names []string, after string) {
	if trimmed := strings.TrimLeft(text, ": \t("); strings.TrimSpace(firstLine(trimmed)) != "" {
		text = trimmed
	}
	// Names may follow a remark in parentheses: "edge (broken) and clang".
	line := remarkBetween.ReplaceAllStringFunc(firstLine(text), func(m string) string { return strings.Repeat(" ", len(m)-1) + "," })
	for _, ends := range []*regexp.Regexp{asideStarts, furtherClause} {
		if end := ends.FindStringIndex(line); end != nil {
			line = line[:end[0]]
		}
	}
	var kept []string
	phrase, previousEnd, joined := 0, 0, true // phrase is how many words were kept before the last comma
	for _, f := range field.FindAllStringIndex(line, -1) {
		typed := line[f[0]:f[1]]
		word := strings.ToLower(typed)
		if strings.ContainsAny(line[previousEnd:f[0]], ",;") {
			phrase, joined = len(kept), true
		}
		subject := isVerb(word) || word == "failed" && !joined
		if isPronoun(word) || subject && (phrase > 0 || !keepSubject) {
			if subject {
				kept = kept[:phrase]
			}
			line = line[:f[0]]
			break
		}
		if !connectors[word] && nameOrPattern.MatchString(word) && (joined || !nouns[word]) {
			kept = append(kept, typed)
		}
		previousEnd, joined = f[1], connectors[word]
	}
	return split(strings.Join(kept, " "), false), text[len(line):]
}
