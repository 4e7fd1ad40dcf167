// Package matrix expands a project's jobs and axes into variants, says what
// Jenkins is to be sent for each, and selects variants by a command's list.
//
// Variants keep the order of the config, and an expanded project never changes.
// A name that matches nothing is never guessed at, and nothing that a pull
// request's author chose is among a build's parameters.
package matrix

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"strings"

	"ci-bot/internal/commands"
	"ci-bot/internal/config"
)

// Project is a checked project with its variants, in the order of the config.
type Project struct {
	*config.Project
	Variants []*Variant
	// PathRules spells out the jobs' "paths"; it is empty if none has any.
	PathRules string
	// Vocabulary finds the commands in the project's comments.
	Vocabulary commands.Vocabulary

	byName map[string]*Variant
	index  index
}

// Variant is a job with one value from each of its axes.
type Variant struct {
	Name   string
	Status string // the name of its commit status
	Job    *config.Job
	Values config.Map[string]
	// Needs holds the variants of the needed jobs that share its axis values.
	Needs []*Variant
	// NeedsBuildsOf lists the jobs that its parameters name as {needs.JOB}. UsesPrevious says that one holds {previous}.
	NeedsBuildsOf []string
	UsesPrevious  bool
	// ReplacedBy has an entry for each job that replaces this one: its variants that share this one's axis values.
	// No entry is empty.
	ReplacedBy [][]*Variant
	// Definition changes whenever Jenkins would be asked for something else.
	Definition string
	// Axes lists the names of the variant's axes. They are sent as parameters, so renaming one voids earlier
	// passes too.
	Axes string
	// Artifacts holds the job's rules that are for this variant.
	Artifacts []config.Artifact

	// In path and parameters, the subject's placeholders, such as {sha}, are not filled in yet.
	path       string
	parameters map[string]string
	required   []string
}

// Projects holds every project of a config, by its repository in lower case.
type Projects map[string]*Project

// ExpandAll expands each project of a config.
func ExpandAll(projects []*config.Project) Projects {
	all := Projects{}
	for _, p := range projects {
		all[strings.ToLower(p.Repository)] = Expand(p)
	}
	return all
}

// Expand works out a project's variants.
func Expand(project *config.Project) *Project {
	p := &Project{Project: project, Vocabulary: project.NewVocabulary(), byName: map[string]*Variant{}}
	byJob := map[string][]*Variant{}
	for i := range project.Jobs {
		job := &project.Jobs[i]
		if job.Paths.Set() {
			p.PathRules += fmt.Sprintf("%s %q\n", job.Name, job.Paths)
		}
		for _, values := range project.Combinations(job) {
			v := newVariant(project, job, values)
			p.Variants = append(p.Variants, v)
			p.byName[v.Name] = v
			byJob[job.Name] = append(byJob[job.Name], v)
		}
	}
	for _, v := range p.Variants {
		for _, job := range v.Job.Needs {
			v.Needs = append(v.Needs, v.sharingValues(byJob[job])...)
		}
	}
	for i := range project.Jobs {
		job := &project.Jobs[i]
		for _, replaced := range job.Replaces {
			for _, v := range byJob[replaced] {
				if variants := v.sharingValues(byJob[job.Name]); len(variants) > 0 {
					v.ReplacedBy = append(v.ReplacedBy, variants)
				}
			}
		}
	}
	p.index = newIndex(p.Variants)
	return p
}

// Variant returns the variant of exactly this name, or nil.
func (p *Project) Variant(name string) *Variant { return p.byName[name] }

// Names lists what commands to ci-bot may be addressed to, beside its own account.
func (p *Project) Names() []string { return p.Vocabulary.Names }

// Writes reports whether ci-bot writes the status of this name.
func (p *Project) Writes(status string) bool {
	return strings.EqualFold(status, config.GateStatus) || p.Statuses != config.StatusesGate &&
		slices.ContainsFunc(p.Variants, func(v *Variant) bool { return strings.EqualFold(v.Status, status) })
}

// Multibranch reports whether Jenkins has a job for each subject, which picks
// its own commit.
func (v *Variant) Multibranch() bool { return config.IsMultibranch(v.path) }

// Required lists the parameters that the job must declare because the config
// sets them.
func (v *Variant) Required() []string { return v.required }

func newVariant(p *config.Project, job *config.Job, values config.Map[string]) *Variant {
	v := &Variant{Name: config.VariantName(job, values), Job: job, Values: values}
	v.Axes = strings.Join(values.Keys(), " ")
	v.Status = p.StatusPrefix + "/" + v.Name
	v.parameters = map[string]string{
		config.ParamVariant:    v.Name,
		config.ParamRepository: p.Repository,
		config.ParamPR:         "{pr}",
		config.ParamHeadSHA:    "{sha}",
		config.ParamBaseRef:    "{base}",
		config.ParamBaseSHA:    "{baseSha}",
	}

	known := map[string]string{"job": job.Name}
	layers := []config.Flags{p.Flags, job.Flags}
	for _, chosen := range values {
		known[chosen.Key] = chosen.Value
		v.parameters[config.AxisParameter(chosen.Key)] = chosen.Value
		axis, _ := p.Axes.Get(chosen.Key)
		value, _ := axis.Get(chosen.Value)
		layers = append(layers, value.Flags)
	}
	v.path = config.Fill(job.Jenkins.Path, known)

	for _, rule := range job.Artifacts {
		rule.Child, rule.Configuration = config.Fill(rule.Child, known), config.Fill(rule.Configuration, known)
		if rule.Path = config.Fill(rule.Path, known); rule.Applies(values) {
			v.Artifacts = append(v.Artifacts, rule)
		}
	}

	own := map[string]string{}
	for _, layer := range layers {
		for _, parameter := range layer.Parameters {
			own[parameter.Key] = config.Fill(parameter.Value, known)
		}
	}
	v.findBuildNumbers(own)
	v.parameters[config.ParamCMakeArgs] = ""
	if args := cmakeArgs(layers); args != "" {
		own[config.ParamCMakeArgs] = args
	}
	maps.Copy(v.parameters, own)
	v.required = slices.Sorted(maps.Keys(own))

	v.Definition = fmt.Sprintf("%.8x", sha256.Sum256(fmt.Appendf(nil, "%q %q", v.path, own)))
	return v
}

// findBuildNumbers notes which other builds these parameters name.
func (v *Variant) findBuildNumbers(parameters map[string]string) {
	for _, template := range parameters {
		for _, placeholder := range config.BuildNumbersIn(template) {
			if job, isNeed := strings.CutPrefix(placeholder, config.NeedsPrefix); isNeed {
				v.NeedsBuildsOf = append(v.NeedsBuildsOf, job)
			} else {
				v.UsesPrevious = true
			}
		}
	}
	slices.Sort(v.NeedsBuildsOf)
	v.NeedsBuildsOf = slices.Compact(v.NeedsBuildsOf)
}

func cmakeArgs(layers []config.Flags) string {
	byVariable := map[string]string{}
	for _, layer := range layers {
		for _, flag := range layer.CMake {
			variable, _, _ := strings.Cut(flag.Key, ":") // FOO:BOOL and FOO are one variable
			byVariable[variable] = "-D" + flag.Key + "=" + flag.Value
		}
	}
	var args []string
	for _, variable := range slices.Sorted(maps.Keys(byVariable)) {
		args = append(args, byVariable[variable])
	}
	return strings.Join(args, " ")
}

// sharingValues returns those of the variants that agree with v.
func (v *Variant) sharingValues(variants []*Variant) []*Variant {
	return slices.DeleteFunc(slices.Clone(variants), func(other *Variant) bool { return !agree(v.Values, other.Values) })
}

// agree reports whether two variants have the same value on each axis that both have.
func agree(a, b config.Map[string]) bool {
	return !slices.ContainsFunc(a, func(entry config.Entry[string]) bool {
		value, ok := b.Get(entry.Key)
		return ok && value != entry.Value
	})
}
