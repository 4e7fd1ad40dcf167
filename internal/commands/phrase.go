package commands

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"
)

// Limits on a project's phrases. Each line of a comment is compared with each phrase.
const (
	MaxPhrases     = 200
	maxPhraseBytes = 300
	maxMeanings    = 10
)

var (
	placeholder     = regexp.MustCompile(`\{([A-Za-z0-9][\w-]*)\}`)
	mentionAtStart  = regexp.MustCompile(`^@[\w-]+(?:\[bot\])?[:,]?\s+`)
	regexpSigns     = regexp.MustCompile(`\.[*+]|\\[WwSsbd]|^\^|\(\?`)
	errRegexp       = errors.New("a phrase is not a regular expression; write the line as people type it, with {name} for a word that varies")
	errNoOwnWord    = errors.New("it needs a word that is neither a placeholder nor a mention")
	errNoMeaning    = errors.New("it stands for no command; give one, such as run ci")
	errTooManyMeant = fmt.Errorf("it stands for more than %d commands", maxMeanings)
)

// Phrase is a line in a project's own words that stands for commands.
type Phrase struct {
	Text string // as the config spells it
	// Meanings holds the commands, with their placeholders and without a mention.
	Meanings []string

	terms    []term
	literals int  // how many of its terms are no placeholders
	stop     Verb // Hold or MergeCancel, if it stands for one. Of the two it is Hold, which more people may give.
}

// term is one word of a phrase: either a literal word, folded, or the name of a placeholder.
type term struct{ literal, placeholder string }

// NewPhrase checks a phrase and the commands that it stands for. The error says what is wrong with it.
func NewPhrase(text string, meanings []string) (Phrase, error) {
	p := Phrase{Text: strings.Join(strings.Fields(text), " ")}
	if err := p.readTerms(); err != nil {
		return p, err
	}
	if len(meanings) == 0 {
		return p, errNoMeaning
	} else if len(meanings) > maxMeanings {
		return p, errTooManyMeant
	}
	used := map[string]bool{}
	for _, meaning := range meanings {
		meaning = withoutMention(meaning)
		for _, m := range placeholder.FindAllStringSubmatch(meaning, -1) {
			if used[m[1]] = true; !slices.Contains(p.terms, term{placeholder: m[1]}) {
				return p, fmt.Errorf("its command uses %s, which the phrase lacks", m[0])
			}
		}
		command, err := Example(meaning)
		if err != nil {
			return p, err
		}
		if command.Verb == OK || command.Verb == Override {
			return p, fmt.Errorf("a phrase cannot stand for %s, which must be typed as it is", command.Verb)
		}
		if command.Verb == Hold || command.Verb == MergeCancel && p.stop == "" {
			p.stop = command.Verb
		}
		p.Meanings = append(p.Meanings, meaning)
	}
	for _, t := range p.terms {
		if t.placeholder != "" && !used[t.placeholder] {
			return p, fmt.Errorf("its command does not use {%s}, so that word would be dropped", t.placeholder)
		}
	}
	return p, nil
}

func (p *Phrase) readTerms() error {
	if len(p.Text) > maxPhraseBytes {
		return fmt.Errorf("it is over the limit of %d bytes", maxPhraseBytes)
	}
	if regexpSigns.MatchString(p.Text) {
		return errRegexp
	}
	hasOwnWord := false
	text, _ := cutFullStop(normaliser.Replace(p.Text))
	for word := range strings.FieldsSeq(text) {
		switch m := placeholder.FindStringSubmatch(word); {
		case m == nil && !strings.ContainsAny(word, "{}`"):
			p.terms, p.literals = append(p.terms, term{literal: foldWord(word)}), p.literals+1
			hasOwnWord = hasOwnWord || !strings.HasPrefix(word, "@")
		case m == nil:
			return fmt.Errorf("%q can never match: a placeholder is a name in braces, and text in backticks is no phrase", word)
		case m[0] != strings.Trim(word, quoteSigns):
			return fmt.Errorf("%s must be a word by itself", m[0])
		case slices.Contains(p.terms, term{placeholder: m[1]}):
			return fmt.Errorf("it has %s twice", m[0])
		default:
			p.terms = append(p.terms, term{placeholder: m[1]})
		}
	}
	if !hasOwnWord {
		return errNoOwnWord
	}
	return nil
}

// ExampleValue is what Example puts in the place of each placeholder. It can be read as a name, a number or
// a commit, but not as part of a verb.
const ExampleValue = "1234567"

// examplePull takes the place of ExampleValue after "with" or "without", where a name would be read as part of the list.
const examplePull = "owner/repo#" + ExampleValue

// Example reads a command as a config spells it, with ExampleValue for each placeholder. It fails unless the text is
// exactly one command that can be obeyed.
func Example(meaning string) (Command, error) {
	meaning = withoutMention(meaning)
	if len(meaning) > maxPhraseBytes {
		return Command{}, fmt.Errorf("its command is over the limit of %d bytes", maxPhraseBytes)
	}
	line := ownMention + meaning
	for _, name := range clausePlaceholders(meaning) {
		line = strings.ReplaceAll(line, "{"+name+"}", examplePull)
	}
	line = placeholder.ReplaceAllString(line, ExampleValue)
	found := scan(document{source: line, prose: line, phrased: map[int]bool{0: true}})
	switch {
	case len(found) == 0 || found[0].To != Own:
		return Command{}, fmt.Errorf("%q is no command; write one as it would follow the mention, such as run ci", meaning)
	case len(found) > 1:
		return Command{}, fmt.Errorf("%q is more than one command", meaning)
	case found[0].Verb.standsAlone() && found[0].Verb != Override && found[0].Text != "":
		return Command{}, fmt.Errorf("%q has other words after %s", meaning, found[0].Verb)
	case found[0].Bracketed && len(found[0].Words) == 0:
		return Command{}, fmt.Errorf("%q has an empty list", meaning)
	}
	return found[0], nil
}

func withoutMention(meaning string) string {
	return mentionAtStart.ReplaceAllString(strings.Join(strings.Fields(meaning), " "), "")
}

// CollidesWith reports whether some line would match both phrases, with neither of them the more literal.
func (p Phrase) CollidesWith(other Phrase) bool {
	return p.literals == other.literals && slices.EqualFunc(p.terms, other.terms, func(a, b term) bool {
		return a.literal == b.literal || a.placeholder != "" || b.placeholder != ""
	})
}

// foldWord gives the spelling in which literal words are compared.
func foldWord(word string) string {
	if strings.HasPrefix(word, "@") {
		word = strings.TrimRight(word, ":,：，")
	}
	return strings.ToLower(strings.ReplaceAll(word, "’", "'"))
}

// cutFullStop takes the white space and one full stop or exclamation mark off the end of a line.
func cutFullStop(line string) (rest string, found bool) {
	line = strings.TrimRightFunc(line, unicode.IsSpace)
	for _, stop := range []string{".", "。", "!", "！"} {
		if rest, found = strings.CutSuffix(line, stop); found {
			break
		}
	}
	return rest, found
}
