package main

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"ci-bot/internal/config"
	"ci-bot/internal/matrix"
)

// difference is what an edit of the config does, in the form of --output json.
type difference struct {
	Added    []listedVariant  `json:"added"`
	Dropped  []listedVariant  `json:"dropped"`
	Changed  []changedVariant `json:"changed"`
	Projects []changedProject `json:"projects"`
}

type listedVariant struct {
	Repository string `json:"repository"`
	plannedVariant
	Optional bool `json:"optional"`
}

type changedVariant struct {
	Repository string `json:"repository"`
	Name       string `json:"name"`
	// Redefined means that Jenkins is asked for something else, so no earlier pass counts.
	Redefined bool     `json:"redefined"`
	Changes   []change `json:"changes"`
}

type changedProject struct {
	Repository string   `json:"repository"`
	Changes    []change `json:"changes"`
}

// change is one key's value before and after; nil where it is not set.
type change struct {
	Key string  `json:"key"`
	Old *string `json:"old"`
	New *string `json:"new"`
}

// showDiff compares two configs: all their projects, or the one that is named.
func showDiff(cmd *cobra.Command, oldPath, newPath, name string, output format) error {
	before, err := loadNamed(oldPath, name)
	if err != nil {
		return err
	}
	after, err := loadNamed(newPath, name)
	if err != nil {
		return err
	}
	repositories := keysOfBoth(before, after)
	if len(repositories) == 0 {
		return fmt.Errorf("neither config has the project %q", name)
	}
	d := difference{[]listedVariant{}, []listedVariant{}, []changedVariant{}, []changedProject{}}
	for _, repository := range repositories {
		d.compare(cmp.Or(before[repository], &matrix.Project{}), cmp.Or(after[repository], &matrix.Project{}))
	}
	if !output.json {
		d.print(cmd, len(repositories) > 1)
		return nil
	}
	encoder := json.NewEncoder(cmd.OutOrStdout())
	encoder.SetIndent("", "  ")
	return encoder.Encode(d)
}

func loadNamed(path, name string) (matrix.Projects, error) {
	projects, err := config.Load(path)
	return matrix.ExpandAll(slices.DeleteFunc(projects, func(p *config.Project) bool {
		return name != "" && !strings.EqualFold(name, p.Metadata.Name) && !strings.EqualFold(name, p.Repository)
	})), err
}

// compare adds the differences between two versions of a project. An empty project stands for one that a
// config lacks.
func (d *difference) compare(before, after *matrix.Project) {
	listed := func(p *matrix.Project, v *matrix.Variant) listedVariant {
		return listedVariant{p.Repository, plannedVariant{Name: v.Name, Jenkins: v.Path(matrix.Unfilled), Parameters: v.Parameters(matrix.Unfilled)}, v.Job.Optional}
	}
	for _, v := range after.Variants {
		if old := before.Variant(v.Name); old == nil {
			d.Added = append(d.Added, listed(after, v))
		} else if found, redefined := changes(variantSettings(old), variantSettings(v)), old.Definition != v.Definition; len(found) > 0 || redefined {
			d.Changed = append(d.Changed, changedVariant{after.Repository, v.Name, redefined, found})
		}
	}
	for _, v := range before.Variants {
		if after.Variant(v.Name) == nil {
			d.Dropped = append(d.Dropped, listed(before, v))
		}
	}
	if before.Project != nil && after.Project != nil {
		if found := changes(projectSettings(before), projectSettings(after)); len(found) > 0 {
			d.Projects = append(d.Projects, changedProject{after.Repository, found})
		}
	}
}

// projectSettings returns a project's settings, except those that variantSettings covers.
func projectSettings(p *matrix.Project) map[string]string {
	return config.Settings(p.Spec, "repository", "jenkins.path", "cmake", "parameters", "axes", "jobs")
}

// variantSettings returns the settings of a variant's job, with the path, parameters and artifacts resolved
// for that variant.
func variantSettings(v *matrix.Variant) map[string]string {
	settings := config.Settings(v.Job, "name", "matrix", "exclude", "cmake", "parameters", "artifacts")
	if v.Job.RunOn != nil { // an empty list differs from none
		settings["runOn"] = fmt.Sprint(v.Job.RunOn)
	}
	settings["jenkins.path"] = v.Path(matrix.Unfilled)
	for name, value := range v.Parameters(matrix.Unfilled) {
		settings["parameters."+name] = value
	}
	for _, rule := range v.Artifacts {
		key := "artifacts[" + rule.Path + "]"
		settings[key] = "required"
		for name, value := range config.Settings(rule, "when", "path") {
			if name == "link" && !rule.Link {
				continue
			}
			// Several rules may be for one file.
			settings[key+"."+name] = strings.TrimPrefix(settings[key+"."+name]+" and "+value, " and ")
		}
	}
	return settings
}

func changes(before, after map[string]string) []change {
	lookUp := func(settings map[string]string, key string) *string {
		if value, ok := settings[key]; ok {
			return &value
		}
		return nil
	}
	found := []change{}
	for _, key := range keysOfBoth(before, after) {
		if c := (change{key, lookUp(before, key), lookUp(after, key)}); c.Old == nil || c.New == nil || *c.Old != *c.New {
			found = append(found, c)
		}
	}
	return found
}

func keysOfBoth[V any](a, b map[string]V) []string {
	keys := slices.AppendSeq(slices.Collect(maps.Keys(a)), maps.Keys(b))
	slices.Sort(keys)
	return slices.Compact(keys)
}

func (d *difference) print(cmd *cobra.Command, several bool) {
	label := func(repository, name string) string {
		if several {
			return repository + ": " + name
		}
		return name
	}
	note := func(applies bool, text string) string {
		if applies {
			return " (" + text + ")"
		}
		return ""
	}
	for _, v := range d.Added {
		cmd.Printf("+ %s -> %s%s\n", label(v.Repository, v.Name), v.Jenkins, note(v.Optional, "optional"))
	}
	for _, v := range d.Dropped {
		cmd.Printf("- %s\n", label(v.Repository, v.Name))
	}
	for _, v := range d.Changed {
		cmd.Printf("~ %s%s\n", label(v.Repository, v.Name), note(v.Redefined, "earlier passes no longer count"))
		printChanges(cmd, v.Changes)
	}
	for _, p := range d.Projects {
		cmd.Printf("~ the project %s\n", p.Repository)
		printChanges(cmd, p.Changes)
	}
	cmd.Printf("Variants: %d added, %d dropped, %d changed.\n", len(d.Added), len(d.Dropped), len(d.Changed))
}

func printChanges(cmd *cobra.Command, all []change) {
	shown := func(value *string) string {
		if value == nil {
			return "not set"
		}
		return fmt.Sprintf("%q", *value)
	}
	for _, c := range all {
		cmd.Printf("    %s: %s -> %s\n", c.Key, shown(c.Old), shown(c.New))
	}
}
