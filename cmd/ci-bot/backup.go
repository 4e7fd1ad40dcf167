package main

import (
	"context"
	"io"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"ci-bot/internal/store"
)

func backupCommand() *cobra.Command {
	var database string
	cmd := &cobra.Command{
		Use:   "backup COPY",
		Short: "Copy a SQLite database that is in use",
		Long: `Copy a SQLite database that is in use.

COPY is a file that does not exist yet, or - for standard output.`,
		Args:    cobra.ExactArgs(1),
		PreRunE: flagsFromEnvironment,
		RunE: func(cmd *cobra.Command, args []string) error {
			if args[0] == "-" {
				return streamBackup(cmd.Context(), database, cmd.OutOrStdout())
			}
			return store.Backup(cmd.Context(), database, args[0])
		},
	}
	cmd.Flags().StringVar(&database, "database", defaultDatabase, "the SQLite file to copy")
	return cmd
}

// streamBackup writes a backup to out. This suits a container, whose image has no tool to fetch or delete a
// file.
func streamBackup(ctx context.Context, database string, out io.Writer) error {
	file, err := unnamedBackup(ctx, database)
	if err != nil {
		return err
	}
	defer file.Close()
	defer context.AfterFunc(ctx, func() { file.Close() })()
	_, err = io.Copy(out, file)
	return err
}

// unnamedBackup returns a copy that is open and already deleted, so that a broken pipe leaves nothing behind.
func unnamedBackup(ctx context.Context, database string) (*os.File, error) {
	folder, err := os.MkdirTemp("", "ci-bot-backup-")
	if err != nil {
		return nil, err
	}
	defer func() { _ = os.RemoveAll(folder) }() // the copy is good all the same
	path := filepath.Join(folder, "ci-bot.db")
	if err := store.Backup(ctx, database, path); err != nil {
		return nil, err
	}
	return os.Open(path)
}
