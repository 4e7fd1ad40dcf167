// Package report turns state into the text of statuses and comments.
//
// Whatever came from a person or a service stays text: it mentions nobody,
// closes no markup and gives no command. Every result fits GitHub's limits.
package report

import (
	"fmt"
	"strings"
	"time"
	"unicode"

	"ci-bot/internal/matrix"
)

const (
	maxDescription = 140
	// maxBody leaves room under GitHub's 65,536 characters for a comment's closing parts.
	maxBody = 55_000
)

// Writer words things for one project.
type Writer struct {
	Project *matrix.Project
	Login   string // ci-bot's own account
	Now     time.Time
	// Link gives the page of a job's build or, for number 0, of the job.
	Link func(job string, number int) string
	// Dashboard is the address at which people reach it, with no slash at the end; "" for none.
	Dashboard string
}

// SummaryName is the name in the summary's marker.
const SummaryName = "summary"

// Marker is the hidden line by which ci-bot finds a comment of its own again.
func Marker(name string) string { return "<!-- ci-bot:" + name + " -->" }

// command spells out a command as someone would type it.
func (w Writer) command(words string) string {
	name := w.Login
	if len(w.Project.Mentions) > 0 {
		name = w.Project.Mentions[0]
	}
	return "@" + name + " " + words
}

var unspanned = strings.NewReplacer("`", "'", "|", "¦")

// code shows any text as a short code span, within a table too.
func code(text string) string {
	return "`" + clip(unspanned.Replace(oneLine(text)), 120) + "`"
}

// escape keeps text from being read as Markdown, a mention or a reference.
// GitHub finds the last two after it has read escapes, so a joiner breaks them.
var escape = strings.NewReplacer(`\`, `\\`, "`", "\\`", "*", `\*`, "_", `\_`, "[", `\[`, "]", `\]`, "|", `\|`, "~", `\~`, "$", `\$`,
	"<", "&lt;", "&", "&amp;", "@", "@\u2060", "#", "#\u2060", "://", ":\u2060//")

func prose(text string) string { return escape.Replace(clip(oneLine(text), 300)) }

func oneLine(text string) string {
	return strings.Join(strings.FieldsFunc(text, func(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) }), " ")
}

func clip(text string, most int) string {
	if runes := []rune(text); len(runes) > most {
		return string(runes[:most-1]) + "…"
	}
	return text
}

// description fits text to a status, where GitHub refuses characters of four bytes.
func description(text string) string {
	return clip(strings.Map(func(r rune) rune {
		if r > 0xFFFF {
			return '?'
		}
		return r
	}, oneLine(text)), maxDescription)
}

// few names up to most things, and says how many it left out.
func few(names []string, most int) string {
	if len(names) <= most {
		return strings.Join(names, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(names[:most], ", "), len(names)-most)
}

func each(names []string, show func(string) string) []string {
	shown := make([]string, len(names))
	for i, name := range names {
		shown[i] = show(name)
	}
	return shown
}
