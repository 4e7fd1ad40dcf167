package artifact

import (
	"bytes"
	"debug/elf"
	"encoding/binary"
	"slices"
	"strings"
)

// elfFile holds the headers of either class in their 64-bit form.
type elfFile struct {
	source
	order    binary.ByteOrder
	wide     bool
	header   elf.Header64
	sections []elf.Section64
}

func readELF(s source, t *table) (string, error) {
	f := &elfFile{source: s}
	if err := f.readHeader(); err != nil {
		return "", err
	}
	if err := f.readSections(); err != nil {
		return "", err
	}
	if err := f.addSections(t); err != nil {
		return "", err
	}
	// The loader sees only the dynamic table. The full one, unless it was
	// stripped, tells what else is defined.
	full, dynamic := f.find(elf.SHT_SYMTAB), f.find(elf.SHT_DYNSYM)
	if dynamic >= 0 {
		if err := f.addSymbols(t, f.sections[dynamic], full < 0); err != nil {
			return "", err
		}
	}
	if full >= 0 {
		return "ELF", f.addSymbols(t, f.sections[full], true)
	}
	return "ELF", nil
}

func (f *elfFile) readHeader() error {
	ident, err := f.bytes(0, elf.EI_NIDENT, "its header")
	if err != nil {
		return err
	}
	switch elf.Data(ident[elf.EI_DATA]) {
	case elf.ELFDATA2LSB:
		f.order = binary.LittleEndian
	case elf.ELFDATA2MSB:
		f.order = binary.BigEndian
	default:
		return malformed("its ELF header gives no known byte order")
	}
	switch elf.Class(ident[elf.EI_CLASS]) {
	case elf.ELFCLASS64:
		f.wide = true
		return f.record(0, f.order, &f.header, "its header")
	case elf.ELFCLASS32:
		var h elf.Header32
		err := f.record(0, f.order, &h, "its header")
		f.header = elf.Header64{Type: h.Type, Shoff: uint64(h.Shoff), Shentsize: h.Shentsize, Shnum: h.Shnum, Shstrndx: h.Shstrndx}
		return err
	}
	return malformed("its ELF header says neither 32 nor 64 bits")
}

func (f *elfFile) readSections() error {
	if f.header.Shoff == 0 {
		return malformed("it has no section table, by which its symbols are found")
	}
	count := uint64(f.header.Shnum)
	if count == 0 { // too many for the header, so the first section has the number
		if err := f.readSectionTable(1); err != nil {
			return err
		}
		count = f.sections[0].Size
	}
	if count == 0 {
		return malformed("its section table is empty")
	} else if count > MaxSections {
		return overLimit(MaxSections, "sections")
	}
	return f.readSectionTable(count)
}

func (f *elfFile) readSectionTable(count uint64) error {
	const what = "its section table"
	each := binary.Size(elf.Section32{})
	if f.wide {
		each = binary.Size(elf.Section64{})
	}
	if int(f.header.Shentsize) != each {
		return malformed("its section headers have the wrong size")
	}
	if err := f.holds(f.header.Shoff, count*uint64(each), what); err != nil {
		return err
	}
	f.sections = make([]elf.Section64, count)
	if f.wide {
		return f.record(f.header.Shoff, f.order, f.sections, what)
	}
	narrow := make([]elf.Section32, count)
	err := f.record(f.header.Shoff, f.order, narrow, what)
	for i, s := range narrow {
		f.sections[i] = elf.Section64{Name: s.Name, Type: s.Type, Off: uint64(s.Off), Size: uint64(s.Size), Link: s.Link}
	}
	return err
}

func (f *elfFile) find(kind elf.SectionType) int {
	return slices.IndexFunc(f.sections, func(s elf.Section64) bool { return elf.SectionType(s.Type) == kind })
}

func (f *elfFile) names(index uint32) ([]byte, error) {
	if uint64(index) >= uint64(len(f.sections)) || elf.SectionType(f.sections[index].Type) != elf.SHT_STRTAB {
		return nil, malformed("a table of names is missing")
	}
	s := f.sections[index]
	if elf.SectionFlag(s.Flags)&elf.SHF_COMPRESSED != 0 {
		return nil, malformed("a table of names is compressed")
	}
	return f.bytes(s.Off, s.Size, "a table of names")
}

func takesSpace(s elf.Section64) bool {
	return elf.SectionType(s.Type) != elf.SHT_NOBITS && elf.SectionType(s.Type) != elf.SHT_NULL
}

func (f *elfFile) addSections(t *table) error {
	index := uint32(f.header.Shstrndx)
	if index == uint32(elf.SHN_XINDEX) {
		index = f.sections[0].Link
	}
	names, err := f.names(index)
	if err != nil {
		return err
	}
	for _, s := range f.sections {
		if !takesSpace(s) {
			continue
		}
		if err := f.holds(s.Off, s.Size, "a section"); err != nil {
			return err
		}
		name, err := f.name(names, uint64(s.Name))
		if err != nil {
			return err
		}
		t.sections.add(outputSection(string(name)), int64(s.Size))
	}
	return nil
}

// outputSection folds the section that an object has for each function into the
// one that a linker would put it in.
func outputSection(name string) string {
	for _, output := range []string{
		".text", ".rodata", ".data.rel.ro", ".data", ".tdata", ".gcc_except_table",
		".rela.text", ".rela.rodata", ".rela.data", ".rel.text", ".rel.rodata", ".rel.data",
	} {
		if rest, ok := strings.CutPrefix(name, output); ok && (rest == "" || rest[0] == '.') {
			return output
		}
	}
	return name
}

func (f *elfFile) symbol(b []byte) elf.Sym64 {
	o := f.order
	if f.wide {
		return elf.Sym64{Name: o.Uint32(b), Info: b[4], Other: b[5], Shndx: o.Uint16(b[6:]), Value: o.Uint64(b[8:]), Size: o.Uint64(b[16:])}
	}
	return elf.Sym64{Name: o.Uint32(b), Value: uint64(o.Uint32(b[4:])), Size: uint64(o.Uint32(b[8:])), Info: b[12], Other: b[13], Shndx: o.Uint16(b[14:])}
}

func (f *elfFile) addSymbols(t *table, section elf.Section64, measure bool) error {
	each := uint64(elf.Sym32Size)
	if f.wide {
		each = elf.Sym64Size
	}
	records, err := f.symbols(section.Off, section.Size/each, each)
	if err != nil {
		return err
	}
	names, err := f.names(section.Link)
	if err != nil {
		return err
	}
	var spans []span
	for record := range slices.Chunk(records, int(each)) {
		s := f.symbol(record)
		if kind := elf.ST_TYPE(s.Info); kind == elf.STT_FILE || kind == elf.STT_SECTION {
			continue
		}
		name, err := f.name(names, uint64(s.Name))
		if err != nil {
			return err
		}
		if string(name) == "__gnu_lto_slim" {
			return errBitcode
		}
		name, _, _ = bytes.Cut(name, []byte("@"))
		if as := f.role(s, elf.SectionType(section.Type) == elf.SHT_DYNSYM); as != 0 {
			if err := t.add(name, name, as); err != nil {
				return err
			}
		}
		if measure && s.Size > 0 && s.Shndx < uint16(elf.SHN_LORESERVE) && int(s.Shndx) < len(f.sections) && takesSpace(f.sections[s.Shndx]) {
			spans = append(spans, span{uint32(s.Shndx), s.Value, min(s.Size, f.sections[s.Shndx].Size), name})
		}
	}
	t.addSpans(spans)
	return nil
}

func (f *elfFile) role(s elf.Sym64, dynamic bool) role {
	object := elf.Type(f.header.Type) == elf.ET_REL
	binding, visibility := elf.ST_BIND(s.Info), elf.ST_VISIBILITY(s.Other)
	if elf.SectionIndex(s.Shndx) == elf.SHN_UNDEF {
		switch {
		case !object && !dynamic:
			return 0
		case binding == elf.STB_WEAK:
			return weak
		}
		return needed
	}
	switch {
	case object && binding != elf.STB_LOCAL:
		return exported
	case visibility == elf.STV_HIDDEN || visibility == elf.STV_INTERNAL:
		return hidden
	case dynamic && binding != elf.STB_LOCAL:
		return exported
	}
	return local
}
