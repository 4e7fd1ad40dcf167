package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"ci-bot/internal/commands"
	"ci-bot/internal/config"
	"ci-bot/internal/matrix"
)

// plan is what a comment would start, in the form of --output json.
type plan struct {
	Variants []plannedVariant `json:"variants"`
	Unknown  []string         `json:"unknown"`

	nearest map[string]string
}

type plannedVariant struct {
	Name       string            `json:"name"`
	Jenkins    string            `json:"jenkins"`
	Parameters map[string]string `json:"parameters"`
}

func planCommand() *cobra.Command {
	var configPath, projectName, oldPath string
	var output format
	cmd := &cobra.Command{
		Use:   "plan [COMMENT]",
		Short: "Show what a comment would start, with no network",
		Long: `Show what a comment would start, with no network.

A COMMENT of - is read from standard input; none means all variants. What depends
on the pull request stays a placeholder, such as {sha}, and "failed" selects nothing.`,
		Example: "  ci-bot plan '@bot run ci [unix-gpu, */static]'\n  git show HEAD:config/jobs.yaml | ci-bot plan --diff /dev/stdin",
		Args:    cobra.MaximumNArgs(1),
		PreRunE: flagsFromEnvironment,
		RunE: func(cmd *cobra.Command, args []string) error {
			if oldPath != "" || cmd.Flags().Changed("diff") {
				if oldPath == "" || len(args) > 0 {
					return errors.New("--diff takes the old config's path, and no comment")
				}
				return showDiff(cmd, oldPath, configPath, projectName, output)
			}
			project, err := loadProject(configPath, projectName)
			if err != nil {
				return err
			}
			given, err := readCommands(cmd.InOrStdin(), project, args)
			if err != nil {
				return err
			}
			if p := makePlan(project, given); !output.json {
				p.print(cmd, project, given)
			} else {
				encoder := json.NewEncoder(cmd.OutOrStdout())
				encoder.SetIndent("", "  ")
				return encoder.Encode(p)
			}
			return nil
		},
	}
	cmd.Flags().StringVar(&configPath, "config", defaultConfig, "the config: a file, or a folder of them")
	cmd.Flags().VarP(&output, "output", "o", "text or json")
	cmd.Flags().StringVar(&projectName, "project", "", "the project's name or repository, where the config has several")
	cmd.Flags().StringVar(&oldPath, "diff", "", "show which variants the config adds, drops or changes since this `OLD` file or folder")
	return cmd
}

func loadProject(path, name string) (*matrix.Project, error) {
	projects, err := config.Load(path)
	if err != nil {
		return nil, err
	}
	var known []string
	for _, p := range projects {
		if name == "" && len(projects) == 1 || strings.EqualFold(name, p.Metadata.Name) || strings.EqualFold(name, p.Repository) {
			return matrix.Expand(p), nil
		}
		known = append(known, p.Repository)
	}
	return nil, fmt.Errorf("give --project as one of: %s", strings.Join(known, ", "))
}

func readCommands(stdin io.Reader, project *matrix.Project, args []string) ([]commands.Command, error) {
	if len(args) == 0 {
		all := commands.Command{Verb: commands.Run, Bracketed: true}
		for _, job := range project.Jobs { // by name, so that manual jobs show too
			all.Words = append(all.Words, job.Name)
		}
		return []commands.Command{all}, nil
	}
	body := args[0]
	if body == "-" {
		text, err := io.ReadAll(io.LimitReader(stdin, commands.MaxBytes+1))
		if err != nil {
			return nil, err
		}
		body = string(text)
	}
	if len(body) > commands.MaxBytes {
		return nil, fmt.Errorf("the comment is over the limit of %d bytes", commands.MaxBytes)
	}
	given := commands.For(commands.Parse(body), project.Names()...)
	if len(given) > 0 && given[0].Excess != "" {
		return nil, errors.New("the comment is over the limit of " + given[0].Excess)
	}
	return given, nil
}

func makePlan(project *matrix.Project, given []commands.Command) plan {
	p := plan{Variants: []plannedVariant{}, Unknown: []string{}, nearest: map[string]string{}}
	started := map[*matrix.Variant]bool{}
	for _, command := range given {
		if command.Verb != commands.Run && command.Verb != commands.Cancel {
			continue
		}
		selection := project.Select(command.Words, command.Bracketed, func(*matrix.Variant) bool { return false })
		chosen := selection.Variants
		if command.Verb == commands.Run {
			chosen = selection.Startable()
		}
		for _, v := range chosen {
			started[v] = command.Verb == commands.Run
		}
		for _, unknown := range selection.Unknown {
			if _, listed := p.nearest[unknown.Name]; !listed {
				p.Unknown, p.nearest[unknown.Name] = append(p.Unknown, unknown.Name), unknown.Nearest
			}
		}
	}
	for _, v := range project.Variants {
		if started[v] {
			p.Variants = append(p.Variants, plannedVariant{v.Name, v.Path(matrix.Unfilled), v.Parameters(matrix.Unfilled)})
		}
	}
	return p
}

func (p plan) print(cmd *cobra.Command, project *matrix.Project, given []commands.Command) {
	for _, v := range p.Variants {
		cmd.Printf("%s -> %s\n", v.Name, v.Jenkins)
		required := project.Variant(v.Name).Required()
		for _, name := range slices.Sorted(maps.Keys(v.Parameters)) {
			if slices.Contains(required, name) {
				cmd.Printf("    %s=%s\n", name, v.Parameters[name])
			}
		}
	}
	for _, name := range p.Unknown {
		if nearest := p.nearest[name]; nearest != "" {
			cmd.Printf("Nothing matches %q; the nearest is %q.\n", name, nearest)
		} else {
			cmd.Printf("Nothing matches %q.\n", name)
		}
	}
	if len(given) == 0 {
		cmd.Printf("The comment holds no command for @%s.\n", strings.Join(project.Mentions, " or @"))
	}
	cmd.Printf("Would start %d of %d variants.\n", len(p.Variants), len(project.Variants))
}
