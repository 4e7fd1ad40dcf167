package diagnose

import (
	"bufio"
	"bytes"
	"errors"
	"io"
)

const (
	readBytes = 64 << 10
	// lineBytes is how much of a line is looked at: enough for a long path and a long symbol.
	lineBytes = 2048
	escape    = 0x1b
)

// eachLine hands on every line that is not blank once cleaned. The bytes are
// only good until visit returns.
func eachLine(r io.Reader, visit func([]byte)) error {
	reader := bufio.NewReaderSize(r, readBytes)
	var long, plain []byte
	for {
		raw, err := reader.ReadSlice('\n')
		if errors.Is(err, bufio.ErrBufferFull) {
			long = append(long[:0], raw...)
			for errors.Is(err, bufio.ErrBufferFull) {
				raw, err = reader.ReadSlice('\n')
				// Progress can go on for megabytes before the message that overwrites it.
				if last := overwritten(raw); len(last) > 0 && bytes.IndexByte(bytes.TrimRight(raw, "\r\n"), '\r') >= 0 {
					long = append(long[:0], last...)
				} else if len(long) < readBytes {
					long = append(long, raw...)
				}
			}
			raw = long
		}
		if bytes.IndexByte(raw, escape) >= 0 {
			plain = appendPlain(plain[:0], raw)
			raw = plain
		}
		text := bytes.TrimRight(withoutTime(overwritten(raw)), " \t")
		if len(text) > 0 {
			visit(cutLine(text, lineBytes))
		}
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
	}
}

// overwritten gives what a terminal would be left with after carriage returns.
func overwritten(b []byte) []byte {
	for len(b) > 0 && (b[len(b)-1] == '\n' || b[len(b)-1] == '\r') {
		b = b[:len(b)-1]
	}
	if bytes.IndexByte(b, '\r') < 0 { // much faster than the search from the end
		return b
	}
	return b[bytes.LastIndexByte(b, '\r')+1:]
}

// appendPlain appends b without its escape sequences and console notes.
func appendPlain(to, b []byte) []byte {
	for {
		i := bytes.IndexByte(b, escape)
		if i < 0 {
			return append(to, b...)
		}
		to, b = append(to, b[:i]...), b[i+1:]
		switch {
		case bytes.HasPrefix(b, []byte("[8mha:")):
			_, b, _ = bytes.Cut(b, []byte("\x1b[0m"))
		case bytes.HasPrefix(b, []byte("]")): // a title or a link, as GCC puts around its options
			if end := bytes.IndexAny(b, "\a\x1b"); end >= 0 {
				b = bytes.TrimPrefix(b[end:], []byte("\a"))
			}
		default:
			lastParameter := byte('/')
			if bytes.HasPrefix(b, []byte("[")) {
				b, lastParameter = b[1:], '?'
			}
			for len(b) > 0 && b[0] >= ' ' && b[0] <= lastParameter {
				b = b[1:]
			}
			if len(b) > 0 && b[0] >= ' ' && b[0] <= '~' {
				b = b[1:]
			}
		}
	}
}

// timeShapes are the forms that Jenkins's Timestamper writes; 0 is any digit.
var timeShapes = []string{"[0000-00-00T00:00:00.000Z]", "[0000-00-00T00:00:00Z]", "00:00:00.000", "00:00:00"}

func withoutTime(b []byte) []byte {
	for _, shape := range timeShapes {
		if hasShape(b, shape) && (len(b) == len(shape) || b[len(shape)] == ' ') {
			return b[min(len(b), len(shape)+1):]
		}
	}
	return b
}

func hasShape(b []byte, shape string) bool {
	if len(b) < len(shape) {
		return false
	}
	for i := range len(shape) {
		if b[i] != shape[i] && (shape[i] != '0' || b[i]-'0' > 9) {
			return false
		}
	}
	return true
}

// levels are what loggers put in brackets, where a parallel branch puts its name.
var levels = map[string]bool{
	"debug": true, "info": true, "warn": true, "warning": true, "error": true, "fatal": true, "fail": true, "success": true,
	"DEBUG": true, "INFO": true, "WARN": true, "WARNING": true, "ERROR": true, "FATAL": true, "FAIL": true, "FAILED": true,
	"WARNINGS": true,
}

// branchLength is the length of a "[branch name] " prefix, or 0.
func branchLength(b []byte) int {
	if len(b) < 3 || b[0] != '[' || (b[1]|0x20)-'a' >= 26 {
		return 0
	}
	end := bytes.IndexByte(b[:min(len(b), 100)], ']')
	if end < 0 || end+1 < len(b) && b[end+1] != ' ' || levels[string(b[1:end])] || hasShape(b, "[gw0") {
		return 0
	}
	return min(end+2, len(b))
}

// withoutToolPrefix removes what a tool puts before each line of the programs that it runs: a time, the "#7 1.250 "
// of docker build, the "db-1 | " of docker compose, the "7: " of ctest --verbose and the "7>" of MSBuild.
func withoutToolPrefix(b []byte) []byte {
	for _, shape := range [...]string{"[00:00:00] ", "[0000-00-00 00:00:00] ", "0000-00-00T00:00:00.000Z ", "0000-00-00 00:00:00 "} {
		if hasShape(b, shape) {
			return b[len(shape):]
		}
	}
	if bar := bytes.IndexByte(b[:min(len(b), 40)], '|'); bar > 0 && bytes.HasPrefix(b[bar-1:], []byte(" | ")) {
		name := bytes.TrimRight(b[:bar], " ")
		if (bytes.HasSuffix(name, []byte("-1")) || bytes.HasSuffix(name, []byte("_1"))) && bytes.IndexByte(name, ' ') < 0 {
			return b[bar+2:]
		}
	}
	rest := bytes.TrimLeft(b, " ")
	if step, ok := bytes.CutPrefix(rest, []byte("#")); ok {
		rest = step
		for _, separator := range []byte(" . ") {
			after := withoutDigits(rest)
			if len(after) == len(rest) || len(after) == 0 || after[0] != separator {
				return b
			}
			rest = after[1:]
		}
		return rest
	}
	switch after := withoutDigits(rest); {
	case len(after) == len(rest):
	case bytes.HasPrefix(after, []byte(">")):
		return after[1:]
	case bytes.HasPrefix(after, []byte(": ")) && len(b)-len(rest) <= 1:
		return after[2:]
	}
	return b
}

func withoutDigits(b []byte) []byte {
	for len(b) > 0 && b[0]-'0' <= 9 {
		b = b[1:]
	}
	return b
}
