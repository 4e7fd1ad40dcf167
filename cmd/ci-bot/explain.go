package main

import (
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"ci-bot/internal/diagnose"
)

func explainCommand() *cobra.Command {
	var lines int
	cmd := &cobra.Command{
		Use:   "explain LOG",
		Short: "Print the few lines of a build log that explain its failure",
		Long: `Print the few lines of a build log that explain its failure.

A LOG of - is read from standard input. "..." alone on a line marks a gap.`,
		Example: "  ci-bot explain --lines 10 console.log",
		Args:    cobra.ExactArgs(1),
		PreRunE: flagsFromEnvironment,
		RunE: func(cmd *cobra.Command, args []string) error {
			if lines < 1 {
				return errors.New("--lines must be 1 or more")
			}
			log := cmd.InOrStdin()
			if args[0] != "-" {
				file, err := os.Open(args[0])
				if err != nil {
					return err
				}
				defer file.Close()
				log = file
			}
			finding, err := diagnose.Read(log, diagnose.Options{Lines: lines})
			if err != nil {
				return err
			}
			for _, line := range finding.Excerpt {
				if _, err := fmt.Fprintln(cmd.OutOrStdout(), line); err != nil {
					return err
				}
			}
			return nil
		},
	}
	cmd.Flags().IntVar(&lines, "lines", diagnose.DefaultLines, "the most lines of the log to print")
	return cmd
}
