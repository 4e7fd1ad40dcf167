package commands

import (
	"regexp"
	"slices"
	"strings"
)

// meaningClause matches a clause of a phrase's command, such as "with {pull}". Its group holds the clause's items.
var meaningClause = regexp.MustCompile(`(?i) (?:with|without|depends)((?: \S*[{=#]\S*)+)`)

// clausePlaceholders names the placeholders of a run or a try that each stand for a whole option, pull request or repository.
func clausePlaceholders(meaning string) (names []string) {
	verb, _, _ := strings.Cut(strings.ToLower(meaning), " ")
	if verb := spellings[unhyphenated.Replace(verb)]; verb != Run && verb != Try {
		return nil
	}
	for _, clause := range meaningClause.FindAllStringSubmatch(meaning, -1) {
		for item := range strings.FieldsSeq(clause[1]) {
			if m := placeholder.FindStringSubmatch(item); m != nil && m[0] == item {
				names = append(names, m[1])
			}
		}
	}
	return names
}

// clausesFit reports whether each value that lands in a clause can be read there. Any other would be passed over as
// prose, and the command half obeyed.
func (p *Phrase) clausesFit(values map[string][]string) bool {
	for _, meaning := range p.Meanings {
		without := strings.Contains(strings.ToLower(meaning), " without ")
		for _, name := range clausePlaceholders(meaning) {
			if slices.ContainsFunc(values[name], func(part string) bool { return new(Clauses).item(part, without) == 0 }) {
				return false
			}
		}
	}
	return true
}

// nearestPhrase returns the phrase that shares the most opening words with a line, or nil. The line must be addressed
// to ci-bot by a mention or a slash, and share two words other than "please". It must not hold a command, or what may
// be meant to stop a merge.
func (v Vocabulary) nearestPhrase(words []word, line document) (nearest *Phrase) {
	if len(words) < 2 || !v.isMention(words[0].folded) && !strings.HasPrefix(words[0].folded, "/") {
		return nil
	}
	most := 0
	for i := range v.Phrases {
		p := &v.Phrases[i]
		shared, telling := p.sharedOpening(words)
		if telling >= 2 && (shared > most || shared == most && len(p.terms) < len(nearest.terms)) {
			nearest, most = p, shared
		}
	}
	if nearest == nil {
		return nil
	}
	rest := ""
	for _, w := range words[most:min(most+2, len(words))] {
		rest += " " + w.typed
	}
	// Whatever follows the whole of a phrase that stops a merge is most likely the reason.
	saysStop := nearest.stop != "" && most == len(nearest.terms)
	if goesOnAsProse(rest) && !saysStop || len(For(scan(line), v.Names...)) > 0 || slices.ContainsFunc(nearMisses(line), Command.MayMeanStop) {
		return nil
	}
	return nearest
}

// sharedOpening counts the words that a line opens with as the phrase does, and those of them that are literal and not "please".
func (p *Phrase) sharedOpening(words []word) (shared, telling int) {
	for i, t := range p.terms[:min(len(p.terms), len(words))] {
		if t.literal != "" && (words[i].folded != t.literal || !words[i].isProse) {
			break
		}
		if shared++; t.literal != "" && t.literal != "please" {
			telling++
		}
	}
	return shared, telling
}
