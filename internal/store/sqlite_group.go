package store

import (
	"context"
	"errors"
	"sync/atomic"
	"time"
)

// maxGroup bounds how many writes the first of a group waits for.
const maxGroup = 32

// groupWriter lets writes that arrive together share one of SQLite's commits,
// and so one wait for the disk. Each runs within a savepoint, so that it fails
// alone; none returns before the commit. There is no timer: a write that nobody
// is waiting behind commits at once.
type groupWriter struct {
	turn      chan *sqliteConn // holds the connection while nobody has it
	committed chan struct{}    // tells that there has been a commit
	waiting   atomic.Int64

	// Guarded by turn.
	open *group
	keep keeping // as the connection is set
}

type group struct {
	size  int
	ended chan struct{}
	err   error
}

func newGroupWriter(conn *sqliteConn) *groupWriter {
	w := &groupWriter{turn: make(chan *sqliteConn, 1), committed: make(chan struct{}, 1), keep: durable}
	w.turn <- conn
	return w
}

var errBusy = errors.New("the database is too busy")

// take waits for a connection.
func take(ctx context.Context, from chan *sqliteConn) (*sqliteConn, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	select {
	case conn := <-from:
		return conn, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	case <-time.After(timeout):
		return nil, errBusy
	}
}

func (w *groupWriter) write(ctx context.Context, keep keeping, body func(session) error) error {
	w.waiting.Add(1)
	conn, err := take(ctx, w.turn)
	if w.waiting.Add(-1); err != nil {
		go func() { w.handOn(<-w.turn) }() // a group may have been left open for this write
		return err
	}
	joined, err := w.join(conn, keep, body)
	if err != nil {
		return err
	}
	<-joined.ended
	return joined.err
}

func (w *groupWriter) join(conn *sqliteConn, keep keeping, body func(session) error) (joined *group, err error) {
	defer w.handOn(conn)
	if w.open != nil && w.keep == fleeting && keep == durable {
		w.end(conn)
	}
	if w.open == nil {
		if err := w.begin(conn, keep); err != nil {
			return nil, err
		}
	}
	joined = w.open
	joined.size++
	if joined.err = conn.control("SAVEPOINT write"); joined.err != nil {
		return nil, joined.err
	}
	kept := false
	defer func() { // after a panic too
		// These fail where SQLite has given up the whole transaction, as on a full disk.
		if !kept {
			joined.err = conn.control("ROLLBACK TO write")
		}
		joined.err = errors.Join(joined.err, conn.control("RELEASE write"))
	}()
	err = body(conn)
	kept = err == nil
	return joined, err
}

// synchronous sets whether commits wait for the disk. With a log, neither way can corrupt the file.
var synchronous = map[keeping]string{durable: "PRAGMA synchronous = FULL", fleeting: "PRAGMA synchronous = NORMAL"}

func (w *groupWriter) begin(conn *sqliteConn, keep keeping) error {
	if keep != w.keep {
		// Not as a prepared statement: a pragma acts when it is compiled.
		if _, err := conn.raw.ExecContext(context.Background(), synchronous[keep]); err != nil {
			return err
		}
		w.keep = keep
	}
	err := conn.control("BEGIN IMMEDIATE")
	if err == nil {
		w.open = &group{ended: make(chan struct{})}
	}
	return err
}

func (w *groupWriter) end(conn *sqliteConn) {
	g := w.open
	if g.err == nil {
		g.err = conn.control("COMMIT")
	}
	if g.err != nil {
		_ = conn.control("ROLLBACK") // SQLite may have done it already
	}
	w.open = nil
	close(g.ended)
	ring(w.committed)
}

// handOn gives the connection up, and ends the group unless another write is about to join it.
func (w *groupWriter) handOn(conn *sqliteConn) {
	if g := w.open; g != nil && (g.err != nil || g.size >= maxGroup || w.waiting.Load() == 0) {
		w.end(conn)
	}
	w.turn <- conn
}
