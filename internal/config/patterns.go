package config

import (
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// Paths says which changed files call for a job.
type Paths struct {
	Include []string `yaml:"include"`
	Exclude []string `yaml:"exclude"`
}

// Set reports whether there is any rule.
func (p Paths) Set() bool { return len(p.Include)+len(p.Exclude) > 0 }

// Match reports whether a change of this file calls for the job.
func (p Paths) Match(file string) bool {
	return (len(p.Include) == 0 || matches(p.Include, file)) && !matches(p.Exclude, file)
}

// Builds reports whether every push to a branch is built.
func (s *Spec) Builds(branch string) bool { return matches(s.Branches, branch) }

// IsFor reports whether the job is for pull requests into, and pushes to, a branch.
func (j *Job) IsFor(branch string) bool { return len(j.Branches) == 0 || matches(j.Branches, branch) }

// MayBuildOnBranch reports whether a push to one of the project's branches, or a group in the merge queue, may
// build the job. Two patterns are taken to overlap if either matches the other's text.
func (s *Spec) MayBuildOnBranch(job *Job) bool {
	return slices.ContainsFunc(s.Branches, job.IsFor) || slices.ContainsFunc(s.Branches, IsQueueBranch) || slices.ContainsFunc(job.Branches, s.Builds)
}

// IsQueueBranch reports whether a branch, or a pattern of branches, belongs to GitHub's merge queue.
func IsQueueBranch(name string) bool { return strings.HasPrefix(name, "gh-readonly-queue/") }

func matches(patterns []string, name string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool { return doublestar.MatchUnvalidated(pattern, name) })
}

// patterns checks glob patterns, and removes a prefix that people tend to add. "docs/" becomes "docs/**".
func (r *reader) patterns(patterns []string, prefix string) {
	for i, pattern := range patterns {
		if pattern == "" || strings.HasPrefix(pattern, "!") || !doublestar.ValidatePattern(pattern) {
			r.fault(at(&patterns[i]), "%q is neither a name nor a pattern", pattern)
		}
		if patterns[i] = strings.TrimPrefix(strings.TrimPrefix(pattern, prefix), "/"); strings.HasSuffix(pattern, "/") {
			patterns[i] += "**"
		}
	}
}

// branches checks patterns of branches. One that no branch can match would skip its job in silence.
func (r *reader) branches(patterns []string) {
	for i, pattern := range patterns {
		if strings.ContainsFunc(pattern, func(c rune) bool { return c <= ' ' }) {
			r.fault(at(&patterns[i]), "%q holds white space, which no branch's name does; list several as [a, b]", pattern)
		}
	}
	r.patterns(patterns, "refs/heads/")
}
