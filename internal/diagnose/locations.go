package diagnose

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// MaxLocations is how many locations a Finding lists.
const MaxLocations = 50

// Location is a line of source that a compiler, a linter or a test names for an error.
type Location struct {
	// Path has forward slashes. It is relative to the workspace if the log names that and the file is in it, and
	// otherwise as the tool printed it. It may name no file of the repository.
	Path    string
	Line    int
	Message string
}

// locationForms each match a path, a line number and, where the line has one, a message.
var locationForms = compileAll(
	`^CMake Error at (.+?):(\d{1,9}) \(\w+\):()$`,
	`^(?:\[(?:ERROR|error)\] )?((?:[A-Za-z]:)?[^\s:()]+\.\w+):\[?(\d{1,9})(?:[:,]\d+)?[:\]] *(.*)`,
	`^((?:[A-Za-z]:)?[^:()]+\.\w+)\((\d{1,9})(?:,\d+)?\) ?: (.*)`,
)

var (
	rustPosition = regexp.MustCompile(`^--> (\S+):(\d{1,9}):\d+$`)
	// testPosition is where pytest or Go says that a test failed.
	testPosition = regexp.MustCompile(`^\S+\.py:\d+: \w*(Error|Exception|Failed)$|^\S+_test\.go:\d+: `)
)

func (d digest) locations(workspaces []string) (found []Location) {
	for i := range d {
		path, number, message := d.location(i)
		if path == "" {
			continue
		}
		path = strings.ReplaceAll(path, `\`, "/")
		for _, workspace := range workspaces {
			path = strings.TrimPrefix(path, strings.ReplaceAll(workspace, `\`, "/")+"/")
		}
		n, _ := strconv.Atoi(number) // at most nine digits
		l := Location{Path: display(strings.TrimPrefix(path, "./")), Line: n, Message: display(message)}
		if n > 0 && !slices.Contains(found, l) {
			if found = append(found, l); len(found) == MaxLocations {
				break
			}
		}
	}
	return found
}

func (d digest) location(i int) (path, number, message string) {
	l := d[i]
	if m := rustPosition.FindStringSubmatch(l.body); m != nil && i > 0 && d[i-1].kind.isError() {
		return m[1], m[2], d[i-1].body
	}
	if !l.kind.isCode() && l.kind != lint && (!l.inTest || !testPosition.MatchString(l.body)) {
		return "", "", ""
	}
	text := Mask(printable(l.body))
	for _, form := range locationForms {
		m := form.FindStringSubmatch(text)
		if m == nil {
			continue
		}
		if message = m[3]; message == "" || position.MatchString(l.body) { // the message is below
			var below []string
			for _, j := range d.beside(i, 1, linesBefore) {
				below = append(below, Mask(printable(d[j].body)))
			}
			message = firstStatement(below)
		}
		if strings.HasSuffix(m[1], ".py") && testPosition.MatchString(l.body) {
			message = cmp.Or(d.pytestMessage(i), message)
		}
		return m[1], m[2], message
	}
	return "", "", ""
}

// pytestMessage gives the first of the lines marked "E" above the position at line i, which itself names only the
// exception's class.
func (d digest) pytestMessage(i int) (message string) {
	for _, j := range d.beside(i, -1, DefaultLines) {
		if text, marked := strings.CutPrefix(d[j].body, "E  "); marked {
			message = strings.TrimSpace(Mask(printable(text)))
		} else if d[j].body != "" && d[j].body != "E" {
			break
		}
	}
	return message
}
