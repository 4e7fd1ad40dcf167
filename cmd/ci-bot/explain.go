package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"ci-bot/internal/diagnose"
)

// explanation is why a build failed, in the form of --output json.
type explanation struct {
	Cause          string   `json:"cause"`
	Excerpt        []string `json:"excerpt"`
	Infrastructure bool     `json:"infrastructure"`
	Signature      string   `json:"signature"`
}

func explainCommand() *cobra.Command {
	var lines int
	var output format
	cmd := &cobra.Command{
		Use:   "explain LOG",
		Short: "Print the few lines of a build log that explain its failure",
		Long: `Print the few lines of a build log that explain its failure.

A LOG of - is read from standard input. "..." alone on a line marks a gap.
Secrets of well-known shapes are masked. --output json adds the one line of the
cause, whether the machine is to blame, and the error's signature.`,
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
			if output.json {
				encoder := json.NewEncoder(cmd.OutOrStdout())
				encoder.SetIndent("", "  ")
				encoder.SetEscapeHTML(false)
				return encoder.Encode(explanation{
					Cause: finding.Cause, Excerpt: append([]string{}, finding.Excerpt...), // a list, even when it is empty
					Infrastructure: finding.Infrastructure != "", Signature: finding.Signature,
				})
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
	cmd.Flags().VarP(&output, "output", "o", "text or json")
	return cmd
}
