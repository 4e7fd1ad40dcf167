package commands

import (
	"regexp"
	"strings"
)

// Slash is the name that a command in Kubernetes's spelling is addressed to.
const Slash = "/"

var slashed = regexp.MustCompile(`(?im)^` + gap + `*(/(?:test|retest|ok-to-test|hold|unhold|override))(?:` + gap + `|$)`)

// slashOpenings finds the commands in Kubernetes's spelling.
func slashOpenings(doc document) (found []opening) {
	for _, m := range slashed.FindAllStringSubmatchIndex(doc.source, -1) {
		word := unhyphenated.Replace(strings.ToLower(doc.source[m[2]+1 : m[3]]))
		if spellings[word] != "" && doc.prose[m[2]] != blank {
			found = append(found, opening{start: m[2], end: m[3], to: Slash, word: word})
		}
	}
	return found
}
