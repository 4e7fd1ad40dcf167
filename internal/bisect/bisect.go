// Package bisect finds the commit that began a failure, when builds can fail by chance.
//
// It trusts a pass, since a broken commit never passes, and doubts a failure. So it bisects between the newest pass
// and the oldest failure after that, and builds its suspect again before it names it. If the suspect then passes, the
// search goes on above it. The package does no I/O, and keeps no state but the list of builds.
package bisect

import (
	"math"
	"slices"
)

// Result is what a build says about the failure that is sought. Its values are stored.
type Result string

// The results.
const (
	Good    Result = "good"
	Bad     Result = "bad"
	Skipped Result = "skipped" // it failed in another way, or had no result
)

// Build is the result of one build of a commit.
type Build struct {
	Commit int
	Result Result
}

// Search is a search among commits that are numbered from 0, which passed before, to Red, which has failed once.
type Search struct {
	Red int
	// KnownFlake says that the failure has come and gone before, so that it takes one more to name a culprit.
	KnownFlake bool
	Builds     []Build // those of the search, oldest first
}

// Answer is what a search has found.
type Answer int

// The answers.
const (
	Undecided   Answer = iota // build Step.Commit next
	NotRepeated               // the red commit did not fail alike again, or has passed
	Culprit                   // Step.Bad began the failure
	Range                     // one of the commits after Step.Good, up to Step.Bad, did
	Environment               // commit 0 now fails too
)

// Step is the search's answer, or its next build.
type Step struct {
	Answer Answer
	Commit int
	// Good is the newest commit that has passed. Bad is the oldest after it that has failed more than once.
	Good, Bad int
}

// maxSkips is how often a commit is built that says nothing about the failure.
const maxSkips = 2

// Limit is how many builds a search among this many commits may take.
func Limit(commits int) int { return int(2*math.Log2(float64(max(commits, 1)))) + 5 }

// Repeated reports whether the red commit has failed again.
func (s Search) Repeated() bool { return s.count(s.Red, Bad) > 1 }

// Next says what the builds so far show, or which commit to build next.
func (s Search) Next() Step {
	if s.count(s.Red, Good) > 0 || !s.Repeated() && s.count(s.Red, Skipped) >= maxSkips {
		return Step{Answer: NotRepeated, Bad: s.Red}
	}
	var step Step
	for _, b := range s.Builds {
		if b.Result == Good {
			step.Good = max(step.Good, b.Commit)
		}
	}
	step.Bad = s.oldestFailing(step.Good+1, 2)
	if step.Answer, step.Commit = s.next(step.Good); step.Answer == Undecided && len(s.Builds) >= Limit(s.Red) {
		step.Answer = Range
	}
	return step
}

func (s Search) next(good int) (_ Answer, commit int) {
	if !s.Repeated() {
		return Undecided, s.Red
	}
	suspect := s.oldestFailing(good+1, 1)
	if untried := s.between(good, suspect, 0); untried != nil {
		return Undecided, untried[(len(untried)-1)/2]
	}
	// Commit 0 passed before the search began, and the machines may have changed since.
	hasPassed := s.count(good, Good) > 0
	switch {
	case hasPassed:
	case s.count(good, Bad) >= s.failuresNeeded():
		return Environment, good
	case s.count(good, Skipped) < maxSkips:
		return Undecided, good
	}
	if !s.convicts(suspect, good) && s.count(suspect, Skipped) < maxSkips {
		return Undecided, suspect
	}
	// Whatever made a commit fail in another way may have been chance too.
	if skipped := s.between(good, suspect, maxSkips-1); skipped != nil {
		return Undecided, skipped[len(skipped)-1]
	}
	if hasPassed && suspect == good+1 && s.convicts(suspect, good) {
		return Culprit, suspect
	}
	return Range, suspect
}

func (s Search) failuresNeeded() int {
	if s.KnownFlake {
		return 4
	}
	return 3
}

// convicts reports whether the suspect has failed often enough. It must also have failed after the good commit
// passed, or a machine that was repaired between the two would explain it all.
func (s Search) convicts(suspect, good int) bool {
	since := slices.Index(s.Builds, Build{good, Good}) + 1
	return s.count(suspect, Bad) >= s.failuresNeeded() && slices.Contains(s.Builds[since:], Build{suspect, Bad})
}

// count includes the failure with which the search began.
func (s Search) count(commit int, result Result) (count int) {
	if commit == s.Red && result == Bad {
		count++
	}
	for _, b := range s.Builds {
		if b == (Build{commit, result}) {
			count++
		}
	}
	return count
}

// oldestFailing returns the first commit, starting at from, that has failed this often, or else the red one.
func (s Search) oldestFailing(from, times int) int {
	oldest := s.Red
	for _, b := range s.Builds {
		if b.Commit >= from && b.Commit < oldest && s.count(b.Commit, Bad) >= times {
			oldest = b.Commit
		}
	}
	return oldest
}

// between lists the commits strictly between two that have been skipped exactly this often.
func (s Search) between(good, bad, skips int) (commits []int) {
	for commit := good + 1; commit < bad; commit++ {
		if s.count(commit, Skipped) == skips {
			commits = append(commits, commit)
		}
	}
	return commits
}
