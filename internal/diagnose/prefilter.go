package diagnose

import (
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"
	"unicode/utf8"
)

const (
	gram        = 4 // bytes hashed at each position, so also the shortest keyword
	hashBits    = 14
	maxKeywords = 128 // from one sequence of alternatives
	// boundary stands for \b or ^ among literals. No pattern can hold this byte.
	boundary = "\xff"
)

// prefilter tells, in one cheap pass over a line, which patterns could match it.
// The keywords are worked out from the patterns, so the two cannot disagree.
type prefilter struct {
	slots   [1 << hashBits]uint16 // 1 + an index into buckets
	buckets [][]keyword
	always  []int // patterns without a usable keyword
}

type keyword struct {
	text    string
	pattern int
	// startsWord keeps "error" from matching the -Werror in every compiler's command.
	startsWord bool
}

func newPrefilter(patterns []*regexp.Regexp) *prefilter {
	p := &prefilter{}
	for i, pattern := range patterns {
		var words []string
		if tree, err := syntax.Parse(pattern.String(), syntax.Perl); err == nil {
			words, _ = literals(tree)
		}
		if shortest(words) < gram {
			p.always = append(p.always, i)
			continue
		}
		for _, word := range words {
			startsWord := strings.HasPrefix(word, boundary)
			word = strings.ReplaceAll(word, boundary, "")
			var window uint32
			for _, c := range []byte(word[len(word)-gram:]) {
				window = window<<8 | uint32(c)
			}
			slot := &p.slots[hash(window)]
			if *slot == 0 {
				p.buckets = append(p.buckets, nil)
				*slot = uint16(len(p.buckets))
			}
			p.buckets[*slot-1] = append(p.buckets[*slot-1], keyword{word, i, startsWord && syntax.IsWordChar(rune(word[0]))})
		}
	}
	return p
}

// hash ignores the bit that tells the case of a letter.
func hash(window uint32) uint32 {
	return (window | 0x20202020) * 0x9e3779b1 >> (32 - hashBits)
}

// candidates appends the indexes of the patterns worth trying, in order.
func (p *prefilter) candidates(found []int, text []byte) []int {
	found = append(found, p.always...)
	var window uint32
	for i, c := range text {
		window = window<<8 | uint32(c)
		if slot := p.slots[hash(window)]; slot != 0 {
			found = appendEnding(found, p.buckets[slot-1], text[:i+1])
		}
	}
	slices.Sort(found)
	return found
}

func appendEnding(found []int, keywords []keyword, text []byte) []int {
	for _, k := range keywords {
		// Keywords in one bucket end alike, so they differ soonest at their start.
		i, offset := 0, len(text)-len(k.text)
		for offset >= 0 && i < len(k.text) && text[offset+i]|0x20 == k.text[i]|0x20 {
			i++
		}
		if i < len(k.text) || k.startsWord && offset > 0 && syntax.IsWordChar(rune(text[offset-1])) {
			continue
		}
		if !slices.Contains(found, k.pattern) {
			found = append(found, k.pattern)
		}
	}
	return found
}

// literals gives strings of which every match holds one, or none if it knows of
// none. They are whole if a match is nothing but one of them.
func literals(re *syntax.Regexp) (words []string, whole bool) {
	switch re.Op {
	case syntax.OpWordBoundary, syntax.OpBeginText:
		return []string{boundary}, true
	case syntax.OpEmptyMatch, syntax.OpEndText:
		return []string{""}, true
	case syntax.OpLiteral:
		if word := string(re.Rune); len(word) == len(re.Rune) || re.Flags&syntax.FoldCase == 0 && !strings.ContainsRune(word, utf8.RuneError) {
			return []string{word}, true
		}
	case syntax.OpCharClass:
		for i := 0; i < len(re.Rune); i += 2 {
			for r := re.Rune[i]; r <= re.Rune[i+1]; r++ {
				if words = append(words, string(r)); len(words) > 10 || r == utf8.RuneError {
					return nil, false
				}
			}
		}
		return words, words != nil
	case syntax.OpCapture:
		return literals(re.Sub[0])
	case syntax.OpPlus:
		words, _ = literals(re.Sub[0])
		return words, false
	case syntax.OpQuest:
		if words, whole = literals(re.Sub[0]); whole {
			return append(words, ""), true
		}
	case syntax.OpAlternate:
		whole = true
		for _, sub := range re.Sub {
			more, all := literals(sub)
			if more == nil {
				return nil, false
			}
			words, whole = append(words, more...), whole && all
		}
		return words, whole
	case syntax.OpConcat:
		return sequenceLiterals(re.Sub)
	}
	return nil, false
}

// sequenceLiterals joins neighbouring literals, and takes the longest run as the rarest.
func sequenceLiterals(parts []*syntax.Regexp) (best []string, whole bool) {
	run, whole := []string{""}, true
	for _, part := range parts {
		words, all := literals(part)
		if all && len(run)*len(words) <= maxKeywords {
			var joined []string
			for _, left := range run {
				for _, right := range words {
					joined = append(joined, left+right)
				}
			}
			run, words = joined, joined
		} else {
			run, whole = []string{""}, false
		}
		if shortest(words) > shortest(best) {
			best = words
		}
	}
	if whole {
		return run, true
	}
	return best, false
}

func shortest(words []string) int {
	if len(words) == 0 {
		return 0
	}
	least := len(words[0])
	for _, word := range words {
		least = min(least, len(word)-strings.Count(word, boundary))
	}
	return least
}
