package main

import (
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

func variable(flag string) string {
	return "CI_BOT_" + strings.ToUpper(strings.ReplaceAll(flag, "-", "_"))
}

// flagsFromEnvironment gives each flag that the command line leaves out the value of its variable.
func flagsFromEnvironment(cmd *cobra.Command, _ []string) error {
	var failures []error
	cmd.Flags().VisitAll(func(flag *pflag.Flag) {
		if value := os.Getenv(variable(flag.Name)); value != "" && !flag.Changed {
			if err := flag.Value.Set(value); err != nil {
				failures = append(failures, fmt.Errorf("%s: %w", variable(flag.Name), err))
			}
		}
	})
	return errors.Join(failures...)
}

// secret reads a variable, or the file that its _FILE twin names.
func secret(name string) (string, error) {
	value, file := os.Getenv(name), os.Getenv(name+"_FILE")
	if value != "" && file != "" {
		return "", fmt.Errorf("set %s or %[1]s_FILE, not both", name)
	}
	if file != "" {
		text, err := os.ReadFile(file)
		if err != nil {
			return "", fmt.Errorf("%s_FILE: %w", name, err)
		}
		value = string(text)
	}
	// Editors add line ends, and some a byte order mark.
	if value = strings.TrimSpace(strings.TrimPrefix(value, "\ufeff")); value == "" {
		return "", fmt.Errorf("%s (or %[1]s_FILE) is required, and must not be empty", name)
	}
	return value, nil
}
