package artifact

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

const (
	archiveMagic  = "!<arch>\n"
	memberHeader  = 60
	maxMemberName = 4096
)

// archive is a static library: GNU's, BSD's and Microsoft's differ only in how
// they store long names and their index.
type archive struct {
	source
	longNames     []byte
	indexed       bool
	format        string // of its objects
	hasNonObjects bool   // it has members that are no objects
}

func readArchive(s source, t *table) (string, error) {
	a := &archive{source: s}
	for at, count := uint64(len(archiveMagic)), 0; at < s.size; count++ {
		if count == MaxMembers {
			return "", overLimit(MaxMembers, "members")
		}
		name, member, err := a.member(at)
		if err != nil {
			return "", err
		}
		if err := a.add(t, name, member); err != nil {
			return "", err
		}
		at = member.base + member.size - s.base
		at += at % 2
	}
	if a.format == "" && a.hasNonObjects { // a Debian package, say
		return "", ErrUnknownFormat
	}
	return strings.TrimSpace(a.format + " static archive"), nil
}

func (a *archive) member(at uint64) (string, source, error) {
	header, err := a.bytes(at, memberHeader, "a member's header")
	if err != nil {
		return "", source{}, err
	}
	size, err := strconv.ParseUint(string(bytes.TrimSpace(header[48:58])), 10, 64)
	if err != nil || string(header[58:]) != "`\n" {
		return "", source{}, malformed("a member of the archive has no valid header")
	}
	member, err := a.part(at+memberHeader, size, "a member")
	if err != nil {
		return "", source{}, err
	}
	name := string(bytes.TrimSpace(header[:16]))
	if length, ok := numberAfter(name, "#1/"); ok { // BSD: the name comes before the data
		if length > min(size, maxMemberName) {
			return "", source{}, malformed("a member's name is too long")
		}
		text, err := member.bytes(0, length, "a member's name")
		member.base, member.size = member.base+length, size-length
		return string(untilZero(text)), member, err
	}
	if offset, ok := numberAfter(name, "/"); ok && offset < uint64(len(a.longNames)) {
		text, _, _ := bytes.Cut(a.longNames[offset:min(offset+maxMemberName, uint64(len(a.longNames)))], []byte("\n"))
		name = string(untilZero(text))
	}
	return name, member, nil
}

func numberAfter(text, prefix string) (uint64, bool) {
	digits, ok := strings.CutPrefix(text, prefix)
	number, err := strconv.ParseUint(digits, 10, 32)
	return number, ok && err == nil
}

func (a *archive) add(t *table, name string, member source) (err error) {
	switch {
	case name == "//":
		a.longNames, err = member.bytes(0, member.size, "its members' names")
		return err
	case name == "/" || name == "/SYM64/" || strings.HasPrefix(name, "__.SYMDEF"):
		return a.checkIndex(name, member)
	case strings.HasPrefix(name, "/<"): // Microsoft's further indexes
		return nil
	}
	name = strings.TrimSuffix(name, "/")
	magic, err := member.magic()
	if err != nil {
		return err
	}
	read := objectReaderFor(magic)
	switch {
	case read != nil:
	case isCOFF(magic):
		read = readCOFF
	case strings.HasSuffix(name, ".o") || strings.HasSuffix(name, ".obj"):
		read = refuse(malformed("an object is in no known format"))
	default: // linkers pass over these too
		a.hasNonObjects = true
		return nil
	}
	if a.format, err = read(member, t); err != nil {
		name = name[strings.LastIndexAny(name, `/\`)+1:]
		return fmt.Errorf("%w (in the member %.60s)", err, unusual.ReplaceAllString(name, "?"))
	}
	return nil
}

var unusual = regexp.MustCompile(`[^\w.+-]`)

// checkIndex detects an archive that was truncated between two members. Such a file is well formed, except
// that its index points past its end.
func (a *archive) checkIndex(name string, member source) error {
	if a.indexed { // Microsoft's second index repeats the first
		return nil
	}
	a.indexed = true
	index, err := member.bytes(0, member.size, "its index")
	if err != nil {
		return err
	}
	bsd, word := name[0] != '/', 4
	var order binary.ByteOrder = binary.BigEndian
	if bsd {
		order = le
	}
	if strings.Contains(name, "64") {
		word = 8
	}
	number := func(b []byte) uint64 {
		if word == 8 {
			return order.Uint64(b)
		}
		return uint64(order.Uint32(b))
	}
	if len(index) < word {
		return nil
	}
	count, each := number(index), word
	if bsd { // pairs of a name and an offset, after their length in bytes
		each *= 2
		count /= uint64(each)
	}
	if count > uint64((len(index)-word)/each) {
		return nil // the index has another byte order, so it cannot be checked
	}
	for record := range slices.Chunk(index[word:][:count*uint64(each)], each) {
		if err := a.holds(number(record[each-word:]), memberHeader, "the members in its index"); err != nil {
			return err
		}
	}
	return nil
}
