package commands

import (
	"fmt"
	"regexp"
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

var tooDeep = regexp.MustCompile(fmt.Sprintf(`(?m)^(?:[ \t]*(?:>|[-+*][ \t]|\d+[.)][ \t])){%d,}`, MaxNesting+1))

// tooLarge names the limit that makes the comment too costly for the Markdown parser, or returns "".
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

// simplified makes a comment that is too large cheap to parse, so that a hold in
// it can still be told from a quoted one. Of too long a text it keeps both ends.
func simplified(body string) string {
	if len(body) > MaxBytes {
		body = body[:MaxBytes/2] + "\n\n" + body[len(body)-MaxBytes/2:]
	}
	return tooDeep.ReplaceAllString(strings.ReplaceAll(body, "](", "] ("), "> ")
}

// tooMany names a limit that a comment's commands are over.
func tooMany(commands []Command) string {
	words := 0
	for _, c := range commands {
		words += c.listed()
	}
	switch {
	case len(commands) > MaxCommands:
		return fmt.Sprintf("%d commands", MaxCommands)
	case words > MaxWords:
		return fmt.Sprintf("%d words in its lists", MaxWords)
	}
	return ""
}

// listed counts the words of a command's lists. The lines below it may be
// prose, so of those only the patterns count, which are costly to match.
func (c Command) listed() int {
	words := len(c.Words)
	if c.Except != nil {
		words += len(c.Except.Words)
	}
	for _, line := range c.More.Lines {
		for _, word := range line {
			if strings.ContainsAny(word, "*?") {
				words++
			}
		}
	}
	return words
}

// refuse reduces the commands of a comment that is over a limit. For each name addressed, it keeps one command
// with Excess set, and one of each verb that stops a merge.
func refuse(commands []Command, excess string) []Command {
	type key struct {
		to   string
		verb Verb // none for the refusal
	}
	var kept []Command
	seen := map[key]bool{}
	for _, c := range commands {
		k := key{c.To, c.Verb}
		if !c.StopsMerge() || c.listed() > 0 {
			k.verb, c = "", Command{To: c.To, Verb: c.Verb, Excess: excess}
		}
		if !seen[k] {
			seen[k] = true
			kept = append(kept, c)
		}
	}
	return kept
}
