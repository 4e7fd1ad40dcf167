package ci

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"ci-bot/internal/build"
	"ci-bot/internal/config"
	"ci-bot/internal/matrix"
)

// This file fills the placeholders that name other builds: {needs.JOB} and {previous}. Their values are stored
// with the run and are final once it is sent, so a request that was lost is repeated as it was.

// FinishedBuild is a build that a later run may get as its {previous}.
type FinishedBuild struct {
	Number int `json:"number"`
	// EndedAt is when the build ended or, if it resumed others, when the first of them did.
	EndedAt time.Time `json:"endedAt"`
}

// pinBuildNumbers gives an unsent run the numbers of the builds that its parameters name. It ends a run for which
// there is no such build, and then reports false.
func (d scheduler) pinBuildNumbers(r *Run, v *matrix.Variant) bool {
	if !r.Unsent() {
		return true
	}
	numbers, problem := d.neededBuilds(v)
	if r.ofBaseCommit() && len(v.NeedsBuildsOf) > 0 {
		problem = "Not started: it needs a build of " + v.NeedsBuildsOf[0] + ", and there is none of the base commit"
	}
	if problem != "" {
		r.Fail(problem, d.Now)
		return false
	}
	r.BuildNumbers, r.UsedBases = numbers, nil
	for _, need := range usedBy(d.project, r) {
		if used := d.s.Current(need); used != nil && used.Outcome == build.Passed {
			r.UsedBases = slices.Compact(slices.Sorted(slices.Values(slices.Concat(r.UsedBases, used.UsedBases, []string{used.BaseSHA}))))
		}
	}
	// A build that takes over another's results must not make them look newer than gate.maxAge allows.
	last, found := d.s.FinishedBuilds[r.inputs()]
	if maxAge := d.project.Gate.MaxAge; found && v.UsesPrevious && !r.IsTrial() && (maxAge == 0 || d.Now.Sub(last.EndedAt) < maxAge) {
		r.BuildNumbers[config.PreviousPlaceholder] = strconv.Itoa(last.Number)
	}
	return true
}

// neededBuilds returns the values of a variant's {needs.JOB} placeholders, and an empty {previous}. If a job has
// not exactly one passing build that shares the variant's axis values, it says so.
func (d *decision) neededBuilds(v *matrix.Variant) (numbers map[string]string, problem string) {
	if len(v.NeedsBuildsOf) == 0 && !v.UsesPrevious {
		return nil, ""
	}
	numbers = map[string]string{}
	if v.UsesPrevious {
		numbers[config.PreviousPlaceholder] = ""
	}
	for _, job := range v.NeedsBuildsOf {
		var passed []string
		for _, need := range v.Needs {
			if r := d.s.Current(need); need.Job.Name == job && r != nil && r.Outcome == build.Passed {
				passed, numbers[config.NeedsPrefix+job] = append(passed, need.Name), strconv.Itoa(r.Number)
			}
		}
		switch {
		case len(passed) == 0:
			return nil, "Not started: it needs a passing build of " + job + " on this commit, and there is none"
		case len(passed) > 1:
			return nil, fmt.Sprintf("Not started: {needs.%s} must be one build, but %d have passed: %s", job, len(passed), strings.Join(passed, ", "))
		}
	}
	return numbers, ""
}

// usedBy lists the variants whose builds a run is given as {needs.JOB}.
func usedBy(p *matrix.Project, r *Run) []*matrix.Variant {
	v := p.Variant(r.Variant)
	return slices.DeleteFunc(slices.Clone(v.Needs), func(need *matrix.Variant) bool { return !slices.Contains(v.NeedsBuildsOf, need.Job.Name) })
}

// passesUnder lists the passes whose builds a run is given as {needs.JOB}, and those that they were given in turn. Each
// comes after those that it uses.
func (s *State) passesUnder(p *matrix.Project, r *Run) (passes []*Run) {
	var visit func(user *Run)
	visit = func(user *Run) {
		for _, need := range usedBy(p, user) {
			if pass := s.Current(need); pass != nil && pass.Outcome == build.Passed && !slices.Contains(passes, pass) {
				visit(pass)
				passes = append(passes, pass)
			}
		}
	}
	visit(r)
	return passes
}

// inputs is a hash of all that the run's build is told, except {previous}.
func (r *Run) inputs() string {
	needs := maps.Clone(r.BuildNumbers)
	delete(needs, config.PreviousPlaceholder)
	return fmt.Sprintf("%.12x", sha256.Sum256(fmt.Appendln(nil, r.Variant, r.Definition+r.CompanionsKey(), r.Axes, r.Job, r.SHA, r.Base, r.BaseSHA, r.CompanionsKey(), needs)))
}

// noteFinishedBuild remembers a build that has just finished for {previous}, if it is the one that counts. A retry
// for flaky tests is remembered only once it has passed: a build that resumed it would take a test that it left out for
// a passed one.
func (d scheduler) noteFinishedBuild(r *Run, endedAt time.Time) {
	if v := d.project.Variant(r.Variant); v != nil && v.UsesPrevious && d.s.Current(v) == r && (len(r.MustRetest()) == 0 || r.Outcome == build.Passed) {
		if r.BuildNumbers[config.PreviousPlaceholder] != "" {
			endedAt = d.s.FinishedBuilds[r.inputs()].EndedAt
		}
		d.s.FinishedBuilds = withEntry(d.s.FinishedBuilds, r.inputs(), FinishedBuild{Number: r.Number, EndedAt: endedAt})
	}
}
