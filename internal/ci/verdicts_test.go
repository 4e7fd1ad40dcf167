package ci_test

import (
	"strings"
	"testing"

	"ci-bot/internal/ci"
)

type history = ci.FailureHistory

// seen is the evidence of a variant that has results to compare with, and these histories by signature.
// A test's signature is its name.
func seen(histories map[string]history) ci.Evidence {
	e := ci.Evidence{Compared: true, Failures: map[ci.FailureKey]history{}}
	for signature, h := range histories {
		e.Failures[ci.FailureKey{Signature: signature}], e.Failures[ci.FailureKey{Test: signature, Signature: signature}] = h, h
	}
	return e
}

// failedTests is the report on a build in which only these tests failed.
func failedTests(names ...string) finding {
	found := finding{FailedTests: len(names), Cause: names[0] + " FAILED", Signature: "the log's"}
	for _, name := range names {
		found.TestFailures = append(found.TestFailures, ci.TestFailure{Name: name, Cause: "why " + name + " failed", Signature: name})
	}
	return found
}

func with(found finding, change func(*finding)) finding {
	change(&found)
	return found
}

func onPR(number int, author string) ci.Sighting {
	return ci.Sighting{Subject: ci.PR("a/b", number), SHA: sha(number), Author: author, Proof: ci.CameAndWent}
}

func proven(sightings ...ci.Sighting) history { return history{Proven: sightings} }

var knownFlake = proven(onPR(4, "other"))

// failedStory is a pull request whose one variant has failed in this way.
func failedStory(t *testing.T, spec string, found finding) *story {
	s := newStory(t, spec).open()
	s.end("unit", "FAILURE")
	s.examine("unit", found)
	return s
}

func (s *story) excused(variant string, evidence ci.Evidence) bool {
	return s.state.Assess(s.project, s.run(variant), evidence).Excused()
}

func TestAVerdictFollowsFromTheEvidence(t *testing.T) {
	const onlyHere = "Comes and goes, but only here"
	alone := ci.Sighting{Subject: ci.Branch("a/b", "master", sha(8)), SHA: sha(8), Proof: ci.StoodAlone}
	sameHead := ci.Sighting{Subject: ci.PR("a/b", 5), SHA: sha(1), Author: "other"}
	for name, c := range map[string]struct {
		history        history
		verdict, words string
		excused        bool
	}{
		"the base has it":                   {history{OnBase: sha(9)}, "Also fails on the base branch", "9999999", true},
		"the base was fixed after this run": {history{OnBase: sha(8), FixedIn: sha(9), FixedLater: true}, "Fixed on `master` since 9999999", "rebase", true},
		"the base was fixed before it":      {history{OnBase: sha(8), FixedIn: sha(9)}, "Fixed on `master` since 9999999", "brings the failure back", false},
		"other pull requests have had it":   {history{OnPRs: []ci.Sighting{onPR(2, ""), onPR(3, ""), onPR(2, "")}}, "Also fails on other PRs", "#2, #3.", false},
		"it came and went for another":      {knownFlake, "Flaky", "#4", true},
		"it stood alone on a branch":        {proven(alone), "Flaky", "`master` at 8888888 the same failure stood alone", true},
		"it is flaky, and the base has it":  {history{OnBase: sha(9), Proven: knownFlake.Proven}, "Flaky", "9999999 has it too", true},
		"it is flaky, or was fixed at once": {history{OnBase: sha(8), FixedIn: sha(9), Proven: []ci.Sighting{alone}}, "Flaky", "passed since 9999999", true},
		"it came and went only here":        {proven(onPR(1, "author")), onlyHere, "may be the cause", false},
		"it came and went for this author":  {proven(onPR(2, "author")), "New in this PR", "", false},
		"it came and went for a ghost":      {proven(onPR(2, "")), "New in this PR", "", false},
		"only the same commit has it":       {history{OnPRs: []ci.Sighting{sameHead}, Proven: []ci.Sighting{sameHead}}, "New in this PR", "", false},
		"others have results without it":    {history{}, "New in this PR", "Fix it and push.", false},
		"it was not looked up":              {history{Skipped: true}, "Unknown", "too many failures", false},
	} {
		t.Run(name, func(t *testing.T) {
			s, evidence := failedStory(t, oneJob, compileError), seen(map[string]history{compileError.Signature: c.history})
			s.wantVerdict("unit", evidence, c.verdict, c.words)
			want(t, "excused", s.excused("unit", evidence), c.excused)
			s.wantGate(failing) // a verdict never opens it
		})
	}
	failedStory(t, oneJob, compileError).wantVerdict("unit", ci.Evidence{Compared: true, Reversed: true}, onlyHere)
	failedStory(t, oneJob, compileError).wantVerdict("unit", ci.Evidence{}, "Unknown", "no other build")
	failedStory(t, oneJob, genericError).wantVerdict("unit", seen(map[string]history{"": knownFlake}), "Unknown", "names no error")
	failedStory(t, oneJob, lostAgent).wantVerdict("unit", seen(nil), "Infrastructure", "Agent went offline", "run ci [failed]")
}

func TestAVariantIsExcusedOnlyIfAllOfItsFailuresAre(t *testing.T) {
	evidence := seen(map[string]history{"flake": knownFlake, "broken": {OnBase: sha(9)}, "the log's": knownFlake})
	child := func(found *finding) func(*finding) {
		return func(f *finding) { f.Children = []ci.ChildBuild{{Job: "child", Number: 3, Report: found}} }
	}
	for name, c := range map[string]struct {
		found    finding
		verdicts string
		excused  bool
	}{
		"each test is":                {failedTests("flake", "broken"), "Also fails on the base branch, Flaky", true},
		"a flake comes first":         {failedTests("flake", "real"), "New in this PR, Flaky", false},
		"more tests failed":           {with(failedTests("flake"), func(f *finding) { f.FailedTests = 101 }), "Flaky", false},
		"a compiler failed too":       {with(failedTests("flake"), func(f *finding) { f.OtherError, f.Signature = true, "real" }), "New in this PR, Flaky", false},
		"so did the machine":          {with(failedTests("real"), func(f *finding) { f.Infrastructure = "disk full" }), "New in this PR, Infrastructure", false},
		"a child has only a flake":    {with(genericError, child(new(failedTests("flake")))), "Flaky", true},
		"a child has a real failure":  {with(failedTests("flake"), child(&compileError)), "Flaky, New in this PR", false},
		"a child was not read":        {with(failedTests("flake"), child(nil)), "Flaky, Unknown", false},
		"more children failed":        {with(failedTests("flake"), func(f *finding) { f.MoreChildren = true }), "Flaky", false},
		"an old report has one test":  {finding{Signature: "flake", Tests: []string{"a"}, FailedTests: 1}, "Flaky", true},
		"an old report has two tests": {finding{Signature: "flake", Tests: []string{"a", "b"}, FailedTests: 2}, "Flaky", false},
	} {
		t.Run(name, func(t *testing.T) {
			s := failedStory(t, oneJob, c.found)
			s.wantVerdict("unit", evidence, c.verdicts)
			want(t, "excused", s.excused("unit", evidence), c.excused)
			verdict := s.writer().FailedRun(s.state, s.run("unit"), evidence).Verdict()
			want(t, "a rerun is advised", strings.Contains(verdict, "run ci [failed]"), c.excused)
		})
	}
}

func TestAFailureIsOnlyWithAValueOnceAllSiblingsWithoutItHavePassed(t *testing.T) {
	s := newStory(t, "axes: {link: {shared: {}, static: {}}, cc: {gcc: {}, clang: {}}}\njobs: [{name: unit, matrix: {link: [shared, static], cc: [gcc, clang]}}]").open()
	s.end("unit/shared/gcc", "FAILURE")
	s.examine("unit/shared/gcc", compileError)
	s.end("unit/shared/clang", "FAILURE")
	s.end("unit/static/gcc", "SUCCESS")
	s.wantVerdict("unit/shared/gcc", ci.Evidence{}, "Unknown")
	s.end("unit/static/clang", "SUCCESS")
	s.wantVerdict("unit/shared/gcc", ci.Evidence{}, "Only with `link=shared`")
	s.wantVerdict("unit/shared/gcc", ci.Evidence{Compared: true, BasePassed: true}, "New in this PR, and only with `link=shared`", "`master` passes. Fix it")
}

func TestABranchsFailureIsComparedWithItsLastBuild(t *testing.T) {
	s := newBranchStory(t, "master", oneJob).open()
	s.end("unit", "FAILURE")
	s.examine("unit", compileError)
	s.wantVerdict("unit", seen(map[string]history{"undeclared": {OnPRs: []ci.Sighting{onPR(2, "other")}}}), "New on `master`")
	s.wantVerdict("unit", seen(map[string]history{"undeclared": {OnBase: sha(8)}}), "Already failing", "8888888")
	s.wantVerdict("unit", ci.Evidence{Reversed: true}, "Flaky")
	s.wantVerdict("unit", ci.Evidence{}, "Unknown")
}

func TestABuildThatSomebodyAbortedIsNotBlamedOnTheChange(t *testing.T) {
	s := newStory(t, oneJob).open()
	s.build("unit").abort("Aborted by admin")
	s.examine("unit", finding{Cause: "Aborted by admin", OtherError: true})
	s.wantVerdict("unit", seen(nil), "Aborted", "somebody stopped the build in Jenkins", "run ci [failed]")
}
