package ci

import (
	"crypto/sha256"
	"fmt"
	"slices"

	"ci-bot/internal/matrix"
)

// Paths says which jobs have nothing to do with the files that a pull request changes.
type Paths struct {
	For       string   `json:"for,omitempty"` // the head, base and patterns that it holds for
	Untouched []string `json:"untouched,omitempty"`
	Retry     Retry    `json:"retry,omitzero"`
}

func (s *State) pathsKey(p *matrix.Project) string {
	return fmt.Sprintf("%.8x", sha256.Sum256(fmt.Append(nil, s.Facts.SHA, " ", s.Facts.Base, " ", p.PathRules)))
}

// Skipped says why a variant is not for this head, if so. One that someone has
// asked for by name counts like any other.
func (s *State) Skipped(p *matrix.Project, v *matrix.Variant) string {
	switch {
	case !v.Job.IsFor(s.Facts.Base):
		return "Skipped: not for the branch " + s.Facts.Base
	case s.untouched(p, v):
		return "Skipped: no file that it is for has changed"
	}
	return ""
}

func (s *State) untouched(p *matrix.Project, v *matrix.Variant) bool {
	return slices.Contains(s.Paths.Untouched, v.Job.Name) && !slices.Contains(s.Insisted, v.Name) && s.Paths.For == s.pathsKey(p)
}

// readPaths reads the changed files once for each head. A branch builds everything.
func (d *decider) readPaths() {
	if d.pathsKnown() || !d.s.Facts.Open() || !d.s.Active && len(d.s.Runs) == 0 {
		return
	}
	paths := &d.s.Paths
	result, ok := d.insist(Action{Kind: ReadFiles, SHA: d.s.Facts.SHA, Base: d.s.Facts.Base}, &paths.Retry)
	if Is(result.Err, Outdated) {
		d.s.Stale, d.s.Retry.At = true, paths.Retry.At
	}
	if !ok {
		return
	}
	*paths = Paths{For: d.s.pathsKey(d.project)}
	for _, job := range d.project.Jobs {
		if !result.CutShort && job.Paths.Set() && !slices.ContainsFunc(result.Files, job.Paths.Match) {
			paths.Untouched = append(paths.Untouched, job.Name)
		}
	}
}

func (d *decider) pathsKnown() bool {
	return d.project.PathRules == "" || d.s.Subject.Branch != "" || d.s.Paths.For == d.s.pathsKey(d.project)
}

// inScope reports whether a waiting run is known to be for this head, and drops it if it is not.
func (d *decider) inScope(r *Run, v *matrix.Variant) bool {
	if !v.Job.Paths.Set() || slices.Contains(d.s.Insisted, v.Name) || r.Unaccounted > 0 {
		return true
	}
	if d.s.untouched(d.project, v) {
		r.supersede("Skipped, as no file that it is for has changed; ask for it by name to run it", d.now)
	}
	if d.s.Paths.Retry.Failures > 0 {
		r.delay("GitHub has yet to list the changed files")
	}
	return r.Outcome == "" && d.pathsKnown()
}
