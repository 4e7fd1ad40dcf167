package ci_test

import (
	"strings"
	"testing"
	"time"

	"ci-bot/internal/ci"
)

func storyToBlame(t *testing.T, spec string, found finding) *story {
	s := newStory(t, "failures: {retries: 0}\n"+spec).open()
	s.end("unit", "FAILURE")
	s.examine("unit", found)
	return s
}

func TestBlameSaysWhoseFailureItIs(t *testing.T) {
	other := finding{Signature: "other", Cause: "error: other"}
	both := compileError
	both.OtherError, both.FailedTests = true, 1
	both.TestFailures = append(both.TestFailures, ci.TestFailure{Name: "test_a", Signature: "a"})
	findings := map[string]finding{"alike": compileError, "other": other, "machine": lostAgent, "generic": genericError, "both": both}
	// Each case is the run's failure, and then each trial's commit and result.
	for trials, answer := range map[string]string{
		"alike base:pass head:alike head:alike":          "is this pull request's",
		"generic base:pass head:generic head:generic":    "is this pull request's",
		"alike base:machine head:alike base:pass":        "is this pull request's",
		"alike base:alike head:alike":                    "is the base's",
		"alike base:machine head:alike base:alike":       "is the base's",
		"both base:alike head:both":                      "Some of the failures are the base's",
		"alike base:pass head:pass":                      "is a flake",
		"alike base:pass head:alike head:pass":           "is a flake",
		"alike base:other head:alike base:other":         "do not show whose",
		"generic base:generic head:generic base:generic": "do not show whose",
		"alike base:pass head:machine head:other":        "do not show whose",
	} {
		t.Run(trials, func(t *testing.T) {
			steps := strings.Fields(trials)
			s := storyToBlame(t, oneJob, findings[steps[0]])
			s.github.baseTip = sha(7) // the trials keep to the base that the run had
			s.wantReply(s.say("author", "@bot blame"), "Started as a trial", "up to three builds")
			for i, step := range steps[1:] {
				s.wantNoNotice()
				commit, result, _ := strings.Cut(step, ":")
				b := s.jenkins.builds[i+1]
				want(t, "the commit", b.parameter("HEAD_SHA"), map[string]string{"base": sha(9), "head": sha(1)}[commit])
				want(t, "the base", s.runs[i+1].BaseSHA, sha(9))
				if result == "pass" {
					b.end("SUCCESS")
				} else {
					b.end("FAILURE")
					s.examine("unit", findings[result])
				}
				s.wait(0)
			}
			s.crash()
			s.wantNotice("@author `unit`", answer, "The base alone, 9999999")
			s.wantSummary(answer)
			s.wantGate(failing)
			s.wantReply(s.say("author", "@bot blame [unit]"), "asked once for this commit")
			s.wantBuilds(len(steps))
		})
	}
}

func TestBlameSaysWhyItStartsNothing(t *testing.T) {
	s := storyToBlame(t, multibranchJob, compileError)
	s.wantReply(s.say("author", "@bot blame"), "a multibranch job builds only its tip")
	s.wantBuilds(1)

	s = storyToBlame(t, "jobs: [{name: lint}, {name: unit, who: committer}]", compileError)
	s.wantReply(s.say("author", "@bot blame"), "Only for committers")
	s.wantReply(s.say("committer", "@bot blame [lint]"), "no failed build")
	s.wantNoReply(s.say("committer", "I would not @bot blame anyone"))
	s.wantBuilds(2)
}

func TestACancelledBlameStartsNoThirdBuild(t *testing.T) {
	s := storyToBlame(t, oneJob, compileError)
	s.say("author", "@bot blame")
	s.jenkins.builds[1].end("SUCCESS")
	s.say("author", "@bot cancel")
	s.wait(time.Minute)
	s.wantBuilds(3)
	s.wantNoNotice()
}

func TestBlameDoesNotTakeACompanionsFixForAFlake(t *testing.T) {
	s := storyToBlame(t, "companions: {o/omr: OMR_SHA}\njobs: [{name: unit}, {name: other, trigger: manual}]", compileError)
	s.declares("CI_BOT_RUN", "HEAD_SHA", "OMR_SHA")
	s.github.companion = ci.CompanionFacts{Head: sha(5)}
	s.say("committer", "@bot run ci [other] with o/omr#1")
	s.wantReply(s.say("author", "@bot blame"), "other companions")
	s.wantBuilds(2)
}
