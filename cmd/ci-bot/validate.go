package main

import (
	"errors"
	"slices"
	"strings"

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
					cmd.Printf("%s: ok: %s, %d jobs, %d variants\n", path, p.Repository, len(p.Jobs), len(p.Variants))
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
		all = append(all, "every job is optional or manual, so the gate waits for no build")
	}
	if p.Access.Forks == config.ForksApprove && slices.ContainsFunc(p.Variants, (*matrix.Variant).Multibranch) {
		all = append(all, "forks: approve has a gap with multibranch jobs: Jenkins picks the commit, so one that is pushed after the ok "+
			"can start, and runs until ci-bot sees it and stops it. Parameterised jobs have no such gap")
	}
	grows := func(a config.Artifact) bool { return a.MaxGrowth.Text != "" }
	if len(p.Branches) == 0 && slices.ContainsFunc(p.Jobs, func(job config.Job) bool { return slices.ContainsFunc(job.Artifacts, grows) }) {
		all = append(all, "maxGrowth has nothing to compare with: list the base branches under branches")
	}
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
