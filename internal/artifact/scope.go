package artifact

import (
	"slices"
	"strings"
)

const maxScopes = 16

// scopes reads the leading names of a mangled name, outermost first, in one pass
// and without the demangler. It stops at the first template or operator; whole
// says that the last one is the function or variable itself.
func scopes(plain string) (names []string, whole bool) {
	if rest, ok := strings.CutPrefix(plain, "_Z"); ok {
		return itaniumScopes(rest)
	} else if rest, ok := strings.CutPrefix(plain, "?"); ok {
		return microsoftScopes(rest)
	}
	return nil, false
}

func itaniumScopes(rest string) (names []string, whole bool) {
	ofType := false
	if len(rest) > 2 {
		switch rest[:2] {
		case "TV", "TT", "TI", "TS", "TC": // vtables and typeinfo
			rest, ofType = rest[2:], true
		case "GV", "GR", "TH", "TW": // guards and thread-local wrappers
			rest = rest[2:]
		case "Th", "Tv": // thunks
			rest = strings.TrimLeft(rest[2:], "n_0123456789")
		}
	}
	rest, nested := strings.CutPrefix(strings.TrimLeft(rest, "ZL"), "N")
	rest = strings.TrimLeft(rest, "rVKRO")
	if len(rest) > 1 && rest[0] == 'S' && 'a' <= rest[1] && rest[1] <= 'z' {
		names, rest = append(names, "std"), rest[2:]
	}
	for len(names) < maxScopes {
		rest = strings.TrimPrefix(rest, "L")
		length, digits := 0, 0
		for ; digits < min(len(rest), 7) && '0' <= rest[digits] && rest[digits] <= '9'; digits++ {
			length = 10*length + int(rest[digits]-'0')
		}
		if length == 0 || digits+length > len(rest) {
			break
		}
		name := rest[digits : digits+length]
		if strings.HasPrefix(name, "_GLOBAL__N") {
			name = "(anonymous namespace)"
		}
		if names, rest = append(names, name), rest[digits+length:]; !nested {
			return names, !ofType
		}
	}
	return names, !ofType && rest != "" && strings.Contains("EIB", rest[:1])
}

// microsoftScopes reads ?name@inner@outer@@types. Templates and back references
// need the whole grammar, so those names stay as they are.
func microsoftScopes(rest string) (names []string, whole bool) {
	rest, _, ok := strings.Cut(rest, "@@")
	operator := ""
	if strings.HasPrefix(rest, "?") && len(rest) > 3 && rest[1] != '$' {
		length := 2
		if rest[1] == '_' {
			length = 3
		}
		operator, rest = rest[1:length], rest[length:]
	}
	if !ok || strings.ContainsAny(rest, "?$") || strings.Count(rest, "@") >= maxScopes {
		return nil, false
	}
	names = strings.Split(rest, "@")
	if slices.ContainsFunc(names, func(name string) bool { return name == "" || name[0] <= '9' }) {
		return nil, false
	}
	class := names[0]
	slices.Reverse(names)
	switch operator {
	case "":
		return names, true
	case "0":
		return append(names, class), true
	case "1":
		return append(names, "~"+class), true
	}
	return names, false
}

// namespace names what a symbol's bytes count toward. Mangling does not tell a
// class from a namespace, so the second level can be either.
func namespace(plain string) string {
	names, whole := scopes(plain)
	if whole {
		names = names[:len(names)-1]
	}
	switch {
	case len(names) == 0:
		return "(global)"
	case len(names) == 1 || names[0] == "std":
		return names[0]
	}
	return names[0] + "::" + names[1]
}
