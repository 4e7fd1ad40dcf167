package artifact

import (
	"bytes"
	"debug/pe"
	"encoding/binary"
	"strconv"
)

var le = binary.LittleEndian

// Storage classes, from the PE format's specification.
const (
	coffExternal     = 2
	coffStatic       = 3
	coffWeakExternal = 105
)

// bigObjectID marks the objects of /bigobj, whose section numbers have 32 bits.
const bigObjectID = "\xc7\xa1\xba\xd1\xee\xba\xa9\x4b\xaf\x20\xfa\xf6\x6a\xa4\xdc\xb8"

// coffFile is what Windows's objects and its linked images have in common.
type coffFile struct {
	source
	machine               uint16
	image, big            bool
	sections              []pe.SectionHeader32
	symbolsAt, numSymbols uint64
}

// isCOFF recognises a COFF object by its machine type, since the format has no magic number.
func isCOFF(magic []byte) bool {
	if len(magic) < 4 {
		return false
	}
	switch le.Uint16(magic) {
	case pe.IMAGE_FILE_MACHINE_I386, pe.IMAGE_FILE_MACHINE_AMD64, pe.IMAGE_FILE_MACHINE_ARMNT,
		pe.IMAGE_FILE_MACHINE_ARM64, 0xa641, 0xa64e, pe.IMAGE_FILE_MACHINE_UNKNOWN: // with ARM64EC and ARM64X
		return true
	}
	return false
}

func readCOFF(s source, t *table) (string, error) {
	var h pe.FileHeader
	if err := s.record(0, le, &h, "an object's header"); err != nil {
		return "", err
	}
	if h.Machine == pe.IMAGE_FILE_MACHINE_UNKNOWN && h.NumberOfSections == 0xffff {
		return "COFF", readExtendedCOFF(s, t)
	}
	f := &coffFile{source: s, machine: h.Machine, symbolsAt: uint64(h.PointerToSymbolTable), numSymbols: uint64(h.NumberOfSymbols)}
	return "COFF", f.read(t, uint64(binary.Size(h))+uint64(h.SizeOfOptionalHeader), uint64(h.NumberOfSections))
}

// readExtendedCOFF reads an import library's stub or a big object. The third
// kind with this header is the bitcode of /GL.
func readExtendedCOFF(s source, t *table) error {
	h, err := s.bytes(0, 20, "an object's header")
	if err != nil {
		return err
	}
	f := &coffFile{source: s, machine: le.Uint16(h[6:]), big: true}
	if version := le.Uint16(h[4:]); version == 0 {
		names, err := s.bytes(20, uint64(le.Uint32(h[12:])), "an import")
		if err != nil {
			return err
		}
		raw, err := s.name(names, 0)
		if err != nil {
			return err
		}
		return t.add(raw, f.plain(raw), exported)
	}
	if h, err = s.bytes(0, 56, "an object's header"); err != nil {
		return err
	}
	if string(h[12:28]) != bigObjectID {
		return errBitcode
	}
	f.symbolsAt, f.numSymbols = uint64(le.Uint32(h[48:])), uint64(le.Uint32(h[52:]))
	return f.read(t, 56, uint64(le.Uint32(h[44:])))
}

func (f *coffFile) recordSize() uint64 {
	if f.big {
		return pe.COFFSymbolSize + 2
	}
	return pe.COFFSymbolSize
}

func (f *coffFile) read(t *table, sectionsAt, numSections uint64) error {
	if err := f.holds(sectionsAt, numSections*uint64(binary.Size(pe.SectionHeader32{})), "its section table"); err != nil {
		return err
	}
	if numSections > MaxSections {
		return overLimit(MaxSections, "sections")
	}
	f.sections = make([]pe.SectionHeader32, numSections)
	if err := f.record(sectionsAt, le, f.sections, "its section table"); err != nil {
		return err
	}
	if f.symbolsAt == 0 {
		return f.addSections(t, nil)
	}
	records, err := f.symbols(f.symbolsAt, f.numSymbols, f.recordSize())
	if err != nil {
		return err
	}
	var length uint32
	namesAt := f.symbolsAt + uint64(len(records))
	if err := f.record(namesAt, le, &length, "a table of names"); err != nil {
		return err
	}
	names, err := f.bytes(namesAt, uint64(length), "a table of names")
	if err != nil {
		return err
	}
	if err := f.addSections(t, names); err != nil {
		return err
	}
	return f.addSymbols(t, records, names)
}

func (f *coffFile) addSections(t *table, names []byte) error {
	for i, s := range f.sections {
		if s.PointerToRawData == 0 { // filled with zeros when loaded
			f.sections[i].SizeOfRawData = 0
			continue
		}
		if err := f.holds(uint64(s.PointerToRawData), uint64(s.SizeOfRawData), "a section"); err != nil {
			return err
		}
		name := untilZero(s.Name[:])
		if digits, long := bytes.CutPrefix(name, []byte("/")); long && names != nil {
			if offset, err := strconv.ParseUint(string(digits), 10, 32); err == nil {
				if name, err = f.name(names, offset); err != nil {
					return err
				}
			}
		}
		name, _, _ = bytes.Cut(name, []byte("$")) // what follows only orders the pieces
		t.sections.add(string(name), int64(s.SizeOfRawData))
	}
	return nil
}

// section returns a symbol's section number, counted from 1. It is 0 for an undefined symbol, and negative for
// an absolute one.
func (f *coffFile) section(record []byte) int {
	if f.big {
		return int(int32(le.Uint32(record[12:])))
	}
	if number := le.Uint16(record[12:]); number < 0xff00 {
		return int(number)
	}
	return -1
}

func (f *coffFile) addSymbols(t *table, records, names []byte) (err error) {
	var spans []span
	each := f.recordSize()
	for at := uint64(0); at < uint64(len(records)); at += each * (1 + uint64(records[at+each-1])) {
		b := records[at : at+each]
		raw := untilZero(b[:8])
		if len(raw) == 0 {
			if raw, err = f.name(names, uint64(le.Uint32(b[4:]))); err != nil {
				return err
			}
		}
		as := f.role(records, at)
		if as == 0 || as == local && bytes.HasPrefix(raw, []byte(".")) { // a section's own symbol
			continue
		}
		if err := t.add(raw, f.plain(raw), as); err != nil {
			return err
		}
		if n, value := f.section(b), le.Uint32(b[8:]); n > 0 && n <= len(f.sections) && value < f.sections[n-1].SizeOfRawData {
			spans = append(spans, span{uint32(n), uint64(value), uint64(f.sections[n-1].SizeOfRawData - value), f.plain(raw)})
		}
	}
	t.addSpans(spans)
	return nil
}

func (f *coffFile) role(records []byte, at uint64) role {
	each := f.recordSize()
	b := records[at : at+each]
	switch class, section := b[each-2], f.section(b); {
	case f.image:
		// Only its export and import tables count; the rest explains what they lack.
		if section > 0 && (class == coffExternal || class == coffStatic) {
			return local
		}
	case class == coffStatic:
		return local
	case class == coffExternal && section == 0 && le.Uint32(b[8:]) == 0: // with a value it is common
		return needed
	case class == coffExternal:
		return exported
	case class == coffWeakExternal && at+2*each <= uint64(len(records)):
		// The next record names the default, which makes this a definition if it is one.
		if other := uint64(le.Uint32(records[at+each:])); other < f.numSymbols && f.section(records[other*each:]) > 0 {
			return exported
		}
		return weak
	}
	return 0
}

// plain undoes what an object adds to a name: the mark of dllimport, and on x86
// the underscore and the calling convention.
func (f *coffFile) plain(raw []byte) []byte {
	name := bytes.TrimPrefix(raw, []byte("__imp_"))
	if f.machine != pe.IMAGE_FILE_MACHINE_I386 {
		return name
	}
	return bytes.TrimPrefix(withoutConvention(name), []byte("_"))
}

// withoutConvention drops the size of the arguments, as in _f@8 and @f@8.
func withoutConvention(name []byte) []byte {
	rest := bytes.TrimRight(name, "0123456789")
	if len(rest) == len(name) || !bytes.HasSuffix(rest, []byte("@")) || rest[0] == '?' {
		return name
	}
	return bytes.Trim(rest, "@")
}
