package config

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"go.yaml.in/yaml/v4"
)

// documents returns the root of each document that is not empty, up to the
// first error of syntax.
func (r *reader) documents(text []byte) (roots []*yaml.Node, ok bool) {
	if len(text) > MaxFileSize {
		r.faultAt(1, 1, "the file is over the limit of %d MiB", MaxFileSize>>20)
		return nil, false
	}
	// Files that were joined each bring their byte order mark.
	text = bytes.ReplaceAll(text, []byte("\n\ufeff"), []byte("\n"))
	decoder := yaml.NewDecoder(bytes.NewReader(text))
	for {
		var document yaml.Node
		err := decoder.Decode(&document)
		if errors.Is(err, io.EOF) {
			return slices.DeleteFunc(roots, isNull), true
		}
		if err != nil {
			r.syntax(err, text)
			return slices.DeleteFunc(roots, isNull), false
		}
		roots = append(roots, document.Content...)
	}
}

// syntax reports the parser's error, in other words where its own would not name the cause.
func (r *reader) syntax(err error, text []byte) {
	load, ok := errors.AsType[*yaml.LoadError](err)
	if !ok {
		r.faultAt(1, 1, "not valid YAML: %v", err)
		return
	}
	line, column, message := load.Mark.Line, load.Mark.Column, load.Message
	if load.ContextMsg != "" && load.ContextMark.Line > 0 {
		message += fmt.Sprintf(" (%s from line %d)", load.ContextMsg, load.ContextMark.Line)
	}
	switch lines := strings.Split(string(text), "\n"); {
	case bytes.HasPrefix(text, []byte("\xff\xfe")), bytes.HasPrefix(text, []byte("\xfe\xff")): // UTF-16
	case line == 0: // the parser gives no place for a character that it cannot read
		var character rune
		if line, column, character = unreadable(lines); character == utf8.RuneError {
			message = "the file is not in UTF-8; save it so"
		}
	case line <= len(lines):
		message = cmp.Or(commonMistake(lines[:line], message), message)
	}
	r.faultAt(max(line, 1), max(column, 1), "not valid YAML: %s", message)
}

// unreadable finds the first control character, or byte that is not UTF-8.
func unreadable(lines []string) (line, column int, character rune) {
	for i, text := range lines {
		for j, c := range []rune(text) {
			if c == utf8.RuneError || unicode.IsControl(c) && !strings.ContainsRune("\t\r\u0085", c) {
				return i + 1, j + 1, c
			}
		}
	}
	return 0, 0, 0
}

var barePlaceholder = regexp.MustCompile(`[:-] +\{\w+\}[^\s,\]}]`)

// commonMistake names the likely cause of a syntax error in the last of the lines, or returns "".
func commonMistake(lines []string, message string) string {
	last := lines[len(lines)-1]
	if strings.HasPrefix(strings.TrimLeft(last, " "), "\t") {
		return "the line is indented with a tab; use spaces"
	}
	for i := max(len(lines)-2, 0); i < len(lines); i++ {
		if strings.Contains(lines[i], "\u00a0") {
			return fmt.Sprintf("line %d holds a no-break space; use a plain one", i+1)
		}
	}
	switch {
	case strings.HasPrefix(message, "unknown anchor"):
		return "put quotes round a value that starts with *, unless it is an alias: " + message
	case strings.Contains(message, "cannot start any token") && strings.Contains(last, "@"):
		return "put quotes round text that starts with @"
	case barePlaceholder.MatchString(last):
		return "put quotes round a value that starts with {, if it is text: " + message
	}
	return ""
}
