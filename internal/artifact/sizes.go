package artifact

import (
	"cmp"
	"slices"
	"strings"
)

// Part is a section or a namespace, and the bytes that it takes in the file.
type Part struct {
	Name string `json:"name"`
	Size int64  `json:"size"`
}

// Change is a part whose size differs between two builds.
type Change struct {
	Name   string `json:"name"`
	Size   int64  `json:"size"`
	Growth int64  `json:"growth"` // negative if it shrank
}

// Changes compares the parts of a build with those of its base, most growth first.
func Changes(parts, base []Part) []Change {
	now, growth := map[string]int64{}, map[string]int64{}
	for _, p := range parts {
		now[p.Name], growth[p.Name] = p.Size, p.Size
	}
	for _, p := range base {
		growth[p.Name] -= p.Size
	}
	changes := []Change{}
	for name, by := range growth {
		if by != 0 {
			changes = append(changes, Change{name, now[name], by})
		}
	}
	slices.SortFunc(changes, func(a, b Change) int {
		return cmp.Or(cmp.Compare(b.Growth, a.Growth), strings.Compare(a.Name, b.Name))
	})
	return changes
}

const (
	maxParts    = 50_000
	maxPartName = 100
)

type sizes map[string]int64

func (s sizes) add(name string, size int64) {
	if size == 0 {
		return
	}
	name = Printable(name, maxPartName)
	if _, known := s[name]; !known && len(s) >= maxParts {
		name = "(other)"
	}
	s[name] += size
}

func (s sizes) addAll(other sizes) {
	for _, p := range other.parts() {
		s.add(p.Name, p.Size)
	}
}

func (s sizes) parts() []Part {
	parts := make([]Part, 0, len(s))
	for name, size := range s {
		parts = append(parts, Part{name, size})
	}
	slices.SortFunc(parts, func(a, b Part) int {
		return cmp.Or(cmp.Compare(b.Size, a.Size), strings.Compare(a.Name, b.Name))
	})
	return parts
}

// span is the bytes of a definition. Where the format records no sizes, it runs
// to the end of its section, and the next definition cuts it short.
type span struct {
	section       uint32
	address, size uint64
	plain         []byte
}

// addSpans credits each byte of one object once, though aliases share an address.
func (t *table) addSpans(spans []span) {
	slices.SortStableFunc(spans, func(a, b span) int {
		return cmp.Or(cmp.Compare(a.section, b.section), cmp.Compare(a.address, b.address))
	})
	for i, s := range spans {
		if i+1 < len(spans) && spans[i+1].section == s.section {
			s.size = min(s.size, spans[i+1].address-s.address)
		}
		if s.size > 0 {
			t.namespaces.add(namespace(string(s.plain)), int64(s.size))
		}
	}
}
