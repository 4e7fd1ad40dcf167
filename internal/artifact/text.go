package artifact

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// Printable makes a name from a file one line of at most limit characters, with
// nothing in it that steers a terminal or ends a span of code.
func Printable(text string, limit int) string {
	if utf8.RuneCountInString(text) > limit {
		end := 0
		for range limit - len("...") {
			_, size := utf8.DecodeRuneInString(text[end:])
			end += size
		}
		text = text[:end] + "..."
	}
	return strings.Map(func(r rune) rune {
		if r == '`' || r == utf8.RuneError || !unicode.IsPrint(r) {
			return '?'
		}
		return r
	}, text)
}
