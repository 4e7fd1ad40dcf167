package config

import (
	"cmp"
	"fmt"
	"iter"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"ci-bot/internal/names"
)

// Place is a position in a config file. Lines and columns count from 1.
type Place struct {
	File         string
	Line, Column int
}

func (p Place) String() string { return fmt.Sprintf("%s:%d:%d", p.File, p.Line, p.Column) }

// Fault is one thing wrong with a config.
type Fault struct {
	Place
	Message string
}

// newFault keeps the message to one line, whatever the file's keys and values hold.
func newFault(place Place, format string, args ...any) Fault {
	var message strings.Builder
	for _, c := range fmt.Sprintf(format, args...) {
		if unicode.IsControl(c) {
			message.WriteString(strings.Trim(strconv.QuoteRune(c), "'"))
		} else {
			message.WriteRune(c)
		}
	}
	return Fault{place, message.String()}
}

func (f Fault) String() string { return fmt.Sprintf("%s: %s", f.Place, f.Message) }

// Faults is the error of a config that cannot be used: one line for each fault.
type Faults []Fault

func (f Faults) Error() string {
	lines := make([]string, len(f))
	for i, fault := range f {
		lines[i] = fault.String()
	}
	return strings.Join(lines, "\n")
}

// sorted puts faults in reading order. An anchor's fault is found once for each
// alias, and is reported once.
func (f Faults) sorted() Faults {
	slices.SortFunc(f, func(a, b Fault) int {
		return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line),
			cmp.Compare(a.Column, b.Column), cmp.Compare(a.Message, b.Message))
	})
	return slices.Compact(f)
}

// maxEffort limits how many pairs of characters are compared for suggestions, since each unknown name is
// compared with every known one.
const maxEffort = 50_000_000

// suggest ends a message about an unknown name with what was probably meant.
func (r *reader) suggest(name string, candidates iter.Seq[string]) string {
	var known []string
	for candidate := range candidates {
		if r.effort > maxEffort {
			return ""
		}
		r.effort += (len(name) + 1) * (len(candidate) + 1)
		known = append(known, candidate)
	}
	if nearest, near := names.Nearest(name, known); near {
		return fmt.Sprintf("; try %q", nearest)
	}
	if len(known) == 0 || len(known) > 20 {
		return ""
	}
	return "; known here: " + strings.Join(known, ", ")
}
