package artifact

import (
	"encoding/binary"
	"errors"
	"slices"
)

// A Java class has the same magic, followed by a version of 45 or more.
const maxArchitectures = 32

func isUniversal(magic []byte) bool {
	return len(magic) == 8 && hasMagic(magic, "\xca\xfe\xba\xbe", "\xca\xfe\xba\xbf") &&
		binary.BigEndian.Uint32(magic[4:]) <= maxArchitectures
}

// readUniversal reads Apple's bundle of one library or archive for each architecture.
func readUniversal(s source, t *table) (string, error) {
	be := binary.BigEndian
	magic, err := s.magic()
	if err != nil {
		return "", err
	}
	each, wide := 20, magic[3] == 0xbf
	if wide {
		each = 32
	}
	records, err := s.bytes(8, uint64(be.Uint32(magic[4:]))*uint64(each), "its list of architectures")
	if err != nil {
		return "", err
	}
	if len(records) == 0 {
		return "", malformed("its list of architectures is empty")
	}
	var format string
	for b := range slices.Chunk(records, each) {
		offset, size := uint64(be.Uint32(b[8:])), uint64(be.Uint32(b[12:]))
		if wide {
			offset, size = be.Uint64(b[8:]), be.Uint64(b[16:])
		}
		first, found := format == "", newTable()
		if format, err = readArchitecture(s, offset, size, found); errors.Is(err, ErrUnknownFormat) {
			return "", malformed("an architecture holds no library")
		} else if err != nil {
			return "", err
		}
		if err := t.addArchitecture(found, first); err != nil {
			return "", err
		}
	}
	return "universal " + format, nil
}

func readArchitecture(s source, offset, size uint64, t *table) (string, error) {
	part, err := s.part(offset, size, "an architecture")
	if err != nil {
		return "", err
	}
	magic, err := part.magic()
	if err != nil {
		return "", err
	}
	if read := readerFor(magic); read != nil {
		return read(part, t)
	}
	return "", ErrUnknownFormat
}
