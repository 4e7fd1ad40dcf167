// Package artifact reads what a built library exports, what it leaves undefined
// and where its bytes went: ELF, Mach-O, PE and static archives of their objects.
//
// The files come from a pull request's code. Whatever one holds, Read does not
// panic, works within the limits below and in proportion to the file's size, and
// fails with one plain sentence. That is why the tables are walked here, with
// only the record layouts of debug/elf, debug/macho and debug/pe: their readers
// load every name and relocation, and inflate sections, before any can be refused.
package artifact

import (
	"bytes"
	"errors"
	"fmt"
	"io"
)

// The limits. A file over one of them is refused.
const (
	MaxSize      = 4 << 30   // bytes of a file whose symbols are read
	MaxTable     = 512 << 20 // bytes of one table of symbols or names
	MaxSymbols   = 4_000_000 // different symbols, and entries of one table
	MaxName      = 1 << 20   // bytes of one symbol's name
	MaxNameBytes = 512 << 20 // bytes of all different names together
	MaxSections  = 1_000_000 // sections of one object
	MaxMembers   = 100_000   // members of an archive
)

// ErrUnknownFormat is the error for a file that is no binary, as opposed to a broken one.
var ErrUnknownFormat = errors.New("the file is not in a known format (ELF, Mach-O, PE or a static archive)")

var (
	errThin     = errors.New("the file is a thin archive, which only names its objects and does not hold them")
	errBitcode  = errors.New("the file holds compiler bitcode for link-time optimization, whose symbols cannot be read")
	errInternal = errors.New("the file is malformed in a way that the reader does not know")
)

// Symbol is a name in a binary.
type Symbol struct {
	Symbol    string `json:"symbol"`    // as nm prints it, without an ELF version
	Demangled string `json:"demangled"` // as in the source; of Microsoft's C++ names, without the types
}

// Binary is what Read found. Its lists are never nil, and its names are the
// file's own bytes: see Printable.
type Binary struct {
	Format string `json:"format"`
	Size   int64  `json:"size"`

	// Exported is what other code can link to: in a static archive every global
	// definition, since visibility binds only a shared library; in a universal
	// file what every architecture exports.
	Exported []Symbol `json:"exported"`
	// Undefined is what must come from elsewhere, weak references included.
	Undefined []Symbol `json:"undefined"`

	Sections   []Part `json:"sections"`   // largest first
	Namespaces []Part `json:"namespaces"` // largest first, two levels deep, as far as symbols tell

	exported []name  // in step with Exported
	needed   []name  // Undefined without the weak
	others   []entry // all that is not exported, demangled only to explain a fault
}

// Read reads the binary in the first size bytes of r.
func Read(r io.ReaderAt, size int64) (binary *Binary, err error) {
	defer func() {
		// A bug in the handling of an offset must not take the service down.
		if recover() != nil {
			binary, err = nil, errInternal
		}
	}()
	file := newSource(r, size)
	magic, err := file.magic()
	if err != nil {
		return nil, err
	}
	read := readerFor(magic)
	if isUniversal(magic) {
		read = readUniversal
	}
	if read == nil {
		return nil, ErrUnknownFormat
	}
	if size > MaxSize {
		return nil, overLimit(MaxSize>>30, "GiB for reading symbols")
	}
	found := newTable()
	format, err := read(file, found)
	if err != nil {
		return nil, err
	}
	return found.binary(format, size), nil
}

// A reader adds one file's contents to a table, and names its format.
type reader func(source, *table) (format string, err error)

func readerFor(magic []byte) reader {
	switch {
	case hasMagic(magic, archiveMagic):
		return readArchive
	case hasMagic(magic, "!<thin>\n"):
		return refuse(errThin)
	case hasMagic(magic, "MZ"):
		return readPE
	}
	return objectReaderFor(magic)
}

// objectReaderFor knows the formats that occur both alone and in an archive.
func objectReaderFor(magic []byte) reader {
	switch {
	case hasMagic(magic, "\x7fELF"):
		return readELF
	case hasMagic(magic, "\xce\xfa\xed\xfe", "\xcf\xfa\xed\xfe", "\xfe\xed\xfa\xce", "\xfe\xed\xfa\xcf"):
		return readMachO
	case hasMagic(magic, "BC\xc0\xde", "\xde\xc0\x17\x0b"):
		return refuse(errBitcode)
	}
	return nil
}

func refuse(err error) reader {
	return func(source, *table) (string, error) { return "", err }
}

func hasMagic(start []byte, magics ...string) bool {
	for _, magic := range magics {
		if bytes.HasPrefix(start, []byte(magic)) {
			return true
		}
	}
	return false
}

func malformed(cause string) error { return errors.New("the file is malformed: " + cause) }

func overLimit(limit int, unit string) error {
	return fmt.Errorf("the file is over the limit of %d %s", limit, unit)
}
