package diagnose

import (
	"regexp"
	"strings"
	"unicode"

	"github.com/ianlancetaylor/demangle"
)

const (
	shownRunes = 400
	// A symbol's back-references can double its demangled length every few bytes.
	symbolBytes   = 1024
	demangledBits = 10
)

// Mach-O puts a second underscore before a symbol.
var mangled = regexp.MustCompile(`\b__?Z[A-Za-z0-9_]+`)

// display makes a line fit to show.
func display(text string) string {
	return shorten(demangled(Mask(printable(text))), shownRunes)
}

// displayName makes the name of a stage, an agent or a job fit to show.
func displayName(name string) string {
	return shorten(Mask(printable(name)), nameRunes)
}

func shorten(text string, most int) string {
	runes := []rune(text)
	if len(runes) > most {
		// The end often has the point: the symbol, or the warning's option.
		end := most / 4
		return string(runes[:most-end-1]) + "…" + string(runes[len(runes)-end:])
	}
	return string(runes)
}

// printable also drops the invisible characters that reorder text. Invalid bytes become U+FFFD.
func printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.In(r, unicode.Cc, unicode.Cf, unicode.Zl, unicode.Zp) {
			return -1
		}
		return r
	}, strings.ReplaceAll(text, "\t", "    "))
}

func demangled(text string) string {
	return mangled.ReplaceAllStringFunc(text, func(symbol string) (name string) {
		defer func() {
			if recover() != nil { // a fault in the demangler must not take the service down
				name = symbol
			}
		}()
		if len(symbol) > symbolBytes {
			return symbol
		}
		name, err := demangle.ToString(symbol[strings.Index(symbol, "_Z"):], demangle.NoRust, demangle.MaxLength(demangledBits))
		if err != nil {
			return symbol
		}
		return name
	})
}
