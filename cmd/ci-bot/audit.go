package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"ci-bot/internal/build"
	"ci-bot/internal/ci"
	"ci-bot/internal/store"
)

func auditCommand() *cobra.Command {
	var database string
	var output format
	cmd := &cobra.Command{
		Use:     "audit [OWNER/NAME#NUMBER]",
		Short:   "Print the record of commands, refusals, overrides and merges",
		Args:    cobra.MaximumNArgs(1),
		PreRunE: flagsFromEnvironment,
		RunE: func(cmd *cobra.Command, args []string) error {
			var only string
			if len(args) > 0 {
				subject, err := ci.ParseSubject(args[0])
				if err != nil {
					return fmt.Errorf("name a pull request as owner/name#123, not %q", args[0])
				}
				only = subject.String()
			}
			db, err := store.OpenForReading(cmd.Context(), database)
			if err != nil {
				return err
			}
			return errors.Join(db.Audit(cmd.Context(), only, func(subject string, entry ci.Entry) error {
				if !output.json {
					return printEntry(cmd.OutOrStdout(), subject, entry)
				}
				return json.NewEncoder(cmd.OutOrStdout()).Encode(struct {
					Subject string `json:"subject"`
					ci.Entry
				}{subject, entry})
			}), db.Close())
		},
	}
	cmd.Flags().StringVar(&database, "database", defaultDatabase, "a SQLite path, or postgres://...")
	cmd.Flags().VarP(&output, "output", "o", "text, or json for one object on each line")
	return cmd
}

func printEntry(out io.Writer, subject string, e ci.Entry) error {
	line := fmt.Sprintf("%s %s %s %s: %s", e.At.UTC().Format(time.RFC3339), subject, build.Short(e.Commit), e.Who, e.Kind)
	if e.Refusal != "" {
		line += " REFUSED"
	}
	if e.About != nil {
		line += " [" + strings.Join(e.About, ", ") + "]"
	}
	if e.Reason != "" {
		line += fmt.Sprintf(" %q", e.Reason)
	}
	_, err := fmt.Fprintf(out, "%s (%s)\n", line, e.Rule)
	return err
}
