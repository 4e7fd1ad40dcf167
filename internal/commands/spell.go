package commands

import (
	"cmp"
	"fmt"
	"strings"
)

// String spells the command as it was read, without its mention.
func (c Command) String() string {
	verb, list, except, text := string(c.Verb), strings.Join(c.Words, " "), "", c.Text
	if c.Bracketed {
		list = bracket(c.Words)
	}
	switch {
	case c.Verb == Unknown:
		verb = ""
	case c.Verb == Override && !c.Bracketed: // its text starts with its list, and holds any exception
		list, text = "", cmp.Or(text, list)
	case c.Except == nil:
	case c.Verb != Override:
		except = "except " + bracket(c.Except.Words)
	case c.Except.Certain:
		except, text = "except "+bracket(c.Except.Words), c.Except.Reason
	}
	return strings.Join(strings.Fields(strings.Join([]string{c.Before, verb, c.Commit, list, except, c.Spell(), text}, " ")), " ")
}

func bracket(words []string) string { return "[" + strings.Join(words, ", ") + "]" }

// Spell writes the clauses as they may be typed.
func (c Clauses) Spell() string {
	var with, words []string
	for _, o := range c.Options {
		with = append(with, o.String())
	}
	for _, p := range c.Pulls {
		with = append(with, p.String())
	}
	if with != nil {
		words = append([]string{"with"}, with...)
	}
	if c.Without != nil {
		words = append(append(words, "without"), c.Without...)
	}
	if c.Branch != "" {
		words = append(words, "on", c.Branch)
	}
	return strings.Join(words, " ")
}

func (o Option) String() string {
	text := o.Name
	if o.Flag {
		text = "-D" + text
	}
	if o.Value != "" {
		text += "=" + o.Value
	}
	return text
}

func (p Pull) String() string {
	return strings.TrimSuffix(fmt.Sprintf("%s#%d@%s", p.Repository, p.Number, p.Commit), "@")
}
