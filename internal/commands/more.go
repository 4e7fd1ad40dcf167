package commands

import (
	"regexp"
	"slices"
	"strings"
)

// MoreNames holds the lines after a list that may continue it. Only the config
// tells whether their words are names or prose.
type MoreNames struct {
	Lines [][]string `json:"lines,omitempty"`
	// Bulleted says that the lines are the items of one list, written in Markdown or with commas.
	Bulleted bool `json:"bulleted,omitempty"`
	// Announced says that the command's line ends with a colon.
	Announced bool `json:"announced,omitempty"`
	// Clause is an exception or an option that stands among the lines or straight after them. It is not
	// supported there, so the command is refused if the lines turn out to be names.
	Clause string `json:"clause,omitempty"`
}

var (
	bullet = regexp.MustCompile(`^` + gap + `*(?:(?:[*+]|\d+[.)])` + gap + `|[-•])` + gap + `*(?:\[([ xX])\])?`)
	fence  = regexp.MustCompile("^" + gap + "*(?:```|~~~)")
	// joinsNames matches what adds names after the brackets: "[edge] and clang".
	joinsNames = regexp.MustCompile(`(?i)^` + gap + `*(?:[,&+]|and\s)`)
	commaList  = regexp.MustCompile(`^\s*[^\s,]+(?:\s*,\s*(?:and\s+)?[^\s,]+){2,}[\s,]*$`)
	remark     = regexp.MustCompile(`\s\(.*\)`)
	// heading matches a line that is about its words, and does not list them: "sanity:" above a log.
	heading = regexp.MustCompile(`(?i)[:?!]\W*$|^\s*failed\.`)
	// clauseBelow has a group for a clause on one of the lines below.
	clauseBelow = regexp.MustCompile(`(?i)(?:^|\s)(?:all\s+(but\s.*)|((?:except|excluding|but\s+not)\s.*|(?:with\s+(?:flags?\s+)?)?\W?(?-i:-D)\w+=.*|(?:with|depends(?:\s+on)?)\s+\S*[=#].*))`)
	nameForm    = regexp.MustCompile(`^[\w.+*?/=-]+$`)
)

// moreNames reads the text after a list. allStruck says that it is a list whose names are all struck out.
func moreNames(text string) (more MoreNames, allStruck bool) {
	head, below, _ := strings.Cut(text, "\n")
	if names := namesOnly(head); names != nil && joinsNames.MatchString(head) {
		more.Lines = [][]string{names}
	} else if !onlyCourtesies(joinsNames.ReplaceAllString(strings.ReplaceAll(head, ".", "")+" ", "")) {
		return MoreNames{}, false
	}
	more.Announced = strings.HasSuffix(strings.TrimRight(head, " \t.*_"), ":")
	lines := strings.Split(below, "\n")
	for len(lines) > 0 && (strings.Trim(lines[0], " \t") == "" || fence.MatchString(lines[0])) {
		lines = lines[1:]
	}
	lines, clause := cutAtClause(lines)
	used := 0
	if more.Bulleted = more.Lines == nil && len(lines) > 0 && bullet.MatchString(lines[0]); more.Bulleted {
		more.Lines, used = bulletItems(lines)
	} else {
		for _, line := range lines {
			if names := namesOnly(line); names != nil {
				more.Lines = append(more.Lines, names)
			} else if !strings.Contains(line, struck) || strings.TrimSpace(line) != "" {
				break
			}
			used++
		}
	}
	if len(more.Lines) > 0 && len(lines) > 0 && commaList.MatchString(lines[0]) && !more.Bulleted {
		more.Lines, more.Bulleted = slices.Collect(slices.Chunk(slices.Concat(more.Lines...), 1)), true
	}
	if more.Lines == nil {
		return MoreNames{}, len(lines) > 0 && strings.Contains(lines[0], struck) && (more.Bulleted || more.Announced)
	}
	if used == len(lines) {
		more.Clause = clause
	}
	return more, false
}

// cutAtClause returns the lines up to the first clause among them, and that clause.
func cutAtClause(lines []string) (before []string, clause string) {
	for i, line := range lines {
		m := clauseBelow.FindStringSubmatchIndex(line)
		if m == nil {
			continue
		}
		at := max(m[2], m[4])
		if before = lines[:i:i]; strings.TrimSpace(line[:at]) != "" {
			before = append(before, line[:at])
		}
		return before, quoted(line[at:])
	}
	return lines, ""
}

// namesOnly returns the words of a line if each of them could be a name.
func namesOnly(line string) []string {
	words := itemWords(line, false)
	prose := func(word string) bool {
		return !nameForm.MatchString(word) || isPronoun(strings.ToLower(word)) || isVerb(strings.ToLower(word))
	}
	if len(words) == 0 || slices.ContainsFunc(words, prose) || strings.HasPrefix(strings.TrimSpace(line), ">") || heading.MatchString(line) ||
		!hasWords.MatchString(line) || onlyCourtesies(strings.TrimRight(line, ". ")) {
		return nil
	}
	return words
}

func itemWords(line string, sentence bool) []string {
	return slices.DeleteFunc(split(line, sentence), func(word string) bool {
		return strings.EqualFold(word, "and") || strings.EqualFold(word, "please") || word == "&" || word == "+"
	})
}

// bulletItems reads the Markdown list that lines open with, and counts its lines. If some of its boxes are ticked, the others are left out.
func bulletItems(lines []string) (items [][]string, used int) {
	var all, ticked [][]string
	for _, line := range lines {
		m := bullet.FindStringSubmatch(line)
		if m == nil && line != "" && !strings.ContainsAny(line[:1], " \t") {
			break
		}
		if used++; m == nil || !hasWords.MatchString(line[len(m[0]):]) {
			continue
		}
		if words := itemWords(remark.ReplaceAllString(line[len(m[0]):], ""), true); len(words) > 0 {
			if all = append(all, words); m[1] != " " {
				ticked = append(ticked, words)
			}
		}
	}
	if ticked != nil {
		return ticked, used
	}
	return all, used
}
