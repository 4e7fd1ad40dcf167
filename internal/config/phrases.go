package config

import (
	"slices"
	"strings"

	"ci-bot/internal/commands"
	"ci-bot/internal/names"
)

// Meanings lists the commands that a phrase stands for. A single one may be written without a list.
type Meanings []string

// NewVocabulary returns the names and the phrases that a checked project answers to, beside ci-bot's own account.
func (s *Spec) NewVocabulary() commands.Vocabulary {
	v := commands.Vocabulary{Names: s.Mentions}
	if s.SlashCommands {
		v = v.AlsoNamed(commands.Slash)
	}
	for _, entry := range s.Phrases {
		phrase, _ := commands.NewPhrase(entry.Key, entry.Value) // a checked project has no faults
		v.Phrases = append(v.Phrases, phrase)
	}
	return v
}

func (r *reader) phrases(p *Project) {
	if len(p.Phrases) > commands.MaxPhrases {
		r.fault(at(&p.Phrases), "there are %d phrases, which is over the limit of %d; one with a placeholder can stand for many", len(p.Phrases), commands.MaxPhrases)
		return
	}
	sound := map[*string]commands.Phrase{}
	for i := range p.Phrases {
		text, meanings := &p.Phrases[i].Key, &p.Phrases[i].Value
		phrase, err := commands.NewPhrase(*text, *meanings)
		if err != nil {
			if !r.broken[meanings] {
				r.fault(at(text), "phrase %.80q: %v", *text, err)
			}
			continue
		}
		for j := range p.Phrases[:i] {
			if other, ok := sound[&p.Phrases[j].Key]; ok && phrase.CollidesWith(other) {
				r.fault(at(text), "phrase %q collides with %q on line %d: one comment could match both, and neither has more literal words",
					*text, other.Text, r.places[&p.Phrases[j].Key].Line)
				break
			}
		}
		sound[text] = phrase
		for _, meaning := range phrase.Meanings {
			command, _ := commands.Example(meaning) // NewPhrase has checked it
			r.namedJobs(p, text, command)
		}
	}
}

// namedJobs reports each name in a command's list that begins with no job's name.
func (r *reader) namedJobs(p *Project, place *string, command commands.Command) {
	if command.Verb == commands.OverrideCancel { // its list may name other systems' checks
		return
	}
	known := []string{"all", "failed"}
	for _, job := range p.Jobs {
		known = append(known, job.Name)
	}
	words := command.Words
	if command.Except != nil {
		words = slices.Concat(words, command.Except.Words)
	}
	for _, word := range words {
		job, _, _ := strings.Cut(strings.TrimPrefix(names.Fold(word), names.Fold(p.StatusPrefix)+"/"), "/")
		isName := !strings.ContainsAny(job, "*?=") && !strings.Contains(job, commands.ExampleValue)
		if isName && !slices.ContainsFunc(known, func(name string) bool { return names.Fold(name) == job }) {
			r.fault(at(place), "the command of %q names the unknown job %q%s", *place, job, r.suggest(job, slices.Values(known)))
		}
	}
}
