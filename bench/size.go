package main

import (
	"fmt"
	"math"
	"strings"

	shipped "ci-bot/config"
	"ci-bot/internal/config"
	"ci-bot/internal/matrix"
)

const (
	installations = 10
	variants      = 20 // of the shipped config
	branch        = "master"
)

// size is how much there is to serve.
type size struct {
	repositories int
	open, heads  int  // in each: open pull requests, and commits built a day
	days         int  // of history
	plainJobs    int  // if set, the projects have this many jobs of one variant each, in place of the shipped config
	checkRuns    bool // the projects have statuses: checks
}

// scaled is a part of the full size. Both the number of repositories and the
// size of each shrink, so that a cost which grows with either shows.
func scaled(scale float64) size {
	part := func(full float64) int { return int(math.Round(full * math.Sqrt(scale))) }
	return size{repositories: part(100), open: part(100), heads: part(50), days: 90}
}

func (s size) buildsADay() int { return s.repositories * s.heads * variants }

// project is a repository with the shipped config, its own Jenkins jobs, and a branch that is built.
type project struct {
	owner, name string
	yaml        string
	*matrix.Project
}

func newProject(owner, name string) (*project, error) {
	text := strings.NewReplacer("apache/mxnet\n", owner+"/"+name+"\n", "apache/", owner+"/", "name: mxnet\n", "name: "+name+"\n",
		`"mxnet-validation/`, `"`+name+"/").Replace(string(shipped.Jobs)) + "  branches: [" + branch + "]\n"
	p, err := parseProject(owner, name, text)
	if err != nil {
		return nil, err
	}
	if p.Repository != owner+"/"+name || len(p.Variants) != variants || !strings.HasPrefix(p.Variants[0].Path(matrix.Target{}), name+"/") {
		return nil, fmt.Errorf("the shipped config no longer gives %s/%s %d variants of its own", owner, name, variants)
	}
	return p, nil
}

// newPlainProject makes a project of many jobs that have no axes.
func newPlainProject(owner, name string, jobs int) (*project, error) {
	var text strings.Builder
	fmt.Fprintf(&text, "apiVersion: ci-bot/v1\nkind: Project\nspec:\n  repository: %s/%s\n  jenkins: {path: '%[2]s/{job}'}\n", owner, name)
	text.WriteString("  branches: [" + branch + "]\n  jobs:\n")
	for i := range jobs {
		fmt.Fprintf(&text, "    - name: job%d\n", i)
	}
	return parseProject(owner, name, text.String())
}

func parseProject(owner, name, text string) (*project, error) {
	parsed, err := config.Parse(config.File{Name: name, Text: []byte(text)})
	if err != nil {
		return nil, err
	}
	return &project{owner, name, text, matrix.Expand(parsed[0])}, nil
}

// projects takes the installations in turn, each being one owner's.
func (s size) projects() (all []*project, err error) {
	all = make([]*project, s.repositories)
	for i := 0; err == nil && i < len(all); i++ {
		owner, name := fmt.Sprint("org", i%installations), fmt.Sprintf("project%02d", i)
		if s.plainJobs > 0 {
			all[i], err = newPlainProject(owner, name, s.plainJobs)
		} else {
			all[i], err = newProject(owner, name)
		}
		if err == nil && s.checkRuns {
			all[i].yaml, all[i].Statuses = all[i].yaml+"  statuses: checks\n", config.StatusesChecks
		}
	}
	return all, err
}
