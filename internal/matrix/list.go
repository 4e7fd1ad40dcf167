package matrix

import (
	"slices"
	"strings"

	"ci-bot/internal/names"
)

// List is a command's list, with the words after it that may belong to it.
type List struct {
	Words     []string
	Bracketed bool
	// Implied says that Words is the verb's default, and was not typed. Names on the lines below replace it.
	Implied bool

	// Except holds the words after "except", "but" or the like; it is nil if there is no such word.
	// Unless ExceptCertain, they may be prose.
	Except        []string
	ExceptCertain bool

	// More holds the words of the lines below the command. A line counts if it holds only names. If the lines
	// are Bulleted, all count as soon as one does, or if they were Announced in place of a list.
	More                [][]string
	Bulleted, Announced bool

	// Checks holds the names of other systems' checks that may stand in this list.
	Checks []string
}

// Resolve is Select for a list that may have exceptions, and go on over several lines.
func (p *Project) Resolve(list List, failed func(*Variant) bool) Selection {
	s := p.newSelector(list.Checks, failed)
	typed := list.Bracketed || len(list.Words) > 0 && !list.Implied
	if typed {
		s.add(list.Words, list.Bracketed)
	}
	var more [][]string
	if !s.Prose {
		more = p.linesOfNames(list, typed || list.Except != nil)
	}
	s.TookMore = more != nil && len(more) == len(list.More)
	switch {
	case typed:
	case more != nil && list.Except == nil:
	case list.Implied:
		s.add(list.Words, true)
	default:
		s.add([]string{"all"}, true)
	}

	if list.Except != nil {
		// The lines below continue the last list, which is that of the exceptions.
		s.except(slices.Concat(list.Except, slices.Concat(more...)), list.ExceptCertain && !s.Prose)
	} else {
		for _, line := range more {
			s.add(line, !list.Bulleted)
		}
		s.Prose = s.Prose && more == nil
	}
	s.Variants = p.filter(func(v *Variant) bool { return s.chosen[v] && !s.Excepted[v.Name] })
	s.Checks = slices.DeleteFunc(s.Checks, func(check string) bool { return s.Excepted[check] })
	if s.Unclear != nil {
		s.Variants, s.Checks = nil, nil
	}
	return s.Selection
}

// linesOfNames returns those of the lines below a command that are part of its list.
func (p *Project) linesOfNames(list List, hasList bool) [][]string {
	typoChecks := maxSuggestions // limits the checks for typos, since each searches all names
	onlyNames := func(line []string) bool {
		return !slices.ContainsFunc(p.joinSlashes(line, true), func(word string) bool {
			// Below a list, "failed" is a remark.
			if p.isDefiniteName(word) || !hasList && p.matches(word) || slices.Contains(list.Checks, word) {
				return false
			}
			typoChecks--
			return typoChecks < 0 || !p.isTypo(word) && !p.isValue(word)
		})
	}
	if list.Bulleted {
		if list.Announced && !hasList || slices.ContainsFunc(list.More, onlyNames) {
			return list.More
		}
		return nil
	}
	var lines [][]string
	for _, line := range list.More {
		known := len(slices.DeleteFunc(slices.Clone(line), func(word string) bool { return !p.isDefiniteName(word) }))
		// After a colon, these are names with a wrong one among them: "edge, macos" or "macos" alone.
		wrongName := list.Announced && !hasList && (len(line) == 1 || 2*known >= len(line))
		if !wrongName && !onlyNames(line) {
			break
		}
		lines = append(lines, line)
	}
	return lines
}

// except takes names out of the selection, unless the words turn out to be prose.
func (s *selector) except(words []string, certain bool) {
	out := s.project.newSelector(s.checks, s.failed)
	out.add(words, true)
	understood := len(words) > 0 && out.Unknown == nil
	// Even known names may be prose, if they follow prose or would leave nothing: "edge, everything passed but
	// edge".
	leavesNothing := !s.Failed && len(s.project.filter(func(v *Variant) bool { return s.chosen[v] && !out.chosen[v] })) == 0 && len(s.Checks) == 0
	if !certain && (!understood || s.Prose || leavesNothing) && !s.wouldNarrow(words) {
		return
	}
	if !understood {
		if s.Unclear = (&Unknown{}); out.Unknown != nil {
			s.Unclear = &out.Unknown[0]
		}
		return
	}
	s.Exceptions, s.Excepted, s.Prose = out.Names, map[string]bool{}, false
	for v := range out.chosen {
		s.Excepted[v.Name] = true
	}
	for _, check := range out.Checks {
		s.Excepted[check] = true
	}
}

// wouldNarrow reports whether words start with something like a name that would take out a part of the selection.
// It tells "all but egde" and "unix-gpu but only static" from "edge but no hurry".
func (s *selector) wouldNarrow(words []string) bool {
	p := s.project
	return slices.ContainsFunc(words[:min(len(words), 2)], func(word string) bool {
		word = names.Fold(strings.TrimLeft(word, "!^-"))
		if !p.isDefiniteName(word) {
			word, _ = p.suggest(word)
		}
		if !p.isDefiniteName(word) {
			return false
		}
		variants, _, _ := p.match(names.Fold(word), noneFailed)
		taken := p.filter(func(v *Variant) bool { return s.chosen[v] && slices.Contains(variants, v) })
		return s.Failed || len(taken) > 0 && len(taken) < len(s.chosen)
	})
}
