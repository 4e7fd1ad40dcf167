package store

import (
	"context"
	"database/sql"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/gofrs/flock"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"
	"github.com/pressly/goose/v3"
	"github.com/pressly/goose/v3/lock"
	_ "modernc.org/sqlite" // the driver "sqlite"
)

//go:embed migrations/*.sql
var migrations embed.FS

// Open opens a SQLite file or a postgres:// URL, and brings its schema up to date.
func Open(ctx context.Context, database string) (*Store, error) { return connect(ctx, database, false) }

// Peek opens a database for reading, beside the ci-bot that serves it.
func Peek(ctx context.Context, database string) (*Store, error) { return connect(ctx, database, true) }

func connect(ctx context.Context, database string, peek bool) (*Store, error) {
	s := &Store{peek: peek, bells: map[Kind]chan struct{}{}, release: func() error { return nil }}
	for _, kind := range kinds {
		s.bells[kind] = make(chan struct{}, 1)
	}
	open := s.openSQLite
	switch scheme, _, isURL := strings.Cut(database, "://"); {
	case scheme == "postgres" || scheme == "postgresql":
		open = s.openPostgres
	case isURL || database == "":
		return nil, errors.New("the database must be a SQLite file's path or a postgres:// URL")
	}
	if err := open(ctx, database); err != nil {
		if s.reader != nil {
			return nil, errors.Join(err, s.Close())
		}
		return nil, errors.Join(err, s.release())
	}
	return s, nil
}

func (s *Store) openSQLite(ctx context.Context, path string) error {
	if _, err := os.Stat(path); err != nil && s.peek {
		return err
	}
	path, err := realPath(path)
	if err != nil {
		return err
	}
	source := (&url.URL{Scheme: "file", Path: filepath.ToSlash(path)}).String() + "?_pragma=busy_timeout(5000)"
	s.dialect = dialect{now: "CAST(unixepoch('subsec') * 1000 AS INTEGER)", poll: time.Minute}
	if s.peek {
		s.reader, err = sql.Open("sqlite", source+"&mode=ro")
		s.writer = s.reader
		return err
	}

	// The system frees this lock when the process dies, however it dies.
	guard := flock.New(path + ".lock")
	if locked, err := guard.TryLock(); err != nil {
		return err
	} else if !locked {
		return fmt.Errorf("%s is in use by another ci-bot; replicas need PostgreSQL", path)
	}
	s.release = guard.Unlock

	source += "&_pragma=journal_mode(WAL)&_pragma=synchronous(FULL)"
	if s.writer, err = sql.Open("sqlite", source+"&_txlock=immediate"); err != nil {
		return err
	}
	if s.reader, err = sql.Open("sqlite", source); err != nil {
		return err
	}
	s.writer.SetMaxOpenConns(1)
	s.reader.SetMaxOpenConns(4)
	s.reader.SetMaxIdleConns(4)
	if err := s.migrate(ctx, goose.DialectSQLite3); err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	// Nobody else has the file, so any lease is a dead process's.
	return s.write(ctx, func(t *tx) error { return t.do(`UPDATE work SET due = 0, token = '' WHERE token <> ''`) })
}

// realPath creates the file if need be, and gives the one name that all links to it lead to.
func realPath(path string) (string, error) {
	if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
		file, err := os.OpenFile(path, os.O_CREATE, 0o600)
		if err != nil {
			return "", err
		}
		if err := file.Close(); err != nil {
			return "", err
		}
	}
	path, err := filepath.EvalSymlinks(path)
	if err != nil {
		return "", err
	}
	return filepath.Abs(path)
}

func (s *Store) openPostgres(ctx context.Context, address string) error {
	settings, err := pgx.ParseConfig(address)
	if err != nil {
		return errors.New("the PostgreSQL URL cannot be read (it is not shown, as it may hold a password)")
	}
	if settings.ConnectTimeout == 0 {
		settings.ConnectTimeout = timeout
	}
	// A frozen replica must not keep rows locked against the others.
	settings.RuntimeParams["idle_in_transaction_session_timeout"] = "5s"
	s.writer = stdlib.OpenDB(*settings)
	s.reader = s.writer
	s.writer.SetMaxOpenConns(10)
	s.writer.SetMaxIdleConns(10)
	s.dialect = dialect{
		now:        "(extract(epoch FROM statement_timestamp()) * 1000)::bigint",
		skipLocked: "FOR UPDATE SKIP LOCKED",
		snapshot:   sql.LevelRepeatableRead,
		poll:       time.Second,
	}
	if s.peek {
		return nil
	}
	// One replica migrates; the others wait for it, for up to ten minutes.
	locker, err := lock.NewPostgresSessionLocker(lock.WithLockTimeout(1, 600))
	if err != nil {
		return err
	}
	conn, err := s.writer.Conn(ctx)
	if err != nil {
		return err
	}
	defer conn.Close()
	if err := locker.SessionLock(ctx, conn); err != nil {
		return err
	}
	return errors.Join(s.migrate(ctx, goose.DialectPostgres), locker.SessionUnlock(ctx, conn))
}

func (s *Store) migrate(ctx context.Context, dialect goose.Dialect) error {
	files, err := fs.Sub(migrations, "migrations")
	if err != nil {
		return err
	}
	provider, err := goose.NewProvider(dialect, s.writer, files)
	if err != nil {
		return err
	}
	current, known, err := provider.GetVersions(ctx)
	if err != nil {
		return err
	}
	if current > known {
		return fmt.Errorf("the database has schema version %d, newer than this ci-bot's %d: upgrade ci-bot, or restore a backup", current, known)
	}
	_, err = provider.Up(ctx)
	return err
}
