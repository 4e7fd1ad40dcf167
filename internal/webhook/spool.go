package webhook

import (
	"container/list"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"sync"

	"golang.org/x/sync/semaphore"
)

const (
	// maxInMemory is how much of a body is held in memory before its signature is known.
	// Nearly all of GitHub's deliveries are smaller.
	maxInMemory = 64 << 10
	// maxOnDisk bounds the temporary files of all larger bodies together.
	maxOnDisk = 1 << 30
)

// errNoRoom says that a body could not be kept until its end.
var errNoRoom = errors.New("there is no room for the delivery")

// Spool holds bodies while they arrive. Anyone can send one, and a signature can be
// checked only at the body's end, so large ones wait on disk and not in memory.
//
// A body is charged for the bytes that have arrived, not for those that it announces.
// When the files reach maxOnDisk, the body that began first is dropped. So senders
// that stall cannot keep a newer delivery out, as they could if it had to wait its turn.
type Spool struct {
	limit  int64
	loaded *semaphore.Weighted // bytes of large, signed bodies in memory

	mu    sync.Mutex
	used  int64
	files list.List // of *spoolFile, the oldest first
}

// NewSpool returns an empty spool. A process keeps the same one across reloads of its config.
func NewSpool() *Spool { return &Spool{limit: maxOnDisk, loaded: semaphore.NewWeighted(MaxBody)} }

// body is a delivery's whole body, which is not yet known to be signed.
type body struct {
	head []byte
	file *spoolFile // all of it, if it is larger than its head
}

// readBody reads a body to its end. If the spool drops the body meanwhile, it calls interrupt, which must make a
// blocked read of from fail. The caller must close the result.
func (s *Spool) readBody(from io.Reader, contentLength int64, interrupt func()) (body, error) {
	size := int64(maxInMemory)
	if contentLength >= 0 {
		size = min(size, contentLength+1) // The extra byte lets the loop below reach EOF.
	}
	head := make([]byte, size)
	for filled := 0; filled < len(head); {
		n, err := from.Read(head[filled:])
		if filled += n; errors.Is(err, io.EOF) {
			return body{head: head[:filled]}, nil
		} else if err != nil {
			return body{}, err
		}
	}
	file, err := s.create(interrupt)
	if err != nil {
		return body{}, err
	}
	if _, err = file.Write(head); err == nil {
		_, err = io.CopyBuffer(file, from, head)
	}
	if err != nil {
		if file.close() {
			err = errNoRoom
		}
		return body{}, err
	}
	return body{file: file}, nil
}

// withBytes calls read with a body's bytes. Large bodies wait for a share of memory, so the caller must have checked
// the signature first.
func (s *Spool) withBytes(ctx context.Context, b body, read func([]byte)) error {
	if b.file == nil {
		read(b.head)
		return nil
	}
	if err := s.loaded.Acquire(ctx, b.file.size); err != nil {
		return err
	}
	defer s.loaded.Release(b.file.size)
	whole := make([]byte, b.file.size)
	if _, err := b.file.disk.ReadAt(whole, 0); err != nil {
		return fmt.Errorf("%w: %w", errNoRoom, err)
	}
	read(whole)
	return nil
}

func (b body) close() {
	if b.file != nil {
		b.file.close()
	}
}

// spoolFile is one body on disk.
type spoolFile struct {
	spool     *Spool
	disk      *os.File
	interrupt func()

	// Changed only under the spool's lock.
	size  int64
	place *list.Element // nil once it is closed or dropped
}

func (s *Spool) create(interrupt func()) (*spoolFile, error) {
	disk, err := os.CreateTemp("", "ci-bot-delivery-")
	if err != nil {
		return nil, fmt.Errorf("%w: %w", errNoRoom, err)
	}
	// With no name, the file goes when it is closed, or when the process is killed.
	if err := os.Remove(disk.Name()); err != nil {
		return nil, fmt.Errorf("%w: %w", errNoRoom, errors.Join(err, disk.Close()))
	}
	f := &spoolFile{spool: s, disk: disk, interrupt: interrupt}
	s.mu.Lock()
	defer s.mu.Unlock()
	f.place = s.files.PushBack(f)
	return f, nil
}

func (f *spoolFile) Write(p []byte) (int, error) {
	f.reserve(int64(len(p)))
	n, err := f.disk.Write(p) // which fails if the file has been dropped
	if err != nil {
		err = fmt.Errorf("%w: %w", errNoRoom, err)
	}
	return n, err
}

// reserve makes room for more of the file, by dropping the oldest files: it may be one of them.
func (f *spoolFile) reserve(more int64) {
	s := f.spool
	s.mu.Lock()
	defer s.mu.Unlock()
	if f.place == nil {
		return
	}
	f.size += more
	for s.used += more; s.used > s.limit; {
		oldest := s.files.Front().Value.(*spoolFile)
		oldest.release()
		oldest.interrupt()
	}
}

// close gives the file's room back, and reports whether it had been dropped.
func (f *spoolFile) close() (dropped bool) {
	f.spool.mu.Lock()
	defer f.spool.mu.Unlock()
	if dropped = f.place == nil; !dropped {
		f.release()
	}
	return dropped
}

func (f *spoolFile) release() {
	f.spool.files.Remove(f.place)
	f.spool.used, f.place = f.spool.used-f.size, nil
	f.disk.Close()
}
