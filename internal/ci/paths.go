package ci

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"time"

	"ci-bot/internal/call"
	"ci-bot/internal/matrix"
)

// slowFiles is how long the list of changed files may take before runs say that they wait for it.
const slowFiles = 10 * time.Second

// Paths says which jobs have nothing to do with the files that a pull request changes.
type Paths struct {
	For       string     `json:"for,omitempty"` // a hash of the head, base and patterns that Untouched was worked out for
	Untouched []string   `json:"untouched,omitempty"`
	Retry     call.Retry `json:"retry,omitzero"`
}

func (s *State) pathsKey(p *matrix.Project) string {
	return fmt.Sprintf("%.8x", sha256.Sum256(fmt.Append(nil, s.Facts.SHA, " ", s.Facts.Base, " ", p.PathRules)))
}

// untouched reports whether no file that a variant is for has changed. That does not count for one that someone
// has named on this head or, if it is required on request, on an earlier one.
func (s *State) untouched(p *matrix.Project, v *matrix.Variant) bool {
	request, _ := s.request(v)
	named := slices.Contains(s.ForcedVariants, v.Name) || v.Job.GatesOnRequest() && request.By != ""
	return slices.Contains(s.Paths.Untouched, v.Job.Name) && !named && s.Paths.For == s.pathsKey(p)
}

// readPaths reads the changed files once for each head. A branch builds everything.
func (d headTracker) readPaths() {
	if d.pathsKnown() || !d.s.Facts.Open() || !d.s.Active && len(d.s.Runs) == 0 {
		return
	}
	paths := &d.s.Paths
	changed, ok := d.readChangedFiles(&paths.Retry)
	if !ok {
		return
	}
	*paths = Paths{For: d.s.pathsKey(d.project)}
	for _, job := range d.project.Jobs {
		// GitHub lists no files for a moment after a push, so an empty list proves nothing.
		if !changed.CutShort && len(changed.Names) > 0 && job.Paths.Set() && !slices.ContainsFunc(changed.Names, job.Paths.Match) {
			paths.Untouched = append(paths.Untouched, job.Name)
		}
	}
}

// readChangedFiles returns the files that the pull request changes at its head, or requests them.
func (d headTracker) readChangedFiles(retry *call.Retry) (Files, bool) {
	result, ok := call.ReadWithRetry(d.Step, ReadFiles{SHA: d.s.Facts.SHA, Base: d.s.Facts.Base}, retry)
	if call.Is(result.Err, call.Outdated) {
		d.s.Stale, d.s.Retry.At = true, retry.At
	}
	return result.Value, ok
}

func (d headTracker) pathsKnown() bool {
	return d.project.PathRules == "" || d.s.Subject.IsBranch() || d.s.Paths.For == d.s.pathsKey(d.project)
}

// inScope reports whether a waiting run is known to be for this head, and drops it if it is not.
func (d headTracker) inScope(r *Run, v *matrix.Variant) bool {
	if !v.Job.Paths.Set() || slices.Contains(d.s.ForcedVariants, v.Name) || r.LostRequests > 0 || r.IsTrial() {
		return true
	}
	if d.s.untouched(d.project, v) {
		r.supersede("Skipped, as no file that it is for has changed; ask for it by name to run it", d.Now)
	}
	if d.s.Paths.Retry.Failures > 0 || !d.pathsKnown() && d.WaitUntil(r.AskedAt.Add(slowFiles)) {
		r.Explain("GitHub has yet to list the changed files")
	}
	return r.Outcome == "" && d.pathsKnown()
}
