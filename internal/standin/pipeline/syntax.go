package pipeline

import (
	"fmt"
	"regexp"
	"strings"
)

// A node is a piece of Groovy: a string, a boolean, a list or a call.
type node struct {
	line int
	kind kind
	// text is a string's content, "true" or "false", or the name that is called or assigned to.
	text string
	// args are a call's arguments, a list's items, or the value of an assignment.
	args []*node
	// key is the name under which the node is an argument, or "" for a positional one.
	key string
	// body is the block after a call. It is nil if there is none.
	body []*node
}

type kind string

const (
	stringKind     kind = "a string"
	booleanKind    kind = "true or false"
	listKind       kind = "a list"
	callKind       kind = "a call"
	assignmentKind kind = "an assignment"
)

type token struct {
	line int
	text string
}

// tokenPattern leaves out strings in double quotes and backslashes, because
// Groovy would change them before the shell sees them.
var (
	tokenPattern = regexp.MustCompile(`^([ \t]+|//[^\n]*|'''[^\\]*?'''|'[^'\\\n]*'|[A-Za-z_]\w*|[\n{}()\[\],:=])`)
	namePattern  = regexp.MustCompile(`^[A-Za-z_]`)
)

// reader reads a file, and keeps the first fault. After a fault, it sees only the end of the file.
type reader struct {
	tokens []token
	line   int // of the last token taken
	err    error
}

func (r *reader) fail(line int, format string, args ...any) {
	if r.err == nil {
		r.err = fmt.Errorf("line %d: %s", line, fmt.Sprintf(format, args...))
	}
	r.tokens = nil
}

func newReader(source string) *reader {
	r := &reader{}
	source = strings.ReplaceAll(source, "\r\n", "\n")
	for line := 1; source != ""; {
		text := tokenPattern.FindString(source)
		if text == "" || text == "''" && strings.HasPrefix(source, "'''") {
			rest, _, _ := strings.Cut(source, "\n")
			r.fail(line, "cannot read %q; strings must be in single quotes, without backslashes", rest)
			break
		}
		if !strings.ContainsAny(text[:1], " \t/") {
			r.tokens = append(r.tokens, token{line, text})
		}
		source, line = source[len(text):], line+strings.Count(text, "\n")
	}
	return r
}

// peek gives the token that is this far ahead, or "" past the end.
func (r *reader) peek(ahead int) string {
	if ahead >= len(r.tokens) {
		return ""
	}
	return r.tokens[ahead].text
}

func (r *reader) next() string {
	text := r.peek(0)
	if text != "" {
		r.line, r.tokens = r.tokens[0].line, r.tokens[1:]
	}
	return text
}

func (r *reader) accept(text string) bool {
	if r.peek(0) != text {
		return false
	}
	r.next()
	return true
}

func (r *reader) expect(text string) {
	if got := r.next(); got != text {
		r.fail(r.line, "expected %q, found %q", text, got)
	}
}

// statements reads up to and including end, which is "}" or, for the end of the file, "".
func (r *reader) statements(end string) []*node {
	all := []*node{}
	for r.err == nil && !r.accept(end) {
		if r.accept("\n") {
			continue
		}
		all = append(all, r.statement())
		if r.peek(0) != end {
			r.expect("\n")
		}
	}
	return all
}

func (r *reader) statement() *node {
	name := r.next()
	n := &node{line: r.line, kind: callKind, text: name}
	switch {
	case !namePattern.MatchString(name):
		r.fail(r.line, "expected a name, found %q", name)
	case r.accept("="):
		n.kind, n.args = assignmentKind, []*node{r.value()}
		return n
	case r.accept("("):
		n.args = r.enclosed(")")
	case r.peek(0) != "{":
		n.args = r.arguments()
		return n
	}
	if r.accept("{") {
		n.body = r.statements("}")
	}
	return n
}

func (r *reader) enclosed(end string) (args []*node) {
	if r.peek(0) != end {
		args = r.arguments()
	}
	r.expect(end)
	return args
}

func (r *reader) arguments() (args []*node) {
	for more := true; more; more = r.accept(",") {
		key := ""
		if r.peek(1) == ":" {
			key = r.next()
			r.next()
		}
		arg := r.value()
		arg.key = key
		args = append(args, arg)
	}
	return args
}

func (r *reader) value() *node {
	text := r.next()
	n := &node{line: r.line, text: text}
	switch {
	case strings.HasPrefix(text, "'''"):
		n.kind, n.text = stringKind, text[3:len(text)-3]
	case strings.HasPrefix(text, "'"):
		n.kind, n.text = stringKind, text[1:len(text)-1]
	case text == "true" || text == "false":
		n.kind = booleanKind
	case text == "[":
		n.kind, n.args = listKind, r.enclosed("]")
	case namePattern.MatchString(text) && r.accept("("):
		n.kind, n.args = callKind, r.enclosed(")")
	default:
		r.fail(r.line, "expected a value, found %q", text)
	}
	return n
}
