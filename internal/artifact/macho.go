package artifact

import (
	"bytes"
	"debug/macho"
	"encoding/binary"
	"slices"
)

// The bits of a symbol's type and description, from <mach-o/nlist.h>.
const (
	machoDebug           = 0xe0
	machoPrivateExternal = 0x10
	machoKind            = 0x0e
	machoExternal        = 0x01

	machoUndefined = 0x0
	machoPrebound  = 0xc
	machoInSection = 0xe

	machoWeakReference = 0x40
)

type machoFile struct {
	source
	order    binary.ByteOrder
	wide     bool
	header   macho.FileHeader
	sections []machoSection
	symtab   macho.SymtabCmd
}

// machoSection has no size if it takes no space in the file.
type machoSection struct{ address, size uint64 }

func readMachO(s source, t *table) (string, error) {
	f := &machoFile{source: s, order: binary.LittleEndian}
	magic, err := s.magic()
	if err != nil {
		return "", err
	}
	if magic[0] == 0xfe {
		f.order = binary.BigEndian
	}
	if err := f.record(0, f.order, &f.header, "its header"); err != nil {
		return "", err
	}
	f.wide = f.header.Magic == macho.Magic64
	if err := f.readCommands(t); err != nil {
		return "", err
	}
	return "Mach-O", f.addSymbols(t)
}

var errCommand = malformed("a load command has the wrong size")

func (f *machoFile) readCommands(t *table) error {
	start := uint64(binary.Size(f.header))
	if f.wide {
		start += 4
	}
	commands, err := f.bytes(start, uint64(f.header.Cmdsz), "its load commands")
	if err != nil {
		return err
	}
	for range f.header.Ncmd {
		if len(commands) < 8 {
			return errCommand
		}
		length := uint64(f.order.Uint32(commands[4:]))
		if length < 8 || length > uint64(len(commands)) {
			return errCommand
		}
		switch command := commands[:length]; macho.LoadCmd(f.order.Uint32(command)) {
		case macho.LoadCmdSegment, macho.LoadCmdSegment64:
			if err := f.addSegment(t, command); err != nil {
				return err
			}
		case macho.LoadCmdSymtab:
			if _, err := binary.Decode(command, f.order, &f.symtab); err != nil {
				return errCommand
			}
		}
		commands = commands[length:]
	}
	return nil
}

func (f *machoFile) addSegment(t *table, command []byte) error {
	var segment macho.Segment64
	var n int
	var err error
	if f.wide {
		n, err = binary.Decode(command, f.order, &segment)
	} else {
		var s macho.Segment32
		n, err = binary.Decode(command, f.order, &s)
		segment = macho.Segment64{Name: s.Name, Offset: uint64(s.Offset), Filesz: uint64(s.Filesz), Nsect: s.Nsect}
	}
	if err != nil {
		return errCommand
	}
	if err := f.holds(segment.Offset, segment.Filesz, "a segment"); err != nil {
		return err
	}
	if segment.Nsect == 0 { // such as __LINKEDIT, which holds the symbols
		t.sections.add(string(untilZero(segment.Name[:])), int64(segment.Filesz))
	}
	for range segment.Nsect {
		command = command[n:]
		var section macho.Section64
		if f.wide {
			n, err = binary.Decode(command, f.order, &section)
		} else {
			var s macho.Section32
			n, err = binary.Decode(command, f.order, &s)
			section = macho.Section64{Name: s.Name, Seg: s.Seg, Addr: uint64(s.Addr), Size: uint64(s.Size), Offset: s.Offset}
		}
		if err != nil {
			return errCommand
		}
		if section.Offset == 0 { // filled with zeros when loaded
			section.Size = 0
		}
		if err := f.holds(uint64(section.Offset), section.Size, "a section"); err != nil {
			return err
		}
		if len(f.sections) == MaxSections {
			return overLimit(MaxSections, "sections")
		}
		f.sections = append(f.sections, machoSection{section.Addr, section.Size})
		t.sections.add(string(untilZero(section.Seg[:]))+","+string(untilZero(section.Name[:])), int64(section.Size))
	}
	return nil
}

func (f *machoFile) addSymbols(t *table) error {
	each := 12
	if f.wide {
		each = 16
	}
	records, err := f.symbols(uint64(f.symtab.Symoff), uint64(f.symtab.Nsyms), uint64(each))
	if err != nil {
		return err
	}
	names, err := f.bytes(uint64(f.symtab.Stroff), uint64(f.symtab.Strsize), "a table of names")
	if err != nil {
		return err
	}
	var spans []span
	for b := range slices.Chunk(records, each) {
		s := macho.Nlist64{Name: f.order.Uint32(b), Type: b[4], Sect: b[5], Desc: f.order.Uint16(b[6:]), Value: uint64(f.order.Uint32(b[8:]))}
		if f.wide {
			s.Value = f.order.Uint64(b[8:])
		}
		if s.Type&machoDebug != 0 {
			continue
		}
		raw, err := f.name(names, uint64(s.Name))
		if err != nil {
			return err
		}
		plain := bytes.TrimPrefix(raw, []byte("_"))
		if err := t.add(raw, plain, f.role(s)); err != nil {
			return err
		}
		// A name without the underscore is the assembler's label, not a definition.
		if s.Type&machoKind == machoInSection && s.Sect > 0 && int(s.Sect) <= len(f.sections) && len(plain) < len(raw) {
			if in := f.sections[s.Sect-1]; s.Value-in.address < in.size {
				spans = append(spans, span{uint32(s.Sect), s.Value, in.size - (s.Value - in.address), plain})
			}
		}
	}
	t.addSpans(spans)
	return nil
}

func (f *machoFile) role(s macho.Nlist64) role {
	kind := s.Type & machoKind
	// An undefined symbol with a value is a common one, and the value is its size.
	undefined := kind == machoUndefined && s.Value == 0 || kind == machoPrebound
	switch {
	case undefined && s.Desc&machoWeakReference != 0:
		return weak
	case undefined:
		return needed
	case s.Type&machoExternal != 0 && (f.header.Type == macho.TypeObj || s.Type&machoPrivateExternal == 0):
		return exported
	case s.Type&machoPrivateExternal != 0:
		return hidden
	}
	return local
}
