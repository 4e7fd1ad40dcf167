package commands

import (
	"regexp"
	"strings"
)

// Slash is the name that a command in Kubernetes's spelling is addressed to.
const Slash = "/"

var slashed = regexp.MustCompile(`(?im)^` + gap + `*/(test|retest|ok-to-test|hold` + gap + `+cancel[.,:!]?|hold|unhold|override)(?:` + gap + `|$)`)

var slashVerbs = map[string]Verb{"test": Run, "retest": Run, "ok-to-test": OK, "hold": Hold, "hold cancel": Unhold, "unhold": Unhold, "override": Override}

// scanSlashed finds the commands in Kubernetes's spelling, by where they start.
func scanSlashed(doc document) map[int]Command {
	found := map[int]Command{}
	for _, m := range slashed.FindAllStringSubmatchIndex(doc.source, -1) {
		word := strings.ToLower(strings.Join(strings.Fields(strings.TrimRight(doc.source[m[2]:m[3]], ".,:!")), " "))
		line, _, _ := strings.Cut(doc.source[m[3]:], "\n")
		verb, known := slashVerbs[word]
		if !known || doc.prose[m[2]] == blank {
			continue
		}
		c := Command{To: Slash, Verb: verb}
		if c.arguments(line); word == "retest" && len(c.Words) == 0 {
			c.Words = []string{"failed"}
		}
		found[m[2]] = c
	}
	return found
}
