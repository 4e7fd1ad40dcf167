// Package commands finds the commands in a comment. It knows Markdown and the
// grammar, but neither people nor jobs: who may, and what a list stands for,
// are decided elsewhere.
//
// What is quoted, in code or hidden is never a command. A comment over a limit
// yields a command that says so, and never a part of its commands.
package commands

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
)

// Limits on one comment.
const (
	MaxBytes    = 4 * 65536 // GitHub's longest comment, in its widest characters
	MaxCommands = 50
	MaxWords    = 1000 // in all its lists together
	MaxNesting  = 100  // quotes and lists within each other, on one line
	MaxLinks    = 1000 // the Markdown parser takes quadratic time over unclosed ones
)

// Verb says what a command asks for.
type Verb string

// The verbs. They are stored, so their values never change.
const (
	Run         Verb = "run"
	Cancel      Verb = "cancel"
	Help        Verb = "help"
	OK          Verb = "ok"
	Hold        Verb = "hold"
	Unhold      Verb = "unhold"
	Override    Verb = "override"
	Merge       Verb = "merge"
	MergeCancel Verb = "merge cancel"
)

// Verbs lists them all.
var Verbs = []Verb{Run, Cancel, Help, OK, Hold, Unhold, Override, Merge, MergeCancel}

// Command is one request, to any name.
type Command struct {
	To        string   `json:"to"` // the name after the "@", in lower case
	Verb      Verb     `json:"verb"`
	Words     []string `json:"words,omitempty"`
	Bracketed bool     `json:"bracketed,omitempty"`
	// Commit is the hexadecimal word after ok, override or merge, which may be
	// too short to be a full id.
	Commit string `json:"commit,omitempty"`
	// Text is a reason or, after merge, words that were not understood. For an
	// override without brackets it starts with the list, whose end only the config tells.
	Text string `json:"text,omitempty"`
	// Excess names the limit that the comment is over. Such a command is
	// answered and not obeyed.
	Excess string `json:"excess,omitempty"`
}

const gap = `[\t\p{Zs}]`

// opening matches a mention and its verb. What must not come before the "@" is
// what makes it an e-mail address or a URL; endsWord checks what follows.
var opening = regexp.MustCompile(`(?i)(?:^|[^a-z0-9/@\\])([*_]*)@([a-z0-9][\w-]*?)(?:\[bot\])?([*_]*)` +
	`(?:[:,，：]` + gap + `*|` + gap + `+)(?:please` + gap + `+)?` +
	`(run|re[-‑‐]?run|cancel|help|ok|hold|unhold|override|merge)`)

// tidy evens out line ends, and drops the unseen characters that come along with
// pasted text. One of no width stays after "@", where it is put to make no mention.
var tidy = strings.NewReplacer("\r\n", "\n", "\r", "\n", "@\u200b", "@\u200b", "@\u2060", "@\u2060",
	"\ufeff", "", "\u00ad", "", "\u200b", "", "\u200e", "", "\u200f", "", "\u2060", "")

// Parse returns the commands in the commenter's own prose, in order, whoever
// they address.
func Parse(body string) []Command {
	if body = tidy.Replace(body); !opening.MatchString(body) && !slashed.MatchString(body) {
		return nil
	}
	if excess := tooLarge(body); excess != "" {
		return refuse(scan(document{source: body, prose: body}), excess)
	}
	commands := scan(read(body))
	words := 0
	for _, c := range commands {
		words += len(c.Words)
	}
	switch {
	case len(commands) > MaxCommands:
		return refuse(commands, fmt.Sprintf("%d commands", MaxCommands))
	case words > MaxWords:
		return refuse(commands, fmt.Sprintf("%d words in its lists", MaxWords))
	}
	return commands
}

// For keeps the commands that address one of the names.
func For(commands []Command, names ...string) []Command {
	return slices.DeleteFunc(slices.Clone(commands), func(c Command) bool {
		return !slices.ContainsFunc(names, func(name string) bool {
			return strings.EqualFold(strings.TrimSuffix(name, "[bot]"), c.To)
		})
	})
}

func scan(doc document) []Command {
	found := scanSlashed(doc)
	matches := slices.DeleteFunc(opening.FindAllStringSubmatchIndex(doc.prose, -1), func(m []int) bool { return !endsWord(doc.source[m[1]:]) })
	for i, m := range matches {
		group := func(n int) string { return doc.prose[m[2*n]:m[2*n+1]] }
		c := Command{To: strings.ToLower(group(2)), Verb: Verb(strings.ToLower(group(4)))}
		if strings.HasSuffix(string(c.Verb), "run") {
			c.Verb = Run
		}
		end := len(doc.source)
		if i+1 < len(matches) {
			next := matches[i+1]
			end = next[2]
			// "merge, @alice ok?" is a question to Alice.
			if c.Verb == Merge && !strings.EqualFold(doc.prose[next[4]:next[5]], c.To) {
				end = next[1]
			}
		}
		rest := doc.source[m[1]:end]
		if emphasis := group(1); emphasis != "" && group(3) == "" {
			rest = withoutClosing(rest, emphasis)
		}
		c.arguments(rest)
		found[m[1]] = c
	}
	var commands []Command
	for _, at := range slices.Sorted(maps.Keys(found)) {
		commands = append(commands, found[at])
	}
	return commands
}

var wordGoesOn = regexp.MustCompile(`^(?:[\pL\pN]|[-_'’][\pL\pN])`)

func endsWord(rest string) bool { return !wordGoesOn.MatchString(rest) }

// withoutClosing drops the emphasis that closes "**@bot run ci edge**".
func withoutClosing(rest, emphasis string) string {
	line, _, _ := strings.Cut(rest, "\n")
	if end := strings.LastIndex(line, emphasis); end >= 0 && !strings.Contains(line[end:], "]") {
		return line[:end]
	}
	return rest
}

// refuse leaves one command for each name addressed, to carry the refusal.
func refuse(commands []Command, excess string) []Command {
	var refused []Command
	seen := map[string]bool{}
	for _, c := range commands {
		if !seen[c.To] {
			seen[c.To] = true
			refused = append(refused, Command{To: c.To, Verb: c.Verb, Excess: excess})
		}
	}
	return refused
}

var tooDeep = regexp.MustCompile(fmt.Sprintf(`(?m)^(?:[ \t]*(?:>|[-+*][ \t]|\d+[.)][ \t])){%d}`, MaxNesting+1))

// tooLarge names a limit that keeps the comment from the Markdown parser.
func tooLarge(body string) string {
	switch {
	case len(body) > MaxBytes:
		return fmt.Sprintf("%d bytes", MaxBytes)
	case strings.Count(body, "](") > MaxLinks:
		return fmt.Sprintf("%d links", MaxLinks)
	case tooDeep.MatchString(body):
		return fmt.Sprintf("%d levels of nesting", MaxNesting)
	}
	return ""
}
