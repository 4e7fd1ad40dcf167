package commands

import (
	"regexp"
	"strings"
)

// A command that lets code run or merge must be the whole of its sentence, so that
// "Nobody should @bot merge this" and "@bot merge once #45 lands" merge nothing.
// This file finds the words that are in such a sentence and should not be.

func (v Verb) standsAlone() bool { return v == OK || v == Unhold || v == Override || v == Merge }

const (
	login  = `@[a-z0-9][\w-]*`
	thanks = `(?:many\s+)?(?:thanks|thank\s+you|thx|ty|cheers)(?:\s+(?:a\s+lot|(?:so|very)\s+much|again|all|everyone))?` +
		`(?:\s+for\s+(?:\w+ing|(?:the|this|your)\s+(?:quick\s+)?(?:fix|patch|contribution|pr|work|review|help|change|update)(?:e?s)?))?(?:[\s,]+` + login + `)?`
	praise = `lgtm|sgtm|looks\s+(?:good|great|fine)(?:\s+to\s+me)?|(?:good|great|nice)\s+(?:work|job)|great|nice|perfect|awesome|approved|ok|okay|yes`
	polite = `please|pls|plz|this|it|now|(?:the\s+)?(?:pr|pull\s+request)|to\s+test|(?:when|once)\s+(?:(?:ci|it)\s+is\s+)?(?:green|ready)`
	// approvingSigns lists the signs that are known to mean approval. Those that could mean "no" are too many
	// to list.
	approvingSigns = `\+1\b|:(?:\+1|thumbsup|shipit|ship|rocket|tada|pray|smile|heart|white_check_mark|heavy_check_mark):|请|谢谢|` +
		`[👍👌👏🙌🙏💪🤞🤝🚀🚢🎉🎊🥳✨⭐🌟💯🔥✅✔✓☑🟢💚❤♥😀😃😄😁😊🙂☺😉😎\x{fe0f}\x{1f3fb}-\x{1f3ff}]`
	htmlTag = `</?(?:a|b|i|u|p|em|strong|span|div|sub|sup|li|ul|ol|h[1-6]|details|summary)(?:\s[^<>]*)?>`
)

var (
	courtesies = regexp.MustCompile(`(?i)` + htmlTag + `|` + approvingSigns + `|(?:` + login + `[\s,:]+|\b)` + thanks + `\b|\b(?:` + praise + `|` + polite + `)\b`)
	// punctuation matches the signs that carry no meaning. Question marks and quotes do, so they are left out.
	punctuation = regexp.MustCompile("[\\s\\p{Zs},，:：;()*_`!！–—-]")
	// sentenceEnd passes over an ellipsis, "e.g." and the like.
	sentenceEnd  = regexp.MustCompile(`(?i)\.\.+|\b(?:e\.g|i\.e|vs|cf)\.|([.!?]+[*_)]*(?:[\s\p{Zs}]|$)|[。！？])`)
	lineBreak    = regexp.MustCompile(`(?i)<br\s*/?>\n?`)
	paragraphEnd = regexp.MustCompile(`\n` + gap + `*(?:\n|$|/[a-z][a-z-]*(?:\s|$)|@[\w-]*bot\b)`)
	lineMarker   = regexp.MustCompile(`^` + gap + `*(?:#+|[-+*•]|\d+[.)])` + gap)
	// plainCommand matches a command that has no prose in it, and what joins it to the next.
	plainCommand = regexp.MustCompile(`(?i)` + addressed + `(?:(?:run|re-?run|test|retest|retry|cancel)(?:\s+ci)?(?:\s*\[[^\]]*\])?|help|hold|` +
		"(?:ok|unhold|merge)(?:[\\s`]+[0-9a-f]{7,64})?)[\\s,;`*_]*(?:and\\s+)?(?:then\\s+)?")
	joinsCommands = regexp.MustCompile(`(?i)\s(?:and|then|and\s+then)\s+$`)
	hasWords      = regexp.MustCompile(`[\pL\pN]`)
)

// maxSentence is how many bytes of a sentence are looked at. A longer one cannot be only a command.
const maxSentence = 400

func onlyCourtesies(text string) bool {
	text = strings.Join(strings.Fields(text), " ")
	return len(text) <= maxSentence && punctuation.ReplaceAllString(courtesies.ReplaceAllString(text, ""), "") == ""
}

// stray returns text, shortened for quoting in a reply, or "" if it holds only courtesies.
func stray(text string) string {
	if onlyCourtesies(text) {
		return ""
	}
	return quoted(text)
}

func quoted(text string) string { return clip(strings.Join(strings.Fields(text), " ")) }

// wordsBefore returns the stray words in the unfinished sentence at the end of text. It looks back no further
// than the start of the line.
func wordsBefore(text string) string {
	text = strings.TrimRight(text, " "+struck)
	line := text[max(len(text)-maxSentence, 0):]
	if start := strings.LastIndexByte(line, '\n'); start >= 0 {
		line = line[start+1:]
	} else if len(text) > maxSentence {
		line = "…" + strings.ToValidUTF8(line, "")
	}
	line = lineBreak.ReplaceAllString(line+" ", "\n")
	line = lineMarker.ReplaceAllString(line[strings.LastIndexByte(line, '\n')+1:], "")
	start := 0
	for _, m := range sentenceEnd.FindAllStringSubmatchIndex(line, -1) {
		if m[2] >= 0 {
			start = m[1]
		}
	}
	if onlyCourtesies(plainCommand.ReplaceAllString(line[start:], "")) {
		return ""
	}
	return stray(line[start:])
}

// restOfSentence returns the start of text up to the end of its sentence, and whether it has an end.
// A sentence runs on into the next line, unless that is blank or a command.
func restOfSentence(text string) (sentence string, ended bool) {
	text = lineBreak.ReplaceAllString(text, "\n")
	if end := paragraphEnd.FindStringIndex(text); end != nil {
		text, ended = text[:end[0]], true
	}
	for _, m := range sentenceEnd.FindAllStringSubmatchIndex(text, maxSentence) {
		if m[2] < 0 {
			continue
		}
		if strings.ContainsAny(text[m[0]:m[1]], "?？") {
			return text[:m[1]], true
		}
		// Signs with no words are no new sentence: "merge. ❌".
		if after := firstLine(text[m[1]:]); !hasWords.MatchString(after) && !strings.HasSuffix(text[:m[1]], "\n") {
			return text[:m[0]] + " " + after, true
		}
		return text[:m[0]], true
	}
	return text, ended
}

// wordsAfter returns the stray words in the rest of a command's sentence. If another
// command follows, text ends where that one starts.
func wordsAfter(text string) string {
	sentence, _ := restOfSentence(joinsCommands.ReplaceAllString(text, ""))
	return stray(sentence)
}

// runsInto returns the stray words, if any, that the next command adds to the sentence of c.
// between is the text from c's verb to the next command, and opening is that one's mention and verb.
func runsInto(between, opening string, c, next Command) string {
	_, ended := restOfSentence(between + opening)
	switch {
	case ended:
		return ""
	// "merge, @alice ok?" is a question to Alice.
	case next.To != c.To && next.To != Slash && c.To != Slash && next.To != Own && !strings.HasSuffix(next.To, "bot"):
		return quoted(between + opening)
	// "@bot merge and @bot unhold are for committers" gives neither.
	case next.Verb.standsAlone() && next.Verb != Override && !strings.Contains(between, "\n"):
		return next.Text
	}
	return ""
}
