package main

import (
	"errors"
	"fmt"
	"io/fs"

	"github.com/spf13/cobra"
)

// adviseOnMistakes makes a command say what to type when its arguments or flags are wrong, or when a file is not
// at its default path.
func adviseOnMistakes(cmd *cobra.Command) {
	cmd.SetFlagErrorFunc(withUsage)
	if check := cmd.Args; check != nil {
		cmd.Args = func(cmd *cobra.Command, args []string) error {
			if check(cmd, args) != nil { // each command checks only how many there are
				return withUsage(cmd, fmt.Errorf("wrong number of arguments (%d)", len(args)))
			}
			return nil
		}
	}
	if run := cmd.RunE; run != nil {
		cmd.RunE = func(cmd *cobra.Command, args []string) error { return withFlagForPath(cmd, run(cmd, args)) }
	}
}

func withUsage(cmd *cobra.Command, err error) error {
	advice := "Usage: " + cmd.UseLine()
	if cmd.Example != "" {
		advice += "\nExamples:\n" + cmd.Example
	}
	return fmt.Errorf("%w\n%s\nSee %s --help", err, advice, cmd.CommandPath())
}

// withFlagForPath names the flag to give, if err says that there is no file at that flag's default.
func withFlagForPath(cmd *cobra.Command, err error) error {
	missing, ok := errors.AsType[*fs.PathError](err)
	if !ok || !errors.Is(missing, fs.ErrNotExist) {
		return err
	}
	for _, name := range []string{"config", "database"} {
		if flag := cmd.Flags().Lookup(name); flag != nil && !flag.Changed && flag.DefValue == missing.Path {
			return fmt.Errorf("%w\n%s is only the default. Name yours with --%s or %s", err, missing.Path, name, variable(name))
		}
	}
	return err
}
