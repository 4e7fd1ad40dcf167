package artifact

import (
	"bytes"
	"debug/pe"
	"encoding/binary"
	"fmt"
	"slices"
	"sort"
)

// peFile is a DLL or a program. Its tables point at each other by address.
type peFile struct {
	coffFile
	wide        bool
	directories [16]pe.DataDirectory
	imports     int
}

func readPE(s source, t *table) (string, error) {
	// Text can start with MZ too, and then has no small number here.
	var start uint32
	if s.size < 0x40 {
		return "", ErrUnknownFormat
	} else if err := s.record(0x3c, le, &start, "its header"); err != nil {
		return "", err
	} else if start > 1<<16 {
		return "", ErrUnknownFormat
	}
	var h struct {
		Signature [4]byte
		pe.FileHeader
	}
	if err := s.record(uint64(start), le, &h, "its header"); err != nil {
		return "", err
	}
	if string(h.Signature[:]) != "PE\x00\x00" {
		return "", ErrUnknownFormat
	}
	f := &peFile{coffFile: coffFile{
		source: s, machine: h.Machine, image: true,
		symbolsAt: uint64(h.PointerToSymbolTable), numSymbols: uint64(h.NumberOfSymbols),
	}}
	optionalAt := uint64(start) + uint64(binary.Size(h))
	if err := f.readOptionalHeader(optionalAt, uint64(h.SizeOfOptionalHeader)); err != nil {
		return "", err
	}
	if err := f.read(t, optionalAt+uint64(h.SizeOfOptionalHeader), uint64(h.NumberOfSections)); err != nil {
		return "", err
	}
	if err := f.addExports(t); err != nil {
		return "", err
	}
	if err := f.addImports(t, pe.IMAGE_DIRECTORY_ENTRY_IMPORT); err != nil {
		return "", err
	}
	return "PE", f.addImports(t, pe.IMAGE_DIRECTORY_ENTRY_DELAY_IMPORT)
}

func (f *peFile) readOptionalHeader(at, size uint64) error {
	header, err := f.bytes(at, size, "its header")
	if err != nil {
		return err
	}
	f.wide = hasMagic(header, "\x0b\x02")
	countAt := 92
	if f.wide {
		countAt = 108
	}
	if len(header) < countAt+4 || !f.wide && !hasMagic(header, "\x0b\x01") {
		return malformed("its PE header says neither 32 nor 64 bits")
	}
	count := min(le.Uint32(header[countAt:]), uint32(len(f.directories)))
	if _, err := binary.Decode(header[countAt+4:], le, f.directories[:count]); err != nil {
		return malformed("its PE header is too short for its directories")
	}
	return nil
}

// at returns the rest of the section from an address on. Sections are in order of address.
func (f *peFile) at(address uint32) (source, error) {
	if i := sort.Search(len(f.sections), func(i int) bool { return f.sections[i].VirtualAddress > address }); i > 0 {
		s := f.sections[i-1]
		if into := address - s.VirtualAddress; into < s.SizeOfRawData {
			return f.part(uint64(s.PointerToRawData)+uint64(into), uint64(s.SizeOfRawData-into), "a section")
		}
	}
	return source{}, malformed("its exports or imports lie outside its sections")
}

// nameAt reads in growing steps, as the section around a name can be most of the file.
func (f *peFile) nameAt(address uint32) ([]byte, error) {
	s, err := f.at(address)
	if err != nil {
		return nil, err
	}
	var text []byte
	for n := uint64(0); n < s.size && n <= MaxName && bytes.IndexByte(text, 0) < 0; n = uint64(len(text)) {
		more, err := s.bytes(n, min(max(n/2, 16), s.size-n), "a name")
		if err != nil {
			return nil, err
		}
		text = append(text, more...)
	}
	return f.name(text, 0)
}

func (f *peFile) addName(t *table, address uint32, as role) error {
	raw, err := f.nameAt(address)
	if err != nil {
		return err
	}
	// The linker has taken x86's underscore off, except from names that keep their convention.
	plain := raw
	if short := withoutConvention(raw); !f.wide && len(short) < len(raw) {
		plain = short
		if !bytes.HasPrefix(short, []byte("_Z")) {
			plain = bytes.TrimPrefix(short, []byte("_"))
		}
	}
	// The name as the loader has it replaces that of the symbol table, which
	// knows an import only as the stub that jumps to it.
	if known := t.symbols[string(plain)]; known != nil && known.role == local {
		delete(t.symbols, string(plain))
	}
	return t.add(raw, plain, as)
}

func (f *peFile) addExports(t *table) error {
	address := f.directories[pe.IMAGE_DIRECTORY_ENTRY_EXPORT].VirtualAddress
	if address == 0 {
		return nil
	}
	s, err := f.at(address)
	if err != nil {
		return err
	}
	directory, err := s.bytes(0, 40, "its export table")
	if err != nil {
		return err
	}
	count := le.Uint32(directory[24:])
	if count == 0 {
		return nil
	}
	if s, err = f.at(le.Uint32(directory[32:])); err != nil {
		return err
	}
	addresses, err := s.symbols(0, uint64(count), 4)
	if err != nil {
		return err
	}
	for b := range slices.Chunk(addresses, 4) {
		if err := f.addName(t, le.Uint32(b), exported); err != nil {
			return err
		}
	}
	return nil
}

// addImports walks a list with a record for each DLL, which ends with an empty one.
func (f *peFile) addImports(t *table, directory int) error {
	if f.directories[directory].VirtualAddress == 0 {
		return nil
	}
	s, err := f.at(f.directories[directory].VirtualAddress)
	if err != nil {
		return err
	}
	each, dllAt, listAt := uint64(20), 12, 0
	if directory == pe.IMAGE_DIRECTORY_ENTRY_DELAY_IMPORT {
		each, dllAt, listAt = 32, 4, 16
	}
	for at := uint64(0); ; at += each {
		b, err := s.bytes(at, each, "its import table")
		if err != nil {
			return err
		}
		dll, list := le.Uint32(b[dllAt:]), le.Uint32(b[listAt:])
		if dll == 0 {
			return nil
		}
		if list == 0 { // some linkers write only the copy that the loader fills in
			list = le.Uint32(b[16:])
		}
		if err := f.addImportsOf(t, dll, list); err != nil {
			return err
		}
	}
}

func (f *peFile) addImportsOf(t *table, dllAddress, list uint32) error {
	dll, err := f.nameAt(dllAddress)
	if err != nil {
		return err
	}
	s, err := f.at(list)
	if err != nil {
		return err
	}
	each := uint64(4)
	if f.wide {
		each = 8
	}
	for at := uint64(0); ; at += each {
		if f.imports++; f.imports > MaxSymbols {
			return overLimit(MaxSymbols, "symbols")
		}
		b, err := s.bytes(at, each, "its import table")
		switch {
		case err != nil:
		case b[each-1]&0x80 != 0: // by number
			name := fmt.Appendf(nil, "%.64s#%d", dll, le.Uint16(b))
			err = t.add(name, name, needed)
		case le.Uint32(b) == 0:
			return nil
		default:
			err = f.addName(t, le.Uint32(b)+2, needed) // after the loader's hint
		}
		if err != nil {
			return err
		}
	}
}
