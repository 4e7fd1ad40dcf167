// Package report turns state into the text of statuses and comments.
//
// Whatever came from a person or a service stays text: it mentions nobody,
// closes no markup and gives no command. Every result fits GitHub's limits.
package report

import (
	"fmt"
	"math"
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

// Writer writes the statuses and comments of one project.
type Writer struct {
	Project *matrix.Project
	Login   string // ci-bot's own account
	Now     time.Time
	// Link gives the page of a job's build or, for number 0, of the job.
	Link func(job string, number int) string
	// Dashboard is the dashboard's public URL, with no slash at the end, or "" if it has none.
	Dashboard string

	unabridged bool // the text is for a page, which has room for whole lists
}

// atMost returns how many items of a list to name, given how many a comment has room for.
func (w Writer) atMost(inComment int) int {
	if w.unabridged {
		return math.MaxInt
	}
	return inComment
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

var codeSpanEscaper = strings.NewReplacer("`", "'", "|", "¦")

// code shows any text as a short code span, within a table too.
func code(text string) string {
	return "`" + clip(codeSpanEscaper.Replace(oneLine(text)), 120) + "`"
}

// escape keeps text from being read as Markdown, a mention or a reference. GitHub finds mentions and
// references after it has resolved backslashes, so those are broken with an invisible word joiner.
var escape = strings.NewReplacer(`\`, `\\`, "`", "\\`", "*", `\*`, "_", `\_`, "[", `\[`, "]", `\]`, "|", `\|`, "~", `\~`, "$", `\$`,
	"<", "&lt;", "&", "&amp;", "@", "@\u2060", "#", "#\u2060", "://", ":\u2060//")

// escapeProse formats untrusted text as one short line of a comment.
func escapeProse(text string) string { return escape.Replace(clip(oneLine(text), 300)) }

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

// joinAtMost joins up to most names with commas, and says how many it left out.
func joinAtMost(names []string, most int) string {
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
