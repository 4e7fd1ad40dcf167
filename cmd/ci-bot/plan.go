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

	"ci-bot/internal/ci"
	"ci-bot/internal/commands"
	"ci-bot/internal/config"
	"ci-bot/internal/matrix"
	"ci-bot/internal/report"
)

// plan is what a comment would start, in the form of --output json.
type plan struct {
	Variants []plannedVariant `json:"variants"`
	Unknown  []string         `json:"unknown"`
	// Refused holds the reply to each command that would be refused for its wording.
	Refused []string `json:"refused,omitempty"`

	// Effects says what each command would do that starts no run of its own on the pull request's head.
	Effects []string `json:"effects,omitempty"`
	// Notes says why a command that would be obeyed lists no variant, or may start more than it lists.
	Notes []string `json:"notes,omitempty"`

	nearest map[string]string
}

type plannedVariant struct {
	Name       string            `json:"name"`
	Jenkins    string            `json:"jenkins"`
	Parameters map[string]string `json:"parameters"`
	Trial      bool              `json:"trial,omitempty"`

	shown []string // the parameters that the text lists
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
	given := commands.For(project.Vocabulary.Parse(body), project.Names()...)
	for _, command := range given {
		if command.Excess != "" {
			return nil, errors.New("the comment is over the limit of " + command.Excess)
		}
	}
	return given, nil
}

func makePlan(project *matrix.Project, given []commands.Command) plan {
	p := plan{Variants: []plannedVariant{}, Unknown: []string{}, nearest: map[string]string{}}
	started, tried := map[*matrix.Variant]bool{}, map[*matrix.Variant][]commands.Option{}
	for _, command := range given {
		selection, answer := ci.Interpret(project, ci.Facts{}, command, func(*matrix.Variant) bool { return false })
		if why := (report.Writer{Project: project}).Misworded(answer); why != "" {
			p.Refused = append(p.Refused, why)
		}
		startable := selection.Startable()
		switch command.Verb {
		case commands.Run:
			if branch := answer.On.Name; branch != "" {
				startable = slices.DeleteFunc(ci.StartableOnBranch(selection), func(v *matrix.Variant) bool { return !v.Job.IsFor(branch) })
				p.noteEffect("Would build on the tip of "+branch, startable)
				break
			}
			for _, v := range startable {
				started[v] = true
			}
		case commands.Pause, commands.Resume, commands.Recover, commands.Blame:
			p.noteEffect(plannedEffects[command.Verb], selection.Variants)
		case commands.Try:
			for _, v := range startable {
				tried[v] = command.Options
			}
		case commands.Cancel:
			for _, v := range selection.Variants {
				started[v], tried[v] = false, nil
			}
		}
		if note := noteOn(command.Verb, selection, startable); note != "" && answer.Refusal == "" {
			p.Notes = append(p.Notes, "`"+command.String()+"` "+note)
		}
		for _, unknown := range answer.Unknown {
			if _, listed := p.nearest[unknown.Name]; !listed {
				p.Unknown, p.nearest[unknown.Name] = append(p.Unknown, unknown.Name), unknown.Nearest
			}
		}
	}
	for _, v := range project.Variants {
		if started[v] {
			p.Variants = append(p.Variants, planVariant(project, v, nil))
		}
		if tried[v] != nil {
			p.Variants = append(p.Variants, planVariant(project, v, tried[v]))
		}
	}
	return p
}

// noteOn says what the variants that are listed for a command do not show, if anything.
func noteOn(verb commands.Verb, selection matrix.Selection, startable []*matrix.Variant) string {
	switch mayStart, hasEffect := verb == commands.Run || verb == commands.Try, plannedEffects[verb] != ""; {
	case !mayStart && !hasEffect:
		return "asks for no build."
	case selection.Failed:
		return "depends on which variants have failed. A plan cannot know that, so it counts none as failed."
	case mayStart && len(startable) == 0 && selection.Unknown == nil:
		return "selects no variant that it may start: a manual job must be named, and a job's `runOn` and `branches` must fit."
	}
	return ""
}

var plannedEffects = map[commands.Verb]string{
	commands.Pause:   "Would pause in the whole repository",
	commands.Resume:  "Would resume in the whole repository",
	commands.Recover: "Would start again on each open pull request, where an outage made them fail",
	commands.Blame:   "Would try on the base and the head, if they have failed",
}

func (p *plan) noteEffect(effect string, variants []*matrix.Variant) {
	var names []string
	for _, v := range variants {
		names = append(names, v.Name)
	}
	if names != nil {
		p.Effects = append(p.Effects, effect+": "+strings.Join(names, ", ")+".")
	}
}

// planVariant says what Jenkins would be sent for a run or, with options, for a trial.
func planVariant(project *matrix.Project, v *matrix.Variant, options []commands.Option) plannedVariant {
	set, _ := ci.OptionParameters(project, v, matrix.Unfilled, options) // Interpret has checked them
	planned := plannedVariant{Name: v.Name, Jenkins: v.Path(matrix.Unfilled), Parameters: v.Parameters(matrix.Unfilled), Trial: options != nil,
		shown: slices.AppendSeq(slices.Clone(v.Required()), maps.Keys(set))}
	maps.Copy(planned.Parameters, set)
	return planned
}

func (p plan) print(cmd *cobra.Command, project *matrix.Project, given []commands.Command) {
	trials := 0
	for _, v := range p.Variants {
		if v.Trial {
			v.Name, trials = v.Name+" (trial)", trials+1
		}
		cmd.Printf("%s -> %s\n", v.Name, v.Jenkins)
		for _, name := range slices.Sorted(maps.Keys(v.Parameters)) {
			if slices.Contains(v.shown, name) {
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
	for _, why := range slices.Concat(p.Refused, p.Effects, p.Notes) {
		cmd.Println(why)
	}
	if len(given) == 0 {
		cmd.Printf("The comment holds no command for @%s.\n", strings.Join(project.Mentions, " or @"))
	}
	where := ""
	if p.Effects != nil { // the count leaves out what those lines name
		where = " as runs of this pull request"
	}
	cmd.Printf("Would start %d of %d variants%s.\n", len(p.Variants)-trials, len(project.Variants), where)
	if trials > 0 {
		cmd.Printf("Would try %d of %d variants, in trials that do not count.\n", trials, len(project.Variants))
	}
}
