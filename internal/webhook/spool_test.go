package webhook

import (
	"bytes"
	"errors"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"testing"
	"testing/iotest"

	"ci-bot/internal/testenv"
)

func TestABodyComesBackWholeAtEverySize(t *testing.T) {
	folder := t.TempDir()
	t.Setenv("TMPDIR", folder)
	s, random := NewSpool(), rand.NewChaCha8([32]byte{})
	for _, size := range []int{0, 1, maxInMemory - 1, maxInMemory, maxInMemory + 1, 3*maxInMemory + 7, MaxBody} {
		sent := make([]byte, size)
		testenv.Must(random.Read(sent))(t)
		for _, contentLength := range []int64{int64(size), -1} {
			b := testenv.Must(s.readBody(iotest.HalfReader(bytes.NewReader(sent)), contentLength, func() { t.Error("interrupted") }))(t)
			var got []byte
			testenv.OK(t, s.withBytes(t.Context(), b, func(whole []byte) { got = whole }))
			if names := testenv.Must(os.ReadDir(folder))(t); !bytes.Equal(got, sent) || len(names) > 0 {
				t.Errorf("%d bytes came back as %d, and left %v", size, len(got), names)
			}
			b.close()
		}
		if _, err := s.readBody(io.MultiReader(bytes.NewReader(sent), iotest.ErrReader(io.ErrUnexpectedEOF)), -1, nil); !errors.Is(err, io.ErrUnexpectedEOF) {
			t.Errorf("cut short after %d bytes: %v", size, err)
		}
	}
	if s.used != 0 || s.files.Len() != 0 {
		t.Errorf("%d bytes in %d files are still charged", s.used, s.files.Len())
	}
}

func TestStalledBodiesGiveWayOldestFirst(t *testing.T) {
	const size = 2 * maxInMemory
	s := NewSpool()
	s.limit = 3 * size
	var senders [3]*io.PipeWriter
	var ends [3]chan error
	for i := range senders {
		var from *io.PipeReader
		from, senders[i] = io.Pipe()
		ends[i] = make(chan error, 1)
		go func() {
			b, err := s.readBody(from, MaxBody, func() { from.CloseWithError(os.ErrDeadlineExceeded) })
			b.close()
			ends[i] <- err
		}()
		testenv.Must(senders[i].Write(make([]byte, size)))(t)
		testenv.Must(senders[i].Write(nil))(t) // which returns once the rest is on disk
	}
	testenv.Must(s.readBody(bytes.NewReader(make([]byte, 2*size)), 2*size, nil))(t).close()
	testenv.OK(t, senders[2].Close())
	for i, want := range []error{errNoRoom, errNoRoom, nil} {
		if err := <-ends[i]; !errors.Is(err, want) {
			t.Errorf("body %d ended with %v, not %v", i, err, want)
		}
	}
}

func TestOnlyLargeBodiesNeedTheDisk(t *testing.T) {
	t.Setenv("TMPDIR", filepath.Join(t.TempDir(), "missing"))
	for size, want := range map[int64]error{maxInMemory - 1: nil, maxInMemory: errNoRoom} {
		if _, err := NewSpool().readBody(bytes.NewReader(make([]byte, size)), size, nil); !errors.Is(err, want) {
			t.Errorf("%d bytes: %v", size, err)
		}
	}
}
