// Package commands finds the commands in a comment. It knows Markdown and the
// grammar, but neither people nor jobs: who may, and what a list stands for,
// are decided elsewhere.
//
// Text that is quoted, in code, struck out or hidden is never a command. A comment that is over a limit yields
// one command that names the limit, and keeps only those of its commands that stop a merge.
package commands

import (
	"cmp"
	"slices"
	"strings"
)

// Verb says what a command asks for.
type Verb string

// The verbs. They are stored, so their values never change.
const (
	Run            Verb = "run"
	Try            Verb = "try"
	Cancel         Verb = "cancel"
	Help           Verb = "help"
	OK             Verb = "ok"
	Hold           Verb = "hold"
	Unhold         Verb = "unhold"
	Override       Verb = "override"
	OverrideCancel Verb = "override cancel"
	Merge          Verb = "merge"
	MergeCancel    Verb = "merge cancel"
	Blame          Verb = "blame"
	Pause          Verb = "pause"
	Resume         Verb = "resume"
	Recover        Verb = "recover"
	// Unknown is a near miss of a verb. It gets a hint, and is never obeyed.
	Unknown Verb = "unknown"
)

// Verbs lists every Verb.
var Verbs = []Verb{Run, Try, Cancel, Help, OK, Hold, Unhold, Override, OverrideCancel, Merge, MergeCancel, Blame, Pause, Resume, Recover, Unknown}

// Command is one command in a comment, whichever name it addresses. It is stored as JSON, so its keys never
// change.
type Command struct {
	To   string `json:"to"` // the name after the "@", in lower case; or Slash, or Own
	Verb Verb   `json:"verb"`
	// Words is the list. Without brackets it may run on into prose, and only
	// the config tells where the names end.
	Words     []string `json:"words,omitempty"`
	Bracketed bool     `json:"bracketed,omitempty"`
	// Implied says that no list was typed, and Words is what the verb means by itself.
	Implied bool       `json:"implied,omitempty"`
	Except  *Exception `json:"except,omitempty"`
	More    MoreNames  `json:"more,omitzero"`
	Clauses
	// Commit is the hexadecimal word after ok, override or merge, which may be
	// too short to be a full id.
	Commit string `json:"commit,omitempty"`
	// Text is a reason or, after ok, unhold and merge, words that were not understood.
	// For an override without brackets it starts with the list. For Unknown it is the verb as typed.
	Text string `json:"text,omitempty"`
	// Before holds the words ahead of the mention, if the command must be the whole of its sentence.
	Before string `json:"before,omitempty"`
	// Nearest is the verb that an Unknown one resembles. Beside NearestPhrase, it is set only if that phrase stops a merge.
	Nearest Verb `json:"nearest,omitempty"`
	// NearestPhrase is the project's phrase that an Unknown one resembles. Text is then the whole line.
	NearestPhrase string `json:"nearestPhrase,omitempty"`
	// Excess names the limit that the comment is over. Such a command is
	// answered and not obeyed.
	Excess string `json:"excess,omitempty"`
}

// StopsMerge reports whether the command keeps a merge from happening. Such a
// command is safe to obey in doubt, and dangerous to refuse.
func (c Command) StopsMerge() bool {
	// An override cancel with Excess set has lost its list, so it cannot be obeyed.
	return c.Verb == Hold || c.Verb == MergeCancel || c.Verb == OverrideCancel && c.Excess == ""
}

// MayMeanStop reports whether the command cannot be obeyed as it stands, and yet may be meant to stop a merge:
// "don't merge", "hodl", or a merge with other words in its sentence.
func (c Command) MayMeanStop() bool {
	return c.Nearest == Hold || c.Nearest == MergeCancel || c.Verb == Merge && (c.Before != "" || c.Text != "")
}

// normaliser normalises line ends, and drops the invisible characters that come with pasted text. A zero-width
// character stays after "@", where people put it to avoid a mention.
var normaliser = strings.NewReplacer("\r\n", "\n", "\r", "\n", struck, " ", "@\u200b", "@\u200b", "@\u2060", "@\u2060",
	"\ufeff", "", "\u00ad", "", "\u200b", "", "\u200e", "", "\u200f", "", "\u2060", "")

// Parse returns the commands in the commenter's own prose, in order, whoever
// they address. Near misses come last.
func Parse(body string) []Command { return Vocabulary{}.Parse(body) }

// Parse is like the function Parse, but it also finds the commands that phrases stand for. A near miss of a
// phrase comes first, so that it is known before a merge is obeyed.
func (v Vocabulary) Parse(body string) []Command {
	if body = normaliser.Replace(body); len(v.Phrases) == 0 && !strings.Contains(body, "@") && !slashed.MatchString(body) {
		return nil
	}
	excess := tooLarge(body)
	if excess != "" {
		body = simplified(body)
	}
	doc, miss, tooLong := v.rewrite(read(body))
	commands := scan(doc)
	if excess = cmp.Or(excess, tooLong, tooMany(commands)); excess != "" {
		return refuse(commands, excess)
	}
	return slices.Concat(miss, commands, nearMisses(doc))
}

// For keeps the commands that address one of the names, and those that a phrase or a label gave.
func For(commands []Command, names ...string) []Command {
	return slices.DeleteFunc(slices.Clone(commands), func(c Command) bool { return c.To != Own && !isAmong(c.To, names) })
}

func isAmong(to string, names []string) bool {
	return slices.ContainsFunc(names, func(name string) bool { return strings.EqualFold(strings.TrimSuffix(name, "[bot]"), to) })
}
