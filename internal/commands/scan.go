package commands

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
)

const (
	gap = `[\t\f\p{Zs}]`
	// addressed matches a mention and what separates it from a verb. Its groups
	// are the emphasis before the mention, the name, and the emphasis after it.
	addressed = `([*_]*)@([a-z0-9][\w-]*?)(?:\[bot\])?([*_]*)(?:[:,，：]` + gap + `*|` + gap + `+)(?:please,?` + gap + `+)?`
)

// mention matches a mention and its verb. What must not come before the "@" is
// what makes it an e-mail address or a URL; endsWord checks what follows.
var mention = regexp.MustCompile(`(?i)(?:^|[^a-z0-9/@\\])` + addressed +
	`(run|re[-‑‐]?(?:run|test|try)|test|try|cancel|help|ok|hold|unhold|override|merge|blame|pause|resume|recover)`)

// holdBelow matches a mention that ends its line, with a hold on the next. Its groups are those of mention. No
// other verb may be broken off like that, since no other is safe to obey in doubt.
var holdBelow = regexp.MustCompile(`(?im)^` + gap + `*([*_]*)@([a-z0-9][\w-]*?)(?:\[bot\])?([*_]*)[:,]?` + gap + `*\n` + gap + `*(hold)`)

// spellings gives the verb for each word that can open a command, without its hyphens.
var spellings = map[string]Verb{
	"run": Run, "rerun": Run, "test": Run, "retest": Run, "retry": Run, "try": Try, "cancel": Cancel, "help": Help,
	"ok": OK, "oktotest": OK, "hold": Hold, "unhold": Unhold, "override": Override, "merge": Merge,
	"blame": Blame, "pause": Pause, "resume": Resume, "recover": Recover,
}

var everydayWords = wordSet("test retest retry try blame pause resume recover")

var unhyphenated = strings.NewReplacer("-", "", "‑", "", "‐", "")

// opening is where a command starts: its mention or slash, and its verb.
type opening struct {
	start, end int // in the document
	to         string
	word       string // a key of spellings
	emphasis   string // opened before the mention, and yet to be closed
}

// everydayWord reports whether the verb is so common in prose that it counts
// only where its mention begins a sentence.
func (o opening) everydayWord() bool {
	return everydayWords[o.word]
}

func openings(doc document) []opening {
	found := slashOpenings(doc)
	everyday := 0
	for _, m := range slices.Concat(mention.FindAllStringSubmatchIndex(doc.prose, -1), holdBelow.FindAllStringSubmatchIndex(doc.prose, -1)) {
		group := func(n int) string { return strings.ToLower(doc.prose[m[2*n]:m[2*n+1]]) }
		o := opening{start: m[2], end: m[1], to: group(2), word: unhyphenated.Replace(group(4))}
		if doc.phrased[o.start] {
			o.to = Own
		}
		if group(3) == "" {
			o.emphasis = group(1)
		}
		if spellings[o.word] == "" || !endsWord(doc.source[o.end:]) {
			continue
		}
		// Reading a sentence is costly. Past the limit every everyday word counts as a command, so the comment
		// is refused.
		if o.everydayWord() {
			if everyday++; everyday <= 2*MaxCommands && wordsBefore(doc.source[:o.start]) != "" {
				continue
			}
		}
		found = append(found, o)
	}
	slices.SortFunc(found, func(a, b opening) int { return cmp.Compare(a.start, b.start) })
	return found
}

func scan(doc document) []Command {
	found := openings(doc)
	if found == nil {
		return nil
	}
	commands := make([]Command, len(found))
	// From the last to the first, as a command's reading can depend on the next one's.
	for i, o := range slices.Backward(found) {
		end, followed := len(doc.source), i+1 < len(found)
		if followed {
			end = max(found[i+1].start, o.end)
		}
		c := &commands[i]
		c.To, c.Verb = o.to, spellings[o.word]
		c.arguments(o, withoutClosing(doc.source[o.end:end], o))
		if !c.Verb.standsAlone() || len(found) > MaxCommands { // over the limit, it is refused anyway
			continue
		}
		c.Before = wordsBefore(doc.source[:o.start])
		if followed && c.Verb != Override {
			c.Text = cmp.Or(runsInto(doc.source[o.end:end], doc.source[end:found[i+1].end], *c, commands[i+1]), c.Text)
		}
	}
	return commands
}

var wordGoesOn = regexp.MustCompile(`^(?:[\pL\pN]|[-_'’][\pL\pN])`)

// endsWord reports whether a word ends where rest begins.
func endsWord(rest string) bool { return !wordGoesOn.MatchString(rest) }

// withoutClosing drops the emphasis that closes "**@bot run ci edge**". A list ends there.
func withoutClosing(rest string, o opening) string {
	line, _, _ := strings.Cut(rest, "\n")
	end := strings.LastIndex(line, o.emphasis)
	if o.emphasis == "" || end < 0 || strings.Contains(line[end:], "]") {
		return rest
	}
	inside, after := rest[:end], rest[end+len(o.emphasis):]
	if verb := spellings[o.word]; verb.takesList() {
		return inside + ". " + after
	}
	return inside + after
}
