package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Backup copies a SQLite database, which may be in use, to a new file. The file
// gets its name only once it is whole and on disk.
func Backup(ctx context.Context, database, target string) error {
	if strings.Contains(database, "://") || postgresSettings.MatchString(database) {
		return errors.New("only a SQLite file can be copied; back PostgreSQL up with pg_dump")
	}
	source, err := resolvePath(database)
	if err != nil {
		return err
	}
	folder, err := resolvePath(filepath.Dir(target))
	if err != nil {
		return err
	}
	if err := checkUnused(target); err != nil {
		return err
	}
	target = filepath.Join(folder, filepath.Base(target))
	if slices.Contains([]string{source + "-wal", source + "-shm", source + "-journal", source + ".lock"}, target) {
		return fmt.Errorf("the database needs the name %s for itself; give the copy another", target)
	}

	partial, err := os.CreateTemp(folder, filepath.Base(target)+".*.partial")
	if err != nil {
		return err
	}
	// After the rename there is nothing left to remove.
	defer func() { _ = errors.Join(os.Remove(partial.Name()), os.Remove(partial.Name()+"-journal")) }()
	if err := errors.Join(vacuumInto(ctx, source, partial.Name()), partial.Sync(), partial.Close()); err != nil {
		return fmt.Errorf("copy %s: %w", database, err)
	}
	if err := checkUnused(target); err != nil { // The name may have been taken during the copying.
		return err
	}
	if err := os.Rename(partial.Name(), target); err != nil {
		return err
	}
	return syncFolder(folder)
}

// vacuumInto reads one snapshot, so unlike SQLite's stepwise backup it does not start over at each write.
func vacuumInto(ctx context.Context, source, target string) (err error) {
	db, err := sql.Open("sqlite", sqliteSource(source)+"&mode=ro")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, db.Close()) }()
	if _, err := db.ExecContext(ctx, `SELECT 1 FROM goose_db_version, subjects LIMIT 1`); err != nil {
		return fmt.Errorf("it cannot be read as a database of ci-bot's: %w", err)
	}
	_, err = db.ExecContext(ctx, `VACUUM INTO $1`, target)
	return err
}

func checkUnused(path string) error {
	_, err := os.Lstat(path)
	if err == nil {
		return fmt.Errorf("%s exists already; name a new file for the copy", path)
	} else if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}

// syncFolder makes a rename within it durable.
func syncFolder(path string) error {
	folder, err := os.Open(path)
	if err != nil {
		return err
	}
	defer folder.Close()
	return folder.Sync()
}
