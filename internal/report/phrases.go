package report

import (
	"fmt"
	"strings"
)

// maxOwnWords is how many bytes of the help may list phrases, so that it fits in a comment.
const maxOwnWords = 6000

// ownWords returns the part of the help that lists the project's labels and phrases, or "" if it has none.
func (w Writer) ownWords() string {
	var lines []string
	for _, entry := range w.Project.PullLabels.Commands {
		lines = append(lines, "- applying the label "+code(entry.Key)+" means "+code(entry.Value))
	}
	for _, phrase := range w.Project.Vocabulary.Phrases {
		lines = append(lines, "- "+code(phrase.Text)+" means "+strings.Join(each(phrase.Meanings, code), ", then "))
	}
	if len(lines) == 0 {
		return ""
	}
	shown, size := 0, 0
	for shown < len(lines) && size+len(lines[shown]) <= maxOwnWords {
		shown, size = shown+1, size+len(lines[shown])
	}
	if rest := len(lines) - shown; rest > 0 {
		lines = append(lines[:shown], fmt.Sprintf("- and %d more", rest))
	}
	return "\n**This project's own words** (a phrase needs a line to itself):\n\n" + strings.Join(lines, "\n") + "\n"
}
