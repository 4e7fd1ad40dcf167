package main

import (
	"log/slog"

	"github.com/spf13/cobra"

	"ci-bot/internal/demo"
)

func demoCommand() *cobra.Command {
	var once bool
	var listen, webListen string
	cmd := &cobra.Command{
		Use:   "demo",
		Short: "Run the service on built-in stand-ins for GitHub and Jenkins, with simulated builds",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			log := slog.New(slog.NewTextHandler(cmd.ErrOrStderr(), &slog.HandlerOptions{Level: slog.LevelWarn}))
			if once {
				return demo.Once(cmd.Context(), cmd.OutOrStdout(), log)
			}
			return demo.Serve(cmd.Context(), listen, webListen, cmd.OutOrStdout(), log)
		},
	}
	cmd.Flags().BoolVar(&once, "once", false, "play a short story in the terminal, and exit 0 only if it ends with a green gate")
	cmd.Flags().StringVar(&listen, "listen", "127.0.0.1:0", "the address of the demo's page")
	cmd.Flags().StringVar(&webListen, "web-listen", "127.0.0.1:0", "the address of its dashboard")
	return cmd
}
