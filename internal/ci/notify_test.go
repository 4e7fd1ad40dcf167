package ci_test

import (
	"strings"
	"testing"
	"time"
)

const notifyBoth = "notify: [failure, success]\n"

// wantNewNotice checks the one notice that has been made since the last call.
func (s *story) wantNewNotice(parts ...string) {
	s.t.Helper()
	s.wantNotice(parts...)
	s.github.notices = nil
}

func (s *story) failUnit() {
	s.end("unit", "FAILURE")
	s.examine("unit", compileError)
}

func TestTheAuthorIsToldOfEachResultOfAHeadOnce(t *testing.T) {
	s := newStory(t, notifyBoth+twoJobs).open()
	s.failUnit()
	s.wantNoNotice()
	s.end("lint", "SUCCESS")
	s.wantNewNotice("@author ", "has failed on commit 1111111", "`unit`: `error: 'x' was not declared`")

	s.crash()
	s.say("author", "@bot run ci [failed]")
	s.failUnit()
	s.wantNoNotice()
	for range 2 {
		s.say("author", "@bot run ci [unit]")
		s.pass()
	}
	s.wantNewNotice("@author ", "has passed on commit 1111111")

	s.push(sha(2))
	s.pass()
	s.wantNewNotice("has passed on commit 2222222")
}

func TestOnlyTheResultsInTheConfigAreTold(t *testing.T) {
	for spec, notices := range map[string]string{"": "", "notify: [Failure]\n": "failed", "notify: [success]\n": "passed"} {
		s := newStory(t, spec+oneJob).open()
		s.failUnit()
		s.say("author", "@bot run ci")
		s.pass()
		if notices == "" {
			s.wantNoNotice()
		} else {
			s.wantNotice(notices)
		}
	}
}

func TestNobodyIsToldOfAFailureThatIsRetried(t *testing.T) {
	s := mergeStory(t, notifyBoth+twoRetries+oneJob)
	s.end("unit", "FAILURE")
	s.wait(time.Hour)
	s.examine("unit", lostAgent)
	s.wantNoNotice()
	s.pass()
	s.wantNotice("has passed")
}

func TestANoticeOfAFailureWaitsOnlyBrieflyForItsCause(t *testing.T) {
	s := newStory(t, notifyBoth+unitNeedsLint).open()
	s.end("lint", "FAILURE")
	s.wantNoNotice()
	s.wait(3 * time.Minute)
	s.wantNotice("Not passed: `lint`.")
}

func TestANoticeQuotesNoLogWithoutExcerpts(t *testing.T) {
	s := newStory(t, notifyBoth+"failures: {excerpts: false}\n"+oneJob).open()
	s.failUnit()
	s.wantNotice("Not passed: `unit`.")
	want(t, "the log is quoted", strings.Contains(s.github.notices[0], "declared"), false)
}

func TestSomeResultsAreNoNews(t *testing.T) {
	for name, play := range map[string]func(*testing.T) *story{
		"a cancel": func(t *testing.T) *story {
			s := newStory(t, notifyBoth+oneJob).open()
			s.say("author", "@bot cancel")
			return s
		},
		"a branch's": func(t *testing.T) *story {
			s := newBranchStory(t, "master", notifyBoth+oneJob).open()
			s.pass()
			return s
		},
		"one from long before notify was set": func(t *testing.T) *story {
			s := newStory(t, oneJob).open()
			s.pass()
			s.wait(25 * time.Hour)
			s.editConfig(notifyBoth + oneJob)
			return s
		},
	} {
		t.Run(name, func(t *testing.T) { play(t).wantNoNotice() })
	}
}

func TestWhoeverAskedForAMergeIsToldWhenItCannotHappen(t *testing.T) {
	for why, happen := range map[string]func(*story){
		"newer commit":         func(s *story) { s.push(sha(2)) },
		"base branch changed":  func(s *story) { s.changeBase("release") },
		"closed":               (*story).close,
		"admin cancelled it":   func(s *story) { s.say("admin", "@bot merge cancel") },
		"conflicts":            func(s *story) { s.github.pr.Conflict = true; s.pushToBase(sha(7)) },
		"no longer a commit":   func(s *story) { s.github.committers["committer"] = false; s.check("CLA", success); s.pass() },
		"A review is required": func(s *story) { s.refuses("merge", reviewMissing); s.check("CLA", success); s.pass() },
		"401":                  func(s *story) { s.refuses("merge", denied); s.check("CLA", success); s.pass() },
		"Not passed: `unit`":   func(s *story) { s.failUnit() },
		"Not passed: `CLA`":    func(s *story) { s.check("CLA", failing) },
		"too long ago":         func(s *story) { s.pass(); s.wait(3 * time.Hour) },
		"label `blocked`":      func(s *story) { s.label("blocked") },
	} {
		t.Run(why, func(t *testing.T) {
			s := mergeStory(t, "gate: {require: [CLA], maxAge: 2h}\npullLabels: {block: [blocked]}\n"+oneJob)
			happen(s)
			s.wait(time.Hour)
			s.wantNotice("@committer ", why)
			s.wantNotMerged()
		})
	}
}

func TestABlockedMergeIsToldOfAfterEachFailureAndStillHappens(t *testing.T) {
	s := mergeStory(t, twoJobs)
	s.say("admin", "@bot merge "+sha(1))
	for range 2 {
		s.failUnit()
		s.crash()
		s.wantNewNotice("@committer @admin ", "The request stands")
		s.say("author", "@bot run ci [failed]")
	}
	s.pass()
	s.wantMerged(sha(1))
	s.wantNoNotice()
}

func TestWhoeverCancelsTheirOwnRequestToMergeGetsOnlyTheReply(t *testing.T) {
	s := mergeStory(t, oneJob)
	s.say("committer", "@bot merge cancel")
	s.wantNoNotice()
}

func TestANoticeSaysWhyAVariantHadNoBuild(t *testing.T) {
	s := newStory(t, manual+notifyBoth+"parameters: {UNDECLARED: x}\n"+oneJob).open()
	s.declares("HEAD_SHA")
	s.say("author", "@bot run ci")
	s.wantNewNotice("`unit`: `Needs an admin: Declare the parameter UNDECLARED")
}
