package artifact

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
)

// source is a file, or a part of one, that checks each offset before it allocates.
type source struct {
	r          io.ReaderAt
	base, size uint64
	budget     *budget
}

// budget is the work that is left. Headers can point at the same bytes again and
// again, so offsets that are each in range do not bound the work.
type budget struct{ reads, names int64 }

var errOverlap = malformed("its tables refer to the same bytes over and over")

func newSource(r io.ReaderAt, size int64) source {
	size = max(size, 0)
	const slack = 1 << 20
	return source{r: r, size: uint64(size), budget: &budget{reads: 2*size + slack, names: 8*size + slack}}
}

func truncated(what string) error {
	return fmt.Errorf("the file is truncated or malformed: it ends before the end of %s", what)
}

func (s source) holds(offset, length uint64, what string) error {
	if offset > s.size || length > s.size-offset {
		return truncated(what)
	}
	return nil
}

func (s source) part(offset, length uint64, what string) (source, error) {
	return source{s.r, s.base + offset, length, s.budget}, s.holds(offset, length, what)
}

func (s source) magic() ([]byte, error) { return s.bytes(0, min(s.size, 8), "its header") }

func (s source) bytes(offset, length uint64, what string) ([]byte, error) {
	if err := s.holds(offset, length, what); err != nil {
		return nil, err
	}
	if length > MaxTable {
		return nil, overLimit(MaxTable>>20, "MiB for "+what)
	}
	if s.budget.reads -= int64(length); s.budget.reads < 0 {
		return nil, errOverlap
	}
	data := make([]byte, length)
	n, err := s.r.ReadAt(data, int64(s.base+offset))
	switch {
	case n == len(data):
		return data, nil
	case errors.Is(err, io.EOF):
		return nil, truncated(what)
	}
	return nil, fmt.Errorf("the file could not be read: %w", err)
}

// symbols reads a table of count records.
func (s source) symbols(offset, count, each uint64) ([]byte, error) {
	const what = "its symbol table"
	if err := s.holds(offset, count*each, what); err != nil {
		return nil, err
	}
	if count > MaxSymbols {
		return nil, overLimit(MaxSymbols, "symbols")
	}
	return s.bytes(offset, count*each, what)
}

// record fills one fixed-size struct, or a slice of them.
func (s source) record(offset uint64, order binary.ByteOrder, into any, what string) error {
	data, err := s.bytes(offset, uint64(binary.Size(into)), what)
	if err == nil {
		_, err = binary.Decode(data, order, into)
	}
	return err
}

// name returns the text at offset in a table of names that each end in a zero.
func (s source) name(names []byte, offset uint64) ([]byte, error) {
	if offset > uint64(len(names)) {
		return nil, malformed("a name lies outside its table")
	}
	name := untilZero(names[offset:min(offset+MaxName+1, uint64(len(names)))])
	if len(name) > MaxName {
		return nil, overLimit(MaxName, "bytes for one name")
	}
	if s.budget.names -= int64(len(name)); s.budget.names < 0 {
		return nil, errOverlap
	}
	return name, nil
}

func untilZero(field []byte) []byte {
	text, _, _ := bytes.Cut(field, []byte{0})
	return text
}
