package ci

import (
	"maps"
	"path"
	"slices"
	"strings"

	"ci-bot/internal/call"
	"ci-bot/internal/config"
)

// Location is a line of source that a compiler, a linter or a test names for an error.
type Location struct {
	Path    string `json:"path"`
	Line    int    `json:"line"`
	Message string `json:"message,omitempty"`
}

// LogPaths says which of a pull request's changed files the paths in its head's logs stand for.
type LogPaths struct {
	// Files has each path that has been looked up, with "" for one that is not surely a changed file.
	Files map[string]string `json:"files,omitempty"`
	Retry call.Retry        `json:"retry,omitzero"`
}

// locations lists those that a run's build and its children name.
func (r *Run) locations() []Location {
	if r.Report == nil {
		return nil
	}
	all := slices.Clip(r.Report.Locations)
	for _, child := range r.Report.Children {
		if child.Report != nil {
			all = append(all, child.Report.Locations...)
		}
	}
	return all
}

// Annotations lists the locations of a run's errors that are in the pull request's changed files, under those files'
// names. It returns none until all have been looked up, since annotations cannot be changed once they are published.
func (s *State) Annotations(r *Run) (found []Location) {
	for _, l := range r.locations() {
		file, known := s.LogPaths.Files[l.Path]
		if !known {
			return nil
		}
		if l.Path = file; file != "" && !slices.Contains(found, l) {
			found = append(found, l)
		}
	}
	return found
}

// lookUpLogPaths reads the changed files when a log names a path that is new for this head.
func (d headTracker) lookUpLogPaths() {
	if d.project.Statuses != config.StatusesChecks || !d.project.Failures.Excerpts || !d.s.Subject.IsPR() || !d.s.Facts.Open() {
		return
	}
	var unknown []string
	for _, r := range d.s.Runs {
		for _, l := range r.locations() {
			if _, known := d.s.LogPaths.Files[l.Path]; !known && !r.Superseded && !r.IsTrial() {
				unknown = append(unknown, l.Path)
			}
		}
	}
	if unknown == nil {
		return
	}
	changed, ok := d.readChangedFiles(&d.s.LogPaths.Retry)
	if !ok {
		return
	}
	files := map[string]string{} // a copy, since Decide must not change its argument
	maps.Copy(files, d.s.LogPaths.Files)
	for _, logged := range unknown {
		files[logged] = changedFile(logged, path.Base(d.s.Subject.Repository), changed.Names)
	}
	d.s.LogPaths = LogPaths{Files: files}
}

// changedFile returns the changed file that a path in a log stands for, or "" if there is none or it is in doubt.
// A path that merely ends like a changed file's will not do, as it may be that of a vendored or an installed copy.
func changedFile(logged, repositoryName string, changed []string) string {
	file := path.Clean(logged)
	if path.IsAbs(file) { // outside the workspace, as in a container that mounts the checkout at /work/NAME
		folders := strings.Split(file, "/")
		i := slices.IndexFunc(folders, func(folder string) bool { return strings.EqualFold(folder, repositoryName) })
		if i < 0 || slices.ContainsFunc(folders[:i], holdsInstalledCopies) {
			return ""
		}
		file = strings.Join(folders[i+1:], "/")
	}
	for strings.HasPrefix(file, "../") { // from a build folder
		file = file[len("../"):]
	}
	// A tool that ran in a subfolder may mean the file of that name there.
	ambiguous := slices.ContainsFunc(changed, func(other string) bool { return strings.HasSuffix(other, "/"+file) })
	if ambiguous || !slices.Contains(changed, file) {
		return ""
	}
	return file
}

func holdsInstalledCopies(folder string) bool {
	return slices.Contains([]string{"include", "lib", "lib64", "share", "site-packages", "node_modules", "vendor"}, folder)
}
