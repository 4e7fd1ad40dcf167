// Command ci-bot runs Jenkins builds for GitHub pull requests, on command.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"ci-bot/internal/config"
)

const (
	defaultConfig   = "config/jobs.yaml"
	defaultDatabase = "ci-bot.db"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // a second signal ends the process at once
	if err := root().ExecuteContext(ctx); err != nil {
		// Faults start with their place, as editors expect.
		if _, placed := errors.AsType[config.Faults](err); placed {
			fmt.Fprintln(os.Stderr, err)
		} else {
			fmt.Fprintln(os.Stderr, "ci-bot:", err)
		}
		os.Exit(1)
	}
}

func root() *cobra.Command {
	cmd := &cobra.Command{
		Use:           "ci-bot",
		Short:         "Run Jenkins builds for GitHub pull requests, and keep the merge closed until they pass",
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	cmd.SetOut(os.Stdout)
	cmd.AddCommand(serveCommand(), demoCommand(), validateCommand(), planCommand(), schemaCommand(),
		importCommand(), doctorCommand(), explainCommand(), inspectCommand(), auditCommand(), backupCommand())
	cmd.AddCommand(versionCommand(cmd))
	for _, sub := range cmd.Commands() {
		adviseOnMistakes(sub)
	}
	return cmd
}
