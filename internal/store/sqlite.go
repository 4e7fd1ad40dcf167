package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
	"github.com/pressly/goose/v3"
	"modernc.org/sqlite"
)

// sqliteReaders is more connections than the dashboard and the metrics can use at once.
const sqliteReaders = 8

var sqliteDialect = dialect{now: "CAST(unixepoch('subsec') * 1000 AS INTEGER)", pollInterval: time.Minute}

func openSQLite(ctx context.Context, path string, readOnly bool) (_ *Store, err error) {
	if _, err := os.Stat(path); err != nil && readOnly {
		return nil, err
	}
	if path, err = createAndResolve(path); err != nil {
		return nil, err
	}
	// With synchronous(FULL) each commit waits for the disk. With _txlock=immediate a write
	// takes the file's lock when it begins, so it cannot be refused the lock halfway through.
	settings := "&_pragma=journal_mode(WAL)&_pragma=synchronous(FULL)&_txlock=immediate"
	if readOnly {
		settings = "&mode=ro"
	}
	connector, err := sqlite.NewConnector(sqliteSource(path) + settings)
	if err != nil {
		return nil, err
	}
	fileLock := flock.New(path + ".lock")
	s := &Store{reader: sql.OpenDB(cachingConnector{connector}), writer: sql.OpenDB(cachingConnector{connector}), release: fileLock.Unlock, dialect: sqliteDialect}
	s.reader.SetMaxOpenConns(sqliteReaders)
	s.reader.SetMaxIdleConns(sqliteReaders)
	s.writer.SetMaxOpenConns(1)
	if !readOnly {
		if err := takeOwnership(ctx, s.writer, fileLock, path); err != nil {
			return nil, errors.Join(err, s.Close())
		}
	}
	return s, nil
}

// sqliteSource is the driver's name for a file. Further settings may follow, each after "&".
func sqliteSource(path string) string {
	return (&url.URL{Scheme: "file", Path: filepath.ToSlash(path)}).String() + "?_pragma=busy_timeout(5000)"
}

// takeOwnership locks the file against other ci-bots, migrates it, and ends the last owner's leases.
func takeOwnership(ctx context.Context, db *sql.DB, fileLock *flock.Flock, path string) error {
	// The system frees this lock when the process dies, however it dies.
	if locked, err := fileLock.TryLock(); err != nil {
		return err
	} else if !locked {
		return fmt.Errorf("%s is in use by another ci-bot; replicas need PostgreSQL", path)
	}
	if err := migrate(ctx, goose.DialectSQLite3, db); err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	// Nobody else has the file, so any lease belongs to a process that has ended.
	_, err := db.ExecContext(ctx, `UPDATE work SET due = `+sqliteDialect.now+`, token = '' WHERE token <> ''`)
	return err
}

// createAndResolve creates the file if it is missing, and returns its resolved path.
func createAndResolve(path string) (string, error) {
	if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
		file, err := os.OpenFile(path, os.O_CREATE, 0o600)
		if err != nil {
			return "", err
		}
		if err := file.Close(); err != nil {
			return "", err
		}
	}
	return resolvePath(path)
}

// resolvePath returns the absolute path of a file or a folder, with no symbolic links in it.
func resolvePath(path string) (string, error) {
	path, err := filepath.EvalSymlinks(path)
	if err == nil {
		path, err = filepath.Abs(path)
	}
	if err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(path) // The working directory's path may contain a link too.
}
