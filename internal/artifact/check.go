package artifact

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
)

// The lengths of the parts of a sentence, which keep it within 300 characters.
const (
	ruleLength = 70
	nameLength = 110
	listLength = 175
)

// CheckExports returns a sentence for each name that is not exported, with the
// reason where the file tells it. A name is that of C, or that of C++ with or
// without its arguments, and * stands for anything. The sentences are plain text
// with names from the file in them: escape them for Markdown.
func (b *Binary) CheckExports(names []string) []string {
	names = slices.Clone(names)
	patterns := make([]pattern, len(names))
	for i, text := range names {
		names[i], patterns[i] = strings.TrimSpace(text), parsePattern(text)
	}
	found, mangled := make([]bool, len(names)), make([]string, len(names))
	for _, n := range b.exported {
		folded := n.folded()
		for i, p := range patterns {
			bare := !strings.ContainsAny(names[i], ":(< ")
			switch {
			case found[i]:
			// A bare name is looked up with dlsym, which knows no mangling, so only an unmangled symbol
			// matches it.
			case bare && (p.matchesText(n.plain) || names[i] == n.raw), !bare && p.matches(folded):
				found[i] = true
			case bare && mangled[i] == "" && !n.special && p.matchesText(lastName(folded.qualified)):
				mangled[i] = n.demangled
			}
		}
	}
	var faults []string
	d := newDemangler()
	for i, text := range names {
		if found[i] {
			continue
		}
		why := b.whyNotExported(d, text, patterns[i], mangled[i])
		faults = append(faults, fmt.Sprintf("%s is not exported: %s.", Printable(text, ruleLength), why))
	}
	return faults
}

func lastName(qualified string) string { return qualified[strings.LastIndex(qualified, ":")+1:] }

var identifier = regexp.MustCompile(`[A-Za-z_]\w*`)

func (b *Binary) whyNotExported(d *demangler, text string, p pattern, mangled string) string {
	// Every mangling spells identifiers out, which saves demangling all the rest.
	head, _, _ := strings.Cut(text, "(")
	head, _, _ = strings.Cut(head, "<")
	head, _, _ = strings.Cut(head, "operator")
	word := ""
	if words := identifier.FindAllString(head, -1); len(words) > 0 {
		word = words[len(words)-1]
	}
	var held role
	for _, e := range b.others {
		if strings.Contains(e.raw, word) && p.matches(d.name(e).folded()) {
			held |= e.role
		}
	}
	switch {
	case held&partial != 0:
		return "only some of the file's architectures export it"
	case mangled != "":
		return fmt.Sprintf(`it has only C++ linkage, as %s; declare it extern "C"`, Printable(mangled, nameLength))
	case held&(hidden|local) != 0 && strings.HasSuffix(b.Format, "archive"):
		return "it is defined, but local to its object; it is static or in an anonymous namespace"
	case held&local != 0 && b.Format == "PE":
		return "it is defined, but not in the export table; mark it __declspec(dllexport) or list it in the .def file"
	case held&hidden != 0:
		return `it is defined, but hidden; give it __attribute__((visibility("default"))) and check the linker's export list`
	case held&local != 0:
		return "it is defined, but hidden or local; check its visibility, the linker's export list or version script, and that it is not static"
	case held != 0:
		return "it is only used here, and undefined; the source that defines it was not linked in"
	case len(b.exported) == 0:
		return "it is absent, and the file exports nothing"
	}
	why := "it is absent, or hidden and stripped"
	if b.Format == "PE" { // most have no table of what else they define
		why = "it is absent, or lacks __declspec(dllexport)"
	}
	if nearest := b.nearest(text); nearest != "" {
		why += "; the nearest exported name is " + Printable(nearest, nameLength)
	}
	return why
}

// nearest returns the exported name that takes the fewest edits, if any is alike.
func (b *Binary) nearest(text string) (nearest string) {
	const longest = 200 // the distance takes quadratic time
	head, _, _ := strings.Cut(text, "(")
	if head = strings.ToLower(head); len(head) > longest {
		return ""
	}
	fewest := len(head)*2/3 + 1
	for _, n := range b.exported {
		if n.special || max(len(n.qualified)-len(head), len(head)-len(n.qualified)) >= fewest {
			continue
		}
		if edits := levenshtein.ComputeDistance(head, strings.ToLower(n.qualified)); edits < fewest {
			nearest, fewest = n.demangled, edits
		}
	}
	return nearest
}

// CheckDefines returns a sentence for each pattern, such as "mxnet::*", that an
// undefined symbol matches. A weak reference is no fault. The sentences are plain
// text, as those of CheckExports are.
func (b *Binary) CheckDefines(patterns []string) []string {
	var faults []string
	for _, text := range patterns {
		p := parsePattern(text)
		var missing []string
		listed := map[string]bool{} // a constructor is several symbols with one name
		for _, n := range b.needed {
			if !listed[n.demangled] && p.matches(n.folded()) {
				missing, listed[n.demangled] = append(missing, n.demangled), true
			}
		}
		if len(missing) == 1 {
			faults = append(faults, fmt.Sprintf("1 symbol in %s is undefined: %s.", Printable(text, ruleLength), firstFew(missing)))
		} else if len(missing) > 1 {
			faults = append(faults, fmt.Sprintf("%d symbols in %s are undefined: %s.", len(missing), Printable(text, ruleLength), firstFew(missing)))
		}
	}
	return faults
}

func firstFew(names []string) string {
	list, shown := Printable(names[0], listLength), 1
	for ; shown < min(len(names), 3) && len(list)+2+len(names[shown]) <= listLength; shown++ {
		list += "; " + Printable(names[shown], listLength)
	}
	if shown < len(names) {
		list += fmt.Sprintf("; and %d more", len(names)-shown)
	}
	return list
}
