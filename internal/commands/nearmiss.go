package commands

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
)

var (
	// lineOpens matches a line that opens with a mention. Its last groups are the next word and the rest of the line.
	lineOpens = regexp.MustCompile(`(?im)^` + gap + `*(?:[-+*]` + gap + `+)?` + addressed +
		`((?:don['’]?t|do not) merge|(?:remove|lift) (?:the )?hold|/?[a-z][a-z_-]*)(.*)`)
	// listFollows matches what shows that a word was meant as a verb, whatever the word.
	listFollows = regexp.MustCompile(`(?i)^` + gap + `*(?:ci` + gap + `*(?:[.!]?$|\[)|\[[^\]]*\](?:[^(]|$))`)
	// aboutMerge matches what makes "stop" or "abort" mean a merge, and not the builds.
	aboutMerge = regexp.MustCompile(`(?i)^(?:(?:the|this|that)\s+)?(?:auto[- ]?)?merg(?:e|ing)\b`)
	notLetters = regexp.MustCompile(`[^a-z]`)

	// synonyms maps the words that other bots use, with only their letters, to ci-bot's verbs.
	synonyms = map[string]Verb{
		"ci": Run, "runci": Run, "rerunci": Run, "build": Run, "rebuild": Run, "start": Run, "restart": Run, "trigger": Run, "retrigger": Run, "recheck": Run,
		"stop": Cancel, "abort": Cancel, "kill": Cancel, "approve": OK, "dontmerge": Hold, "donotmerge": Hold, "unmerge": MergeCancel,
		"mergecancel": MergeCancel, "cancelmerge": MergeCancel, "holdcancel": Unhold,
		"unpause": Resume, "removehold": Unhold, "removethehold": Unhold, "lifthold": Unhold, "liftthehold": Unhold,
	}
	// lookalikes are everyday words that are one letter away from a verb.
	lookalikes  = wordSet("ran held hell hole holy text tent")
	typoTargets = []string{"run", "rerun", "test", "retest", "retry", "cancel", "help", "hold", "unhold", "override", "merge", "blame", "pause", "resume", "recover"}
)

// nearMisses finds, for each name, the first line that opens with it and with what is nearly a verb.
func nearMisses(doc document) (misses []Command) {
	for _, m := range lineOpens.FindAllStringSubmatchIndex(doc.source, -1) {
		group := func(n int) string { return doc.source[m[2*n]:m[2*n+1]] }
		to, typed, rest := strings.ToLower(group(2)), group(4), strings.TrimSpace(group(5))
		if len(misses) == MaxCommands {
			break
		}
		if doc.prose[m[4]] == blank || doc.prose[m[8]] == blank || slices.ContainsFunc(misses, func(c Command) bool { return c.To == to }) {
			continue
		}
		if verb := mention.FindStringIndex(doc.prose[m[2]:m[9]]); verb != nil && endsWord(doc.source[m[2]+verb[1]:]) {
			continue // it is a command
		}
		if verb := resembled(strings.ToLower(typed), rest); verb != "" && endsWord(group(5)) {
			misses = append(misses, Command{To: to, Verb: Unknown, Text: clip(typed), Nearest: verb})
		}
	}
	return misses
}

// resembled returns the verb that a word was probably meant as, given the rest of its line.
func resembled(typed, rest string) Verb {
	word := notLetters.ReplaceAllString(typed, "")
	if (word == "no" || synonyms[word] == Cancel) && aboutMerge.MatchString(rest) {
		return MergeCancel
	}
	plainly := listFollows.MatchString(rest)
	if !plainly && (lookalikes[word] || goesOnAsProse(" "+rest) && !onlyCourtesies(rest) && synonyms[word] != Hold) {
		return ""
	}
	if verb := cmp.Or(spellings[word], synonyms[word]); verb != "" {
		return verb
	}
	for _, verb := range typoTargets {
		// "@bot merged this yesterday" is prose.
		inflected := slices.Contains([]string{verb + "s", verb + "d"}, word) && rest != "" && !plainly
		if !inflected && isTypoOf(word, verb) {
			return spellings[verb]
		}
	}
	if plainly {
		return Run
	}
	return ""
}

// isTypoOf reports whether word is verb with two letters swapped or, past its first letter, one added, dropped or changed.
func isTypoOf(word, verb string) bool {
	if len(word) < 3 || len(word) > len(verb)+2 {
		return false
	}
	for i := 1; i < len(verb); i++ {
		if word == verb[:i-1]+verb[i:i+1]+verb[i-1:i]+verb[i+1:] {
			return true
		}
	}
	// A verb as long as "override" is still recognised with two typos.
	return word[0] == verb[0] && levenshtein.ComputeDistance(word, verb) <= max(1, len(verb)/4)
}
