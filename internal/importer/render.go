package importer

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

var (
	plain    = regexp.MustCompile(`^[A-Za-z][\w./-]*$`)
	keywords = []string{"null", "true", "false", "yes", "no", "on", "off", "y", "n"}
)

// quote writes a YAML scalar. YAML has every escape that Go uses.
func quote(text string) string {
	if plain.MatchString(text) && !slices.Contains(keywords, strings.ToLower(text)) {
		return text
	}
	return strconv.Quote(text)
}

// comment writes a YAML comment. It replaces unprintable characters, so that a name from Jenkins cannot end
// the line.
func comment(text string) string {
	return "# " + strings.Map(func(r rune) rune {
		if !unicode.IsPrint(r) {
			return ' '
		}
		return r
	}, text)
}

// entries gives the axis's values as they stand under its name.
func (a axis) entries() (entries []string) {
	for i, value := range a.values {
		entries = append(entries, fmt.Sprintf("%s: {parameters: {%s: %s}}", quote(value), quote(a.parameter), quote(a.choices[i])))
	}
	return entries
}

// row gives the axis as it stands in a matrix.
func (a axis) row() string {
	var values []string
	for _, value := range a.values {
		values = append(values, quote(value))
	}
	return quote(a.name) + ": [" + strings.Join(values, ", ") + "]"
}

// page collects indented lines.
type page struct{ strings.Builder }

func (p *page) line(depth int, text string) { p.WriteString(strings.Repeat("  ", depth) + text + "\n") }

func (d *draft) render() string {
	var p page
	p.line(0, comment("Imported from Jenkins: "+cmp.Or(d.folder, "the top level")+". Read it through, then run ci-bot doctor."))
	p.line(0, "apiVersion: ci-bot/v1")
	p.line(0, "kind: Project")
	p.line(0, "spec:")
	if d.repository == "" {
		p.line(1, "repository: owner/name  # Put the repository here, or give --repository.")
	} else {
		p.line(1, "repository: "+quote(d.repository))
	}
	common := strings.TrimPrefix(d.folder+"/{job}", "/")
	if !slices.ContainsFunc(d.jobs, func(j *job) bool { return !strings.HasSuffix(j.path, "/{ref}") }) {
		common += "/{ref}"
	}
	p.line(1, "jenkins:")
	p.line(2, "path: "+quote(common))
	if len(d.axes) > 0 {
		p.line(1, "# Suggested by choice parameters. An axis does nothing until a job's matrix names it.")
		p.line(1, "axes:")
	}
	for _, a := range d.axes {
		p.line(2, quote(a.name)+":")
		for _, entry := range a.entries() {
			p.line(3, entry)
		}
	}
	p.line(1, "# Each of these runs for every pull request. Remove those that release or deploy.")
	p.line(1, "jobs:")
	for _, j := range d.jobs {
		j.render(&p, common)
	}
	for _, reason := range d.leftOut {
		p.line(2, comment("Left out: "+reason+"."))
	}
	return p.String()
}

func (j *job) render(p *page, common string) {
	p.line(2, "- name: "+quote(j.name))
	for _, note := range j.notes {
		p.line(3, comment(note))
	}
	if strings.Replace(common, "{job}", j.name, 1) != j.path {
		p.line(3, "jenkins: {path: "+quote(j.path)+"}")
	}
	if len(j.guesses) > 0 {
		p.line(3, "parameters:  # Guessed from their names: see that the job uses them so.")
	}
	for _, guess := range j.guesses {
		p.line(4, quote(guess.Key)+": "+quote(guess.Value))
	}
	// The matrix is left commented out, since a choice could be between staging and production.
	var rows []string
	for _, a := range j.axes {
		rows = append(rows, a.row())
	}
	if len(rows) > 0 {
		p.line(3, "# To build each choice, and not only the default, uncomment:")
		p.line(3, "# matrix: {"+strings.Join(rows, ", ")+"}")
	}
}
