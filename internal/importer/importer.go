// Package importer reads a Jenkins folder, and writes a commented Project for it.
// It changes nothing in Jenkins.
package importer

import (
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"ci-bot/internal/build"
	"ci-bot/internal/ci"
	"ci-bot/internal/config"
	"ci-bot/internal/jenkins"
	"ci-bot/internal/matrix"
)

// maxDepth ends the walk should a folder seem to hold itself.
const maxDepth = 20

// draft is a Project in the making.
type draft struct {
	repository, folder string
	jobs               []*job
	axes               []axis
	leftOut            []string
	jobNames           taken
	axisNames          taken
}

type job struct {
	name, path string
	declared   build.Job
	guesses    config.Map[string]
	axes       []axis
	notes      []string
}

// Import returns a Project that the config's own checks accept. The folder may
// also be one job, or "/" for all of Jenkins. The repository may be empty.
func Import(ctx context.Context, client *jenkins.Client, folder, repository string) (string, error) {
	d := &draft{repository: repository, folder: strings.Trim(folder, "/"), jobNames: taken{}, axisNames: taken{}}
	if strings.Contains(folder, "://") || slices.Contains(strings.Split(folder, "/"), "..") {
		return "", errors.New("give the folder's full name, such as team/project, and Jenkins's address with --jenkins-url")
	}
	if repository != "" && !accepts("repository: "+quote(repository)+", jobs: [{name: j}]") {
		return "", errors.New("--repository takes the form owner/name")
	}
	top, err := client.Entry(ctx, d.folder)
	if err != nil {
		return "", err
	}
	if top.Kind != jenkins.Folder {
		d.folder = strings.TrimSuffix(d.folder[:len(d.folder)-len(path.Base(d.folder))], "/")
	}
	if err := d.walk(ctx, client, top, 0); err != nil {
		return "", err
	}
	if len(d.jobs) == 0 {
		return "", fmt.Errorf("%q holds no enabled job that ci-bot's user can read and a config can name", folder)
	}

	projects, err := config.Parse(config.File{Name: "the imported Project", Text: []byte(d.render())})
	if err != nil {
		return "", err
	}
	// No job has a matrix yet, so each has one variant.
	project := matrix.Expand(projects[0])
	for i, v := range project.Variants {
		if unfit := ci.Unfit(project, v, d.jobs[i].declared, v.Parameters(matrix.Unfilled)); unfit != "" {
			d.jobs[i].notes = append(d.jobs[i].notes, "This job cannot be told the commit, or what else to build, so its runs end in an error.",
				unfit+" in Jenkins, or map the job's own: parameters: {NAME: \"{sha}\"}")
		}
	}
	return d.render(), nil
}

func (d *draft) walk(ctx context.Context, client *jenkins.Client, e jenkins.Entry, depth int) error {
	switch {
	case strings.ContainsAny(e.Path, "{}"):
		d.leftOut = append(d.leftOut, e.Path+": braces in a path would be read as a placeholder")
	case depth > maxDepth:
		d.leftOut = append(d.leftOut, e.Path+": it is nested too deeply")
	case e.Kind == jenkins.Folder:
		for _, name := range e.Children {
			child, err := client.Entry(ctx, strings.TrimPrefix(e.Path+"/"+name, "/"))
			if err == nil {
				err = d.walk(ctx, client, child, depth+1)
			}
			if err != nil { // skipping a job would silently leave it out of the gate
				return err
			}
		}
	case e.Disabled, e.Kind == jenkins.PlainJob && !e.Job.Buildable:
		d.leftOut = append(d.leftOut, e.Path+": it is disabled")
	default:
		d.add(e)
	}
	return nil
}

func (d *draft) add(e jenkins.Entry) {
	name := safe(strings.TrimPrefix(e.Path, d.folder+"/"), "job")
	if !accepts("repository: o/n, jobs: [{name: " + quote(name) + "}]") { // a word of the run command
		name += "-job"
	}
	j := &job{name: d.jobNames.claim(name), path: e.Path, declared: e.Job}
	d.jobs = append(d.jobs, j)
	if e.Kind == jenkins.Multibranch {
		j.path += "/{ref}"
		j.notes = append(j.notes, "Multibranch: Jenkins picks the commit. A new pull request's job has no parameters, so none is suggested.")
		return
	}
	j.declared.Parameters = distinct(j.declared.Parameters)
	j.guess()
	for _, p := range j.declared.Parameters {
		if len(p.Choices) > 1 {
			d.suggest(j, p)
		}
	}
}

// accepts asks the config's own checks about part of a spec, so that their rules are in one place.
func accepts(spec string) bool {
	text := "{apiVersion: ci-bot/v1, kind: Project, spec: {jenkins: {path: p}, " + spec + "}}"
	_, err := config.Parse(config.File{Text: []byte(text)})
	return err == nil
}
