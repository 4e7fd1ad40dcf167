package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"ci-bot/internal/importer"
)

func importCommand() *cobra.Command {
	var repository string
	var services connection
	cmd := &cobra.Command{
		Use:   "import FOLDER",
		Short: "Read a Jenkins folder, and print a Project for it",
		Long: `Read a Jenkins folder, and print a Project for it. It changes nothing.

FOLDER is a full name, such as team/project, or / for all of Jenkins. The flags and
CI_BOT_JENKINS_TOKEN are those of serve.`,
		Args:    cobra.ExactArgs(1),
		PreRunE: flagsFromEnvironment,
		RunE: func(cmd *cobra.Command, args []string) error {
			client, err := services.jenkinsClient()
			if err != nil {
				return err
			}
			project, err := importer.Import(cmd.Context(), client, args[0], repository)
			if err != nil {
				return err
			}
			_, err = fmt.Fprint(cmd.OutOrStdout(), project)
			return err
		},
	}
	cmd.Flags().StringVar(&repository, "repository", "", "the GitHub repository that the jobs build, as owner/name")
	services.jenkinsFlags(cmd.Flags())
	return cmd
}
