package main

import (
	"github.com/spf13/cobra"

	"ci-bot/internal/config"
)

func schemaCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "schema",
		Short: "Print the config's JSON Schema, for editors",
		Long: `Print the config's JSON Schema, for editors.

Save it beside the config, and start each file with:

  # yaml-language-server: $schema=./jobs.schema.json

The schema knows keys and their types. Only "ci-bot validate" finds every fault.`,
		Example: "  ci-bot schema > jobs.schema.json",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			text, err := config.Schema()
			if err == nil {
				_, err = cmd.OutOrStdout().Write(text)
			}
			return err
		},
	}
}
