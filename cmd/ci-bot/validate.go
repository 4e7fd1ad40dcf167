package main

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"
	"github.com/spf13/cobra"

	"ci-bot/internal/config"
	"ci-bot/internal/matrix"
)

func validateCommand() *cobra.Command {
	var configPath string
	cmd := &cobra.Command{
		Use:     "validate [FILE...]",
		Short:   "Check config files, and print FILE:LINE:COL: message for each fault",
		PreRunE: flagsFromEnvironment,
		RunE: func(cmd *cobra.Command, paths []string) error {
			if len(paths) == 0 {
				paths = []string{configPath}
			}
			var failures []error
			for _, path := range paths {
				projects, err := config.Load(path)
				failures = append(failures, err)
				for _, project := range projects {
					p := matrix.Expand(project)
					cmd.Printf("%s: ok: %s, %s, %s\n", path, p.Repository, english.Plural(len(p.Jobs), "job", ""), english.Plural(len(p.Variants), "variant", ""))
					for _, warning := range warnings(p) {
						cmd.PrintErrf("%s: warning: %s\n", path, warning)
					}
				}
			}
			return errors.Join(failures...)
		},
	}
	cmd.Flags().StringVar(&configPath, "config", defaultConfig, "what to check when no FILE is given")
	return cmd
}

// warnings lists what is allowed, but may not do what its writer expects.
func warnings(p *matrix.Project) (all []string) {
	if !slices.ContainsFunc(p.Jobs, func(job config.Job) bool { return job.Gates() }) {
		warning := "every job is optional or manual, so the gate waits for no build"
		if slices.ContainsFunc(p.Jobs, func(job config.Job) bool { return job.GatesOnRequest() }) {
			warning = "no job is always required, so the gate waits for no build until a command or a label asks for one"
		}
		all = append(all, warning)
	}
	if p.Access.Forks == config.ForksApprove && slices.ContainsFunc(p.Variants, (*matrix.Variant).Multibranch) {
		all = append(all, "forks: approve has a gap with multibranch jobs: Jenkins picks the commit, so one that is pushed after the ok "+
			"can start, and runs until ci-bot sees it and stops it. Parameterised jobs have no such gap")
	}
	grows := func(a config.Artifact) bool { return a.MaxGrowth.Text != "" }
	if len(p.Branches) == 0 && slices.ContainsFunc(p.Jobs, func(job config.Job) bool { return slices.ContainsFunc(job.Artifacts, grows) }) {
		all = append(all, "maxGrowth has nothing to compare with: list the base branches under branches")
	}
	all = append(all, placeholderWarnings(p)...)
	warned := map[*config.Job]bool{}
	for _, v := range p.Variants {
		if v.Multibranch() && len(v.Required()) > 0 && !warned[v.Job] {
			warned[v.Job] = true
			all = append(all, "job "+v.Job.Name+" is multibranch, so a pull request's job cannot receive "+
				strings.Join(v.Required(), ", ")+" until Jenkins has built it once")
		}
	}
	return all
}

// placeholderWarnings lists the placeholders that will at times have no value, once for each job.
func placeholderWarnings(p *matrix.Project) (all []string) {
	warn := func(v *matrix.Variant, text string) {
		if text = "job " + v.Job.Name + text; !slices.Contains(all, text) {
			all = append(all, text)
		}
	}
	for _, v := range p.Variants {
		if places := v.PlacesOf("{pr}"); places != nil && (v.Job.Trigger != config.TriggerManual || v.Job.RunsOnPushes() || v.Job.Schedule != "") && p.MayBuildOnBranch(v.Job) {
			warn(v, " is built on branches too, where {pr} is empty, in "+strings.Join(places, ", "))
		}
		for _, job := range v.NeedsBuildsOf {
			sharing := slices.DeleteFunc(slices.Clone(v.Needs), func(need *matrix.Variant) bool { return need.Job.Name != job })
			if len(sharing) != 1 {
				warn(v, fmt.Sprintf(" has a variant that shares its axis values with %d variants of %s, but {needs.%[2]s} takes exactly one passing build", len(sharing), job))
			}
		}
	}
	return all
}
