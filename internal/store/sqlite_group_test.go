package store

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"runtime"
	"sync"
	"testing"

	"ci-bot/internal/testenv"
)

// together has the writes join one group: they all wait behind a first, which is held open.
func together(t *testing.T, s *Store, writes ...func() error) []error {
	writer, results := s.engine.(*sqliteEngine).writer, make([]error, len(writes)+1)
	var all sync.WaitGroup
	results[0] = s.write(t.Context(), func(t *tx) error {
		for i, write := range writes {
			all.Go(func() { results[i+1] = write() })
			for writer.waiting.Load() <= int64(i) {
				runtime.Gosched()
			}
		}
		return t.lock("first")
	})
	all.Wait()
	return results
}

func TestAWriteInAGroupFailsAloneAndReturnsOnlyOnceCommitted(t *testing.T) {
	s := open(t, filepath.Join(t.TempDir(), "ci-bot.db"))
	write := func(name string, then func() error) func() error {
		return func() (err error) {
			defer func() {
				if fault := recover(); fault != nil {
					err = fmt.Errorf("%v", fault)
				}
			}()
			if err = s.write(t.Context(), func(t *tx) error { return errors.Join(t.lock(name), then()) }); err == nil {
				same(t, []string{"a", "d", "first"}, marks(t, s))
			}
			return err
		}
	}
	succeed := func() error { return nil }
	results := together(t, s, write("a", succeed), write("b", func() error { return errors.New("fails") }), write("c", func() error { panic("panics") }), write("d", succeed))
	same(t, "[<nil> <nil> fails panics <nil>]", fmt.Sprint(results))
}

func TestADurableWriteWaitsForTheDiskWhateverCameBefore(t *testing.T) {
	s := open(t, filepath.Join(t.TempDir(), "ci-bot.db"))
	const normal, full = 1, 2
	var modes []int
	var all sync.WaitGroup
	var write func(keeps ...keeping)
	write = func(keeps ...keeping) { // each is under way when the next arrives
		err := s.commit(t.Context(), keeps[0], func(t *tx) error {
			modes = append(modes, 0)
			if len(keeps) > 1 {
				for all.Go(func() { write(keeps[1:]...) }); s.engine.(*sqliteEngine).writer.waiting.Load() == 0; {
					runtime.Gosched()
				}
			}
			return t.row(`SELECT synchronous FROM pragma_synchronous`).scan(&modes[len(modes)-1])
		})
		if err != nil {
			t.Error(err)
		}
	}
	for _, keeps := range [][]keeping{{durable}, {fleeting, durable, fleeting}, {fleeting}, {durable}} {
		write(keeps...)
		all.Wait()
	}
	same(t, []int{full, normal, full, full, normal, full}, modes)
}

// On a full disk SQLite may give the whole transaction up, as this write does.
func TestNoWriteOfALostGroupSucceeds(t *testing.T) {
	s := open(t, filepath.Join(t.TempDir(), "ci-bot.db"))
	results := together(t, s, func() error {
		return s.write(t.Context(), func(t *tx) error { return errors.Join(t.do("ROLLBACK"), errors.New("full")) })
	})
	same(t, [2]bool{true, true}, [2]bool{results[0] != nil, results[1] != nil})
	testenv.OK(t, s.write(t.Context(), func(t *tx) error { return t.lock("later") }))
	same(t, []string{"later"}, marks(t, s))
}

func TestAGroupEndsThoughItsNextWriteGivesUp(t *testing.T) {
	s := open(t, filepath.Join(t.TempDir(), "ci-bot.db"))
	var all sync.WaitGroup
	for i := range 300 {
		ctx, cancel := context.WithCancel(t.Context())
		all.Go(func() { _ = s.Wake(ctx, Drive, "x") }) // it may be too late to give up
		all.Go(cancel)
		testenv.OK(t, s.Wake(t.Context(), Drive, fmt.Sprint(i)))
		all.Wait()
	}
}
