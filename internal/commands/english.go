package commands

import (
	"regexp"
	"strings"
)

// These are the few words of English that tell a list of names from the prose after it.

func wordSet(words string) map[string]bool {
	set := map[string]bool{}
	for word := range strings.FieldsSeq(words) {
		set[word] = true
	}
	return set
}

var (
	// asideStarts matches where a remark or a reason is set off from what comes before.
	asideStarts = regexp.MustCompile(`(?i)[.!?:](?:\s|$)|\s-+\s|[—()]|\s(?:because|since|as|which|so|due|if|until|while)\s`)
	// nouns may follow a name, and add nothing to it: "the edge job".
	nouns    = wordSet("job jobs build builds variant variants one ones")
	pronouns = wordSet("i we you it they there that this he she")
	verbs    = wordSet(`is isn't are aren't was wasn't were will won't would may might should can can't cannot could has hasn't have had
		does doesn't did didn't seem seems look looks keeps fails passes passed needs takes works worked`)
)

var apostrophes = strings.NewReplacer("’", "'")

// isPronoun reports whether a word, in lower case, starts a new clause of prose: "it", "I'm".
func isPronoun(word string) bool {
	word, _, _ = strings.Cut(apostrophes.Replace(word), "'")
	return pronouns[word]
}

// isVerb reports whether a word, in lower case, makes what is before it the subject of some prose.
// "failed" is left out, since it is a list too.
func isVerb(word string) bool { return verbs[apostrophes.Replace(word)] }

// goesOnAsProse reports whether text starts with a word that makes prose of the
// words before it: "on master it passes", "on master failed too".
func goesOnAsProse(text string) bool {
	words := append(field.FindAllString(strings.ToLower(firstLine(text)), 2), "", "")
	word := unwrap(words[0], true)
	if word == "this" { // "this time" is no prose, and "this passes" is
		word = unwrap(words[1], true)
	}
	return namesThing.MatchString(text) && (isPronoun(word) || isVerb(word) || word == "failed")
}
