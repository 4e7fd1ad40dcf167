// Package library writes small shared libraries without a compiler, for builds
// that only pretend. Tools such as nm read their symbols; they hold no code, and
// are not meant to be loaded.
//
// Names are given as the linker has them on Linux, so those of C++ are mangled.
// A library has exactly the size asked for, unless its tables alone need more.
// The padding is its text section, shared evenly among the names that it defines.
package library

import "encoding/binary"

// put appends fixed-size records.
func put(file []byte, records ...any) []byte {
	for _, record := range records {
		var err error
		if file, err = binary.Append(file, binary.LittleEndian, record); err != nil {
			panic(err) // only a type without a fixed size gets here
		}
	}
	return file
}

// names is a table of strings that each end in a zero.
type names []byte

func (n *names) add(name string) uint32 {
	offset := len(*n)
	*n = append(append(*n, name...), 0)
	return uint32(offset)
}

// padded builds a file twice: the first tells how much text makes up the size.
func padded(size, defined int, build func(text, each uint64) []byte) []byte {
	least := max(defined, 1)
	text := least + max(size-len(build(uint64(least), 1)), 0)
	return build(uint64(text), uint64(text/least))
}
