package store

import (
	"reflect"
	"strings"
	"unicode/utf8"
)

// storable replaces each NUL, and each byte that is not UTF-8, with U+FFFD. PostgreSQL
// refuses a statement that has either in any text, even one that is only compared.
func storable(text string) string {
	if utf8.ValidString(text) && !strings.Contains(text, "\x00") {
		return text
	}
	return strings.ReplaceAll(string([]rune(text)), "\x00", string(utf8.RuneError))
}

// storableArgs applies storable to each text argument of a statement. It does so on SQLite too,
// so that both databases behave alike. JSON needs no such treatment, as it escapes a NUL.
func storableArgs(args []any) []any {
	clean := make([]any, len(args))
	for i, arg := range args {
		clean[i] = arg
		if value := reflect.ValueOf(arg); value.Kind() == reflect.String { // which includes types such as ci.Hint
			clean[i] = storable(value.String())
		}
	}
	return clean
}
