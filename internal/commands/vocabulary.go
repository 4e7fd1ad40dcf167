package commands

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"
)

// Own is the name that a command is addressed to if a project's own phrase or label gave it. No comment can
// mention that name.
const Own = "*"

// ownMention opens each command that takes the place of a phrase.
const ownMention = "@bot "

// Vocabulary is what one project's comments may say to ci-bot, beside the built-in verbs.
type Vocabulary struct {
	Names   []string // that ci-bot answers to
	Phrases []Phrase
	// PhrasesSince says, by a phrase's text, since when it counts. One that is not listed always does.
	PhrasesSince map[string]time.Time
}

// At returns the vocabulary for a comment that was written at this time.
func (v Vocabulary) At(written time.Time) Vocabulary {
	v.Phrases = slices.DeleteFunc(slices.Clone(v.Phrases), func(p Phrase) bool { return written.Before(v.PhrasesSince[p.Text]) })
	return v
}

// AlsoNamed returns the vocabulary with one more name.
func (v Vocabulary) AlsoNamed(name string) Vocabulary {
	v.Names = append(slices.Clip(v.Names), name)
	return v
}

const (
	quoteSigns = "`\"'“”‘’"
	// maxValueBytes limits the word that a placeholder takes.
	maxValueBytes = 2000
)

var (
	lineWord = regexp.MustCompile(`[^\s\p{Zs}]+`)
	// valueForm leaves out the signs with which a value could end its list or mention somebody. An "@" may
	// follow a digit, as in "owner/repo#12@COMMIT".
	valueForm = regexp.MustCompile(`^(?:\d@|[\pL\pN_.:/+*=#-])+$`)
	// meaningWord matches a word of a phrase's command.
	meaningWord = regexp.MustCompile(`[^\s,\[\]]+|[\[\]]`)
)

// rewrite replaces each line that is a phrase with the commands that it stands for. Those are then read like any
// others, so their order, their limits and the rules about sentences hold for them too. If the commands would be
// too long, it names the limit. It hides each line that is nearly a phrase, and returns a miss for the first that may
// be meant to stop a merge, or else for the first of all.
func (v Vocabulary) rewrite(doc document) (_ document, miss []Command, excess string) {
	if len(v.Phrases) == 0 {
		return doc, nil, ""
	}
	var source, prose strings.Builder
	phrased, room, at := map[int]bool{}, MaxWords, 0
	for line := range strings.Lines(doc.source) {
		lineProse := doc.prose[at : at+len(line)]
		at += len(line)
		meant, nearest := v.meanings(line, lineProse, &room)
		if nearest != nil {
			if miss == nil || nearest.stop != "" && !miss[0].MayMeanStop() {
				miss = []Command{{To: Own, Verb: Unknown, Text: clip(strings.TrimSpace(line)), Nearest: nearest.stop, NearestPhrase: nearest.Text}}
			}
			lineProse = strings.Repeat(string(rune(blank)), len(strings.TrimSuffix(line, "\n"))) + line[len(strings.TrimSuffix(line, "\n")):]
		}
		if meant == nil {
			source.WriteString(line)
			prose.WriteString(lineProse)
		}
		for _, command := range meant {
			phrased[source.Len()] = true
			source.WriteString(ownMention + command + "\n")
			prose.WriteString(ownMention + command + "\n")
		}
	}
	if room < 0 {
		excess = fmt.Sprintf("%d words in its lists", MaxWords)
	}
	return document{source: source.String(), prose: prose.String(), phrased: phrased}, miss, excess
}

// meanings returns the commands that a line stands for, or nil if it is no phrase. It may then return the phrase that
// the line was probably meant as.
func (v Vocabulary) meanings(line, prose string, room *int) (meant []string, nearest *Phrase) {
	if strings.Contains(line, struck) { // what is left of the line may ask for more than the whole did
		return nil, nil
	}
	text, stopped := cutFullStop(line)
	words := wordsOf(text, prose)
	phrase, values := v.bestMatch(words)
	if phrase == nil && len(words) > 1 && words[0].isProse && v.isMention(words[0].folded) {
		phrase, values = v.bestMatch(words[1:])
	}
	if phrase == nil {
		return nil, v.nearestPhrase(words, document{source: line, prose: prose})
	}
	if !phrase.clausesFit(values) && !v.stopsMerge(line) {
		return nil, phrase
	}
	for _, meaning := range phrase.Meanings {
		meant = append(meant, fill(meaning, values, room))
	}
	if stopped {
		meant[len(meant)-1] += "."
	}
	// A phrase such as "@bot merge {how}" must not swallow "@bot merge cancel".
	if v.stopsMerge(line) && !v.AlsoNamed("bot").stopsMerge(ownMention+strings.Join(meant, "\n"+ownMention)) {
		return nil, nil
	}
	return meant, nil
}

func (v Vocabulary) isMention(word string) bool {
	name, ok := strings.CutPrefix(word, "@")
	return ok && isAmong(strings.TrimSuffix(name, "[bot]"), v.Names)
}

func (v Vocabulary) stopsMerge(text string) bool {
	return strings.ContainsAny(text, "@/") && slices.ContainsFunc(For(scan(document{source: text, prose: text}), v.Names...), Command.StopsMerge)
}

// word is a word of a comment's line.
type word struct {
	typed, folded string
	isProse       bool // it is not quoted, hidden or in code
}

// wordsOf splits a line into words. It returns none for a line that is too long to be a phrase.
func wordsOf(line, prose string) (words []word) {
	if len(strings.TrimSpace(line)) > maxPhraseBytes+maxValueBytes {
		return nil
	}
	for _, span := range lineWord.FindAllStringIndex(line, -1) {
		typed := line[span[0]:span[1]]
		isProse := prose[span[0]] != blank && prose[span[1]-1] != blank
		words = append(words, word{typed: typed, folded: foldWord(typed), isProse: isProse})
	}
	return words
}

// bestMatch returns the matching phrase with the most literal words, and the parts of each placeholder's value.
func (v Vocabulary) bestMatch(words []word) (best *Phrase, bestValues map[string][]string) {
	for i := range v.Phrases {
		if p := &v.Phrases[i]; best == nil || p.literals > best.literals {
			if values, ok := p.match(words); ok {
				best, bestValues = p, values
			}
		}
	}
	return best, bestValues
}

func (p *Phrase) match(words []word) (values map[string][]string, ok bool) {
	if len(words) < len(p.terms) {
		return nil, false
	}
	taken := map[string][]word{}
	for _, t := range p.terms {
		if len(words) == 0 || t.literal != "" && (words[0].folded != t.literal || !words[0].isProse) {
			return nil, false
		}
		length := 1
		if t.placeholder != "" {
			for length < len(words) && (strings.HasSuffix(words[length-1].typed, ",") || strings.HasPrefix(words[length].typed, ",")) {
				length++
			}
			taken[t.placeholder] = words[:length]
		}
		words = words[length:]
	}
	if len(words) > 0 {
		return nil, false
	}
	values = map[string][]string{}
	for name, value := range taken {
		if values[name] = partsOf(value); values[name] == nil {
			return nil, false
		}
	}
	return values, true
}

// partsOf splits a placeholder's value at its commas. It returns nil if a part has a sign that no value may have.
func partsOf(value []word) (parts []string) {
	for _, w := range value {
		for part := range strings.SplitSeq(plainSigns.Replace(w.typed), ",") {
			switch part = strings.Trim(part, quoteSigns); {
			case part == "":
			case !valueForm.MatchString(part):
				return nil
			case strings.EqualFold(part, "all"):
				parts = append(parts, "*")
			default:
				parts = append(parts, part)
			}
		}
	}
	return parts
}

// fill puts the values into a command. A word of it is repeated for each combination of its placeholders' parts,
// and each repetition uses up room. An option has only one value, so there the parts stay together.
func fill(meaning string, values map[string][]string, room *int) string {
	inList := false
	return meaningWord.ReplaceAllStringFunc(meaning, func(template string) string {
		inList = template == "[" || inList && template != "]"
		spellings := []string{template}
		for _, m := range placeholder.FindAllStringSubmatchIndex(template, -1) {
			name, parts := template[m[0]:m[1]], values[template[m[2]:m[3]]]
			if !inList && strings.Contains(template[:m[0]], "=") {
				parts = []string{strings.Join(parts, ",")}
			}
			if !strings.Contains(spellings[0], name) { // it stands twice in this word
				continue
			}
			if *room -= len(spellings) * (len(parts) - 1); *room < 0 {
				parts = parts[:1]
			}
			var filled []string
			for _, spelling := range spellings {
				for _, part := range parts {
					filled = append(filled, strings.ReplaceAll(spelling, name, part))
				}
			}
			spellings = filled
		}
		return strings.Join(spellings, " ")
	})
}
