package library

import (
	"debug/macho"
	"encoding/binary"
)

// From <mach-o/nlist.h> and <mach-o/loader.h>.
const (
	machoExternal        = 0x01
	machoInSection       = 0x0e
	machoPrivateExternal = 0x10
	machoIDDylib         = 0xd
	machoInstructions    = 0x80000400
)

// MachO returns a dylib for x86-64. It gives each name the platform's underscore.
func MachO(size int, exported, hidden, undefined []string) []byte {
	return padded(size, len(exported)+len(hidden), func(text, each uint64) []byte {
		const (
			installName = "libstandin.dylib\x00\x00\x00\x00\x00\x00\x00\x00"
			header      = 32
			segment     = 72
			section     = 80
			symtab      = 24
			dylib       = 24
			commands    = 2*segment + section + symtab + dylib + len(installName)
			textAt      = header + uint64(commands)
		)
		strings := names{0}
		var symbols []macho.Nlist64
		define := func(list []string, kind uint8) {
			for _, name := range list {
				symbols = append(symbols, macho.Nlist64{Name: strings.add("_" + name), Type: machoInSection | kind, Sect: 1, Value: textAt + uint64(len(symbols))*each})
			}
		}
		define(hidden, machoPrivateExternal)
		define(exported, machoExternal)
		for _, name := range undefined {
			symbols = append(symbols, macho.Nlist64{Name: strings.add("_" + name), Type: machoExternal})
		}
		symbolsAt, tables := textAt+text, uint64(binary.Size(symbols)+len(strings))

		file := make([]byte, symbolsAt, symbolsAt+tables)
		put(file[:0],
			macho.FileHeader{Magic: macho.Magic64, Cpu: macho.CpuAmd64, SubCpu: 3, Type: macho.TypeDylib, Ncmd: 4, Cmdsz: uint32(commands)}, uint32(0),
			macho.Segment64{Cmd: macho.LoadCmdSegment64, Len: segment + section, Name: title("__TEXT"), Memsz: symbolsAt, Filesz: symbolsAt, Maxprot: 5, Prot: 5, Nsect: 1},
			macho.Section64{Name: title("__text"), Seg: title("__TEXT"), Addr: textAt, Size: text, Offset: uint32(textAt), Flags: machoInstructions},
			macho.Segment64{Cmd: macho.LoadCmdSegment64, Len: segment, Name: title("__LINKEDIT"), Addr: symbolsAt, Memsz: tables, Offset: symbolsAt, Filesz: tables, Maxprot: 1, Prot: 1},
			macho.SymtabCmd{
				Cmd: macho.LoadCmdSymtab, Len: symtab, Symoff: uint32(symbolsAt), Nsyms: uint32(len(symbols)),
				Stroff: uint32(symbolsAt) + uint32(binary.Size(symbols)), Strsize: uint32(len(strings)),
			},
			macho.DylibCmd{Cmd: machoIDDylib, Len: uint32(dylib + len(installName)), Name: dylib}, []byte(installName))
		return append(put(file, symbols), strings...)
	})
}

func title(name string) (field [16]byte) {
	copy(field[:], name)
	return field
}
