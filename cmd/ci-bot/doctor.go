package main

import (
	"errors"

	"github.com/spf13/cobra"

	"ci-bot/internal/config"
	"ci-bot/internal/doctor"
	"ci-bot/internal/matrix"
)

func doctorCommand() *cobra.Command {
	var configPath string
	var services connection
	var d doctor.Doctor
	cmd := &cobra.Command{
		Use:   "doctor",
		Short: "Check the set-up against GitHub and Jenkins, and say how to mend it",
		Long: `Check the set-up against GitHub and Jenkins, and say how to mend it. It changes nothing.

Each check is ok, a problem, or not checked; a problem makes the exit code 1. The flags
and credentials are those of serve. It needs no database and no webhook secret.`,
		Args:    cobra.NoArgs,
		PreRunE: flagsFromEnvironment,
		RunE: func(cmd *cobra.Command, _ []string) error {
			projects, err := config.Load(configPath)
			var githubErr, jenkinsErr error
			d.GitHub, githubErr = services.githubClient()
			d.Jenkins, jenkinsErr = services.jenkinsClient()
			if err := errors.Join(err, githubErr, jenkinsErr); err != nil {
				return err
			}
			counts := map[doctor.Verdict]int{}
			d.Report = func(f doctor.Finding) {
				if cmd.Context().Err() == nil { // an interrupted call is no finding
					counts[f.Verdict]++
					cmd.Println(f)
				}
			}
			for _, project := range projects {
				cmd.Println(project.Repository)
				d.Check(cmd.Context(), matrix.Expand(project))
				cmd.Println()
			}
			if err := cmd.Context().Err(); err != nil {
				return err
			}
			cmd.Printf("ok: %d, problems: %d, not checked: %d\n", counts[doctor.OK], counts[doctor.Problem], counts[doctor.NotChecked])
			if counts[doctor.Problem] > 0 {
				return errors.New("the set-up has problems")
			}
			return nil
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&configPath, "config", defaultConfig, "the config: a file, or a folder of them")
	services.githubFlags(flags)
	flags.StringVar(&d.WebhookURL, "webhook-url", "", "the address of ci-bot's webhook, unless it alone ends in /webhook")
	services.jenkinsFlags(flags)
	return cmd
}
