package artifact

import (
	"regexp"
	"strings"
)

// pattern is a rule's name, as the texts between its wildcards.
type pattern []string

func parsePattern(text string) pattern {
	text = strings.TrimPrefix(fold(strings.TrimSpace(text)), "::") // no demangler writes the global scope
	var p pattern
	start, depth := 0, 0
	for i, c := range text {
		switch {
		case c == '(':
			depth++
		case c == ')':
			depth--
		// After a type among the arguments it is a pointer: f(char*) is not f(char*, int).
		case c == '*' && (depth <= 0 || text[i-1] == '(' || text[i-1] == ','):
			p, start = append(p, text[start:i]), i+1
		}
	}
	return append(p, text[start:])
}

var abiTag = regexp.MustCompile(`\[abi:\w*\]`)

// fold drops what people and demanglers write differently.
func fold(text string) string {
	if strings.Contains(text, "[abi:") {
		text = abiTag.ReplaceAllString(text, "")
	}
	return strings.ReplaceAll(text, " ", "")
}

func (p pattern) matchesText(text string) bool {
	if len(p) == 1 {
		return text == p[0]
	}
	text, ok := strings.CutPrefix(text, p[0])
	for _, piece := range p[1 : len(p)-1] {
		if ok {
			_, text, ok = strings.Cut(text, piece)
		}
	}
	return ok && strings.HasSuffix(text, p[len(p)-1])
}

// folded prepares a name for any number of patterns.
func (n name) folded() name {
	n.demangled, n.signature, n.qualified = fold(n.demangled), fold(n.signature), fold(n.qualified)
	return n
}

// matches reports whether the pattern matches a folded name. A wildcard is matched from the name and not from
// its return type, or mxnet::* would catch "mxnet::Shape std::max<...>".
func (p pattern) matches(n name) bool {
	if p.matchesText(n.plain) || p.matchesText(n.signature) || p.matchesText(n.qualified) {
		return true
	}
	if len(p) > 1 {
		return n.special && p.matchesText(n.demangled)
	}
	arguments, ok := strings.CutPrefix(n.qualified, p[0]+"<")
	return p[0] == n.raw || p[0] == n.demangled || p[0]+"const" == n.signature || ok && strings.HasSuffix(arguments, ">")
}
