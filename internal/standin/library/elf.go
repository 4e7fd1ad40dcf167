package library

import (
	"debug/elf"
	"encoding/binary"
)

// The sections, in the order of their headers.
const (
	elfDynsym = iota + 1
	elfDynstr
	elfDynamic
	elfSymtab
	elfShstrtab
	elfText
	elfSections
)

// ELF returns a shared object for x86-64.
func ELF(size int, exported, hidden, undefined []string) []byte {
	return padded(size, len(exported)+len(hidden), func(text, each uint64) []byte {
		strings, titles := names{0}, names{0}
		symbols := []elf.Sym64{{}}
		for _, name := range hidden {
			symbols = append(symbols, elf.Sym64{Name: strings.add(name), Info: elf.ST_INFO(elf.STB_LOCAL, elf.STT_FUNC), Other: byte(elf.STV_HIDDEN), Shndx: elfText, Size: each})
		}
		for _, name := range exported {
			symbols = append(symbols, elf.Sym64{Name: strings.add(name), Info: elf.ST_INFO(elf.STB_GLOBAL, elf.STT_FUNC), Shndx: elfText, Size: each})
		}
		for _, name := range undefined {
			symbols = append(symbols, elf.Sym64{Name: strings.add(name), Info: elf.ST_INFO(elf.STB_GLOBAL, elf.STT_NOTYPE)})
		}
		locals := 1 + len(hidden)

		// The headers come first and the text last, so that only its size varies.
		// Each section is at the address of its offset.
		const programsAt, sectionsAt = 64, 64 + 2*56
		var sections [elfSections]elf.Section64
		end := uint64(sectionsAt + binary.Size(sections))
		for i, title := range []string{".dynsym", ".dynstr", ".dynamic", ".symtab", ".shstrtab", ".text"} {
			sections[i+1].Name = titles.add(title)
		}
		place := func(index int, kind elf.SectionType, flags elf.SectionFlag, size int) *elf.Section64 {
			s := &sections[index]
			s.Type, s.Flags, s.Off, s.Size, s.Addralign = uint32(kind), uint64(flags), (end+7)&^7, uint64(size), 8
			if flags != 0 {
				s.Addr = s.Off
			}
			end = s.Off + s.Size
			return s
		}
		dynsym := place(elfDynsym, elf.SHT_DYNSYM, elf.SHF_ALLOC, (len(symbols)-len(hidden))*elf.Sym64Size)
		dynsym.Link, dynsym.Info, dynsym.Entsize = elfDynstr, 1, elf.Sym64Size
		dynstr := place(elfDynstr, elf.SHT_STRTAB, elf.SHF_ALLOC, len(strings))
		tags := []elf.Dyn64{
			{Tag: int64(elf.DT_SYMTAB), Val: dynsym.Addr}, {Tag: int64(elf.DT_SYMENT), Val: elf.Sym64Size},
			{Tag: int64(elf.DT_STRTAB), Val: dynstr.Addr}, {Tag: int64(elf.DT_STRSZ), Val: dynstr.Size}, {},
		}
		dynamic := place(elfDynamic, elf.SHT_DYNAMIC, elf.SHF_ALLOC, binary.Size(tags))
		dynamic.Link, dynamic.Entsize = elfDynstr, 16
		symtab := place(elfSymtab, elf.SHT_SYMTAB, 0, binary.Size(symbols))
		symtab.Link, symtab.Info, symtab.Entsize = elfDynstr, uint32(locals), elf.Sym64Size
		place(elfShstrtab, elf.SHT_STRTAB, 0, len(titles))
		code := place(elfText, elf.SHT_PROGBITS, elf.SHF_ALLOC|elf.SHF_EXECINSTR, int(text))
		for i := range len(hidden) + len(exported) {
			symbols[i+1].Value = code.Addr + uint64(i)*each
		}

		file := make([]byte, end)
		put(file[:0],
			elf.Header64{
				Ident: [elf.EI_NIDENT]byte{0x7f, 'E', 'L', 'F', byte(elf.ELFCLASS64), byte(elf.ELFDATA2LSB), byte(elf.EV_CURRENT)},
				Type:  uint16(elf.ET_DYN), Machine: uint16(elf.EM_X86_64), Version: uint32(elf.EV_CURRENT),
				Ehsize: 64, Phoff: programsAt, Phentsize: 56, Phnum: 2,
				Shoff: sectionsAt, Shentsize: 64, Shnum: elfSections, Shstrndx: elfShstrtab,
			},
			elf.Prog64{Type: uint32(elf.PT_LOAD), Flags: uint32(elf.PF_R | elf.PF_X), Filesz: end, Memsz: end, Align: 4096},
			elf.Prog64{
				Type: uint32(elf.PT_DYNAMIC), Flags: uint32(elf.PF_R), Align: 8,
				Off: dynamic.Off, Vaddr: dynamic.Addr, Paddr: dynamic.Addr, Filesz: dynamic.Size, Memsz: dynamic.Size,
			},
			sections)
		copy(file[dynsym.Off:], put(nil, symbols[0], symbols[locals:]))
		copy(file[dynstr.Off:], strings)
		copy(file[dynamic.Off:], put(nil, tags))
		copy(file[symtab.Off:], put(nil, symbols))
		copy(file[sections[elfShstrtab].Off:], titles)
		return file
	})
}
