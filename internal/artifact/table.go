package artifact

import (
	"bytes"
	"maps"
	"slices"
	"strings"
)

// role is a set of flags for how a file holds a symbol. It is a set because an archive's members, or a
// library's two tables, can each hold the same symbol differently.
type role uint8

const (
	exported role = 1 << iota
	hidden        // marked as hidden by its visibility
	local         // static, or made local by the linker
	needed        // undefined
	weak          // undefined, and allowed to stay so
	partial       // exported for only some architectures
)

// entry is a symbol. Its plain name lacks what the platform adds to every name.
type entry struct {
	raw, plain string
	role       role
}

// table collects the symbols and sizes of a file's objects.
type table struct {
	symbols              map[string]*entry // by plain name
	nameBytes            int
	sections, namespaces sizes
}

func newTable() *table {
	return &table{symbols: map[string]*entry{}, sections: sizes{}, namespaces: sizes{}}
}

// add notes a symbol; plain is a part of raw.
func (t *table) add(raw, plain []byte, as role) error {
	if len(plain) == 0 {
		return nil
	}
	if known := t.symbols[string(plain)]; known != nil {
		known.role |= as
		return nil
	}
	text, start := string(raw), bytes.Index(raw, plain)
	return t.insert(&entry{text, text[start : start+len(plain)], as})
}

func (t *table) insert(e *entry) error {
	if len(t.symbols) == MaxSymbols {
		return overLimit(MaxSymbols, "symbols")
	}
	if t.nameBytes += len(e.raw); t.nameBytes > MaxNameBytes {
		return overLimit(MaxNameBytes>>20, "MiB for the names of its symbols")
	}
	t.symbols[e.plain] = e
	return nil
}

// addArchitecture merges one part of a universal file. A program loads only one
// of them, so a fault in any is a fault.
func (t *table) addArchitecture(part *table, first bool) error {
	for plain, e := range t.symbols {
		if other := part.symbols[plain]; e.role&exported != 0 && (other == nil || other.role&exported == 0) {
			e.role = e.role&^exported | partial
		}
	}
	for plain, e := range part.symbols {
		known := t.symbols[plain]
		if e.role&exported != 0 {
			e.role = exported
			if !first && (known == nil || known.role&exported == 0) {
				e.role = partial
			}
		}
		if known != nil {
			known.role |= e.role
		} else if err := t.insert(e); err != nil {
			return err
		}
	}
	t.sections.addAll(part.sections)
	t.namespaces.addAll(part.namespaces)
	return nil
}

func (t *table) binary(format string, size int64) *Binary {
	b := &Binary{
		Format: format, Size: size, Exported: []Symbol{}, Undefined: []Symbol{},
		Sections: t.sections.parts(), Namespaces: t.namespaces.parts(),
	}
	entries := slices.SortedFunc(maps.Values(t.symbols), func(a, b *entry) int { return strings.Compare(a.plain, b.plain) })
	d := newDemangler()
	// The undefined come first, in case the demangler's allowance runs out.
	for _, e := range entries {
		if e.role&exported != 0 {
			continue
		}
		b.others = append(b.others, *e)
		if e.role&(needed|weak) != 0 {
			n := d.name(*e)
			b.Undefined = append(b.Undefined, Symbol{e.raw, n.demangled})
			if e.role&needed != 0 {
				b.needed = append(b.needed, n)
			}
		}
	}
	for _, e := range entries {
		if e.role&exported != 0 {
			n := d.name(*e)
			b.exported, b.Exported = append(b.exported, n), append(b.Exported, Symbol{e.raw, n.demangled})
		}
	}
	return b
}
