package ci_test

import (
	"cmp"
	"strings"
	"testing"
	"time"

	"ci-bot/internal/ci"
)

const (
	withCompanions = "companions: {Org/OMR: OMR_SHA, org/jit: JIT_SHA}\n"
	pinOMR         = "@bot run ci with org/omr#7"
)

// newCompanionStory is an open pull request, beside another repository's whose head is sha(5).
func newCompanionStory(t *testing.T, spec string) *story {
	s := newStory(t, withCompanions+spec)
	s.declares("HEAD_SHA", "CI_BOT_RUN", "OMR_SHA", "JIT_SHA")
	s.github.companion.Head = sha(5)
	return s.open()
}

// companionMerges merges the companion at a commit, and waits until ci-bot must have noticed.
func (s *story) companionMerges(commit string) {
	s.github.companion = ci.CompanionFacts{Head: commit, Closed: true, Merged: true}
	s.wait(6 * time.Minute)
}

func TestAPullRequestMergesOnlyAfterItsCompanion(t *testing.T) {
	s := newCompanionStory(t, oneJob)
	want(t, "parameters without a companion", s.build("unit").parameterNames(), "CI_BOT_RUN HEAD_SHA")
	s.wantReply(s.say("author", "@bot run ci depends OMR#7"), "triggered : [unit]", "Builds now include `org/omr#7` at 5555555")
	s.github.companion.Head = sha(6)
	s.push(sha(2))
	want(t, "the companion's commit after both have had a push", s.build("unit").parameter("OMR_SHA"), sha(5))
	s.pass()
	s.say("committer", "@bot merge")
	s.wait(time.Hour)
	s.wantStatus("unit", success)
	s.wantGate(pending, "Waiting for org/omr#7 to merge")
	s.wantSummary("It has had a push since, so comment `@bot run ci with org/omr#7`")
	s.wantNotMerged()

	s.companionMerges(sha(5))
	s.wantMerged(sha(2))
}

func TestPassesWithACompanionStopCountingWhenItGoes(t *testing.T) {
	for name, end := range map[string]func(*story){
		"merged at another commit": func(s *story) {
			s.companionMerges(sha(6))
			s.wantText("the notice", s.github.notices[0], []string{"@author The companion", "another commit"})
		},
		"dropped": func(s *story) {
			s.wantReply(s.say("author", "@bot run ci [failed] without org/omr"), "no longer counts")
		},
		"pinned anew": func(s *story) {
			s.github.companion.Head = sha(6)
			s.say("author", "@bot run ci [failed] with org/omr#7")
		},
		"unlisted": func(s *story) { s.editConfig(twoJobs) },
	} {
		t.Run(name, func(t *testing.T) {
			s := newCompanionStory(t, twoJobs)
			s.pass()
			s.say("author", "@bot run ci [unit] with org/omr#7")
			s.pass()
			s.say("committer", "@bot merge")
			end(s)
			s.wantStatus("unit", noStatus)
			s.wantStatus("lint", success)
			s.wantGate(pending, "Not run: unit")
			want(t, "a merge is requested", s.mergeRequested(), false)
			s.wantText("the notices", strings.Join(s.github.notices, "\n"), []string{"was not merged"})
			s.wantNotMerged()
		})
	}
}

func TestPinningTheSameCommitAgainKeepsItsPasses(t *testing.T) {
	s := newCompanionStory(t, manual+twoJobs)
	s.say("author", "@bot run ci [lint] with org/omr#7")
	s.pass()
	s.say("author", "@bot run ci [unit] with org/omr#7 org/jit#3")
	s.wantStatus("lint", success)
	want(t, "parameters", s.build("unit").parameterNames(), "CI_BOT_RUN HEAD_SHA JIT_SHA OMR_SHA")
}

func TestRunsWithOtherCompanionsAreOtherAttempts(t *testing.T) {
	s := newCompanionStory(t, oneJob)
	attempts := map[string]bool{s.run("unit").Attempt(): true}
	for _, head := range []string{sha(5), sha(5), sha(6)} {
		s.github.companion.Head = head
		s.say("author", pinOMR)
		attempts[s.run("unit").Attempt()] = true
	}
	want(t, "attempts", len(attempts), 3)
}

func TestAQueuedBuildWithoutTheCompanionDoesNotKeepItsPlace(t *testing.T) {
	s := newCompanionStory(t, manual+oneJob)
	s.jenkins.machinesBusy = true
	s.say("author", "@bot run ci")
	first := s.build("unit")
	s.say("author", pinOMR)
	first.wantState(stopped)
	s.wantReply(s.say("author", pinOMR), "keeping its place")
	s.wantBuilds(2)
}

func TestAClosedCompanionKeepsTheGateClosed(t *testing.T) {
	s := newCompanionStory(t, oneJob)
	s.say("author", pinOMR)
	s.pass()
	s.github.companion.Closed = true
	s.wait(time.Hour)
	s.wantGate(pending)
	s.wantSummary("closed without merging", "`@bot run ci without org/omr`")
}

func TestAnAdminLetsOneOfTwoThatNeedEachOtherGoFirst(t *testing.T) {
	s := newCompanionStory(t, oneJob)
	s.say("author", pinOMR)
	s.pass()
	s.say("admin", "@bot override [org/omr#7] they need each other")
	s.wantGate(success, "1 overridden")
	s.say("admin", "@bot override cancel")
	s.say("admin", "@bot override [all] in a hurry")
	s.wantGate(pending, "org/omr#7")

	s.say("admin", "@bot override [org/omr] they need each other")
	late := s.write("admin", "@bot override [org/omr] once more")
	s.github.companion.Head = sha(6)
	s.say("author", pinOMR)
	s.deliver(late)
	s.wantGate(pending, "org/omr#7")
}

func TestAnOverriddenCompanionIsReadAgainBeforeAMerge(t *testing.T) {
	s := newCompanionStory(t, oneJob)
	s.say("author", pinOMR)
	s.pass()
	s.say("admin", "@bot override [org/omr] they need each other")
	s.github.companion = ci.CompanionFacts{Head: sha(6), Closed: true, Merged: true}
	s.refuses("read companion", unavailable)
	s.say("committer", "@bot merge")
	s.wait(10 * time.Second)
	s.wantNotMerged()
	s.recovers()
	s.wait(10 * time.Second)
	s.wantNotMerged()
	s.wantGate(pending, "Not run")
}

func TestAMergeWaitsForAPinThatCannotBeObeyedYet(t *testing.T) {
	s := newCompanionStory(t, oneJob)
	s.say("committer", "@bot merge "+sha(1))
	s.refuses("read companion", unavailable)
	pin := s.say("author", pinOMR)
	s.pass()
	s.wait(time.Minute)
	s.recovers()
	s.wait(time.Minute)
	s.wantReply(pin, "Builds now include")
	s.wantNotMerged()
}

func TestACompanionThatCannotBeUsedStartsNothing(t *testing.T) {
	const hidden = "`org/omr#7` does not exist, or cannot be used"
	private := func(s *story) { s.github.companion.Private, s.github.companion.Closed = true, true }
	for name, c := range map[string]struct {
		spec, who, with, reply string
		arrange                func(*story)
	}{
		"unlisted":          {with: "org/omr#7 org/else#1", reply: "`org/else#1` cannot be a companion. A companion is an open pull request of `org/omr`, `org/jit`."},
		"own repository":    {with: "#7", reply: "cannot be a companion"},
		"named twice":       {with: "org/omr#7 org/omr#8", reply: "named twice"},
		"other commit":      {with: "org/omr#7@" + sha(6), reply: "another head"},
		"closed":            {reply: "closed or merged", arrange: func(s *story) { s.github.companion.Closed = true }},
		"missing":           {reply: hidden, arrange: func(s *story) { s.refuses("read companion", notFound) }},
		"denied":            {reply: hidden, arrange: func(s *story) { s.refuses("read companion", denied) }},
		"private, author":   {reply: hidden, arrange: private},
		"private, outsider": {who: "admin", reply: hidden, arrange: private},
		"private, untold":   {who: "committer", reply: hidden, arrange: func(s *story) { private(s); s.refuses("read access", denied) }},
		"approve, author":   {spec: "access: {forks: approve}\n", with: "org/omr#7@" + sha(5), reply: "A committer who has read it"},
		"approve, short id": {spec: "access: {forks: approve}\n", who: "committer", with: "org/omr#7@5555555", reply: "`@bot run ci with org/omr#7@FULLSHA`"},
	} {
		t.Run(name, func(t *testing.T) {
			s := newCompanionStory(t, manual+c.spec+oneJob)
			if c.arrange != nil {
				c.arrange(s)
			}
			said := s.say(cmp.Or(c.who, "author"), "@bot run ci with "+cmp.Or(c.with, "org/omr#7"))
			s.wait(10 * time.Second)
			s.wantReply(said, "Nothing was started", c.reply)
			s.wantBuilds(0)
			want(t, "companions", len(s.state.Companions), 0)
		})
	}
}

func TestUnderApprovalACommitterPinsByTheFullID(t *testing.T) {
	s := newCompanionStory(t, manual+"access: {forks: approve}\n"+oneJob)
	s.wantReply(s.say("committer", pinOMR+"@"+sha(5), inMissedReview), "may have been edited")
	s.wantReply(s.say("committer", pinOMR+"@"+sha(5)), "triggered")
	s.wantBuilds(1)
}

func TestAPrivateCompanionsCommitAndLogsAreNotShown(t *testing.T) {
	s := newCompanionStory(t, manual+oneJob)
	s.github.companion.Private = true
	reply := s.reply(s.say("committer", pinOMR))
	want(t, "the parameter", s.build("unit").parameter("OMR_SHA"), sha(5))
	s.end("unit", "FAILURE")
	s.examine("unit", s.run("unit").Publishable(finding{Cause: "secret.cc", Excerpt: []string{"secret.cc"}, Signature: "s"}))
	s.wantSummary("`org/omr#7` has to merge", "The log is not quoted")
	shown := reply + s.writer().Summary(s.state, nil, nil)
	want(t, "something private shows", strings.Contains(shown, "5555555") || strings.Contains(shown, "secret.cc"), false)
}

func TestALostMachineIsRetriedWithAPrivateCompanion(t *testing.T) {
	s := newCompanionStory(t, manual+"failures: {retries: 1}\n"+oneJob)
	s.github.companion.Private = true
	s.say("committer", pinOMR)
	s.end("unit", "FAILURE")
	s.examine("unit", s.run("unit").Publishable(lostAgent))
	s.wantRunning("unit")
	want(t, "the parameter", s.build("unit").parameter("OMR_SHA"), sha(5))
}

func TestAJobThatDoesNotDeclareACompanionsParameterGetsNoBuild(t *testing.T) {
	s := newCompanionStory(t, manual+oneJob)
	s.declares("HEAD_SHA")
	s.say("author", pinOMR)
	s.wantStatus("unit", errored, "Declare the parameter OMR_SHA")
	s.wantBuilds(0)
}

func TestAPinThatIsFoundLateDoesNotUndoADrop(t *testing.T) {
	s := newCompanionStory(t, manual+oneJob)
	pin := s.write("author", pinOMR)
	s.say("committer", "@bot run ci without org/omr")
	s.wantReply(s.deliver(pin), "a later command")
	s.pass()
	s.wantGate(success)
}

func TestABuildIsAdoptedOnlyWithThePullRequestsCompanions(t *testing.T) {
	s := newCompanionStory(t, "trigger: jenkins\n"+oneJob)
	s.jenkins.defaults = map[string]string{"OMR_SHA": ""}
	s.jenkinsBuilds("unit", withParameter("OMR_SHA", sha(5))).end("SUCCESS")
	s.wait(time.Minute)
	s.wantStatus("unit", noStatus)

	s.say("author", pinOMR)
	s.push(sha(2))
	want(t, "what ci-bot builds after a push", s.build("unit").parameter("HEAD_SHA")+s.build("unit").parameter("OMR_SHA"), sha(2)+sha(5))
	s.jenkinsBuilds("unit").sighted().end("SUCCESS")
	s.wait(time.Minute)
	s.wantStatus("unit", pending)
}

func TestACompanionIsPolledLessAndLessAndNotAfterItsMerge(t *testing.T) {
	s := newCompanionStory(t, oneJob)
	s.say("author", pinOMR)
	s.end("unit", "FAILURE")
	s.wait(24 * time.Hour)
	if looks := s.count("read companion"); looks < 24 || looks > 50 {
		t.Errorf("%d looks in a day", looks)
	}
	s.companionMerges(sha(5))
	s.wait(time.Hour)
	s.wantSummary("`org/omr#7` at 5555555 has merged")
	looks := s.count("read companion")
	s.wait(24 * time.Hour)
	want(t, "looks after its merge", s.count("read companion"), looks)
}

func TestABuildResumesOnlyOneWithTheSameCompanions(t *testing.T) {
	s := newCompanionStory(t, manual+"jobs: [{name: unit, parameters: {RESUME: '{previous}'}}]")
	s.declares("HEAD_SHA", "OMR_SHA", "RESUME")
	for _, step := range [][2]string{{pinOMR, ""}, {"@bot run ci", "1"}, {"@bot run ci without org/omr", ""}} {
		s.say("author", step[0])
		want(t, "the build to resume after "+step[0], s.build("unit").parameter("RESUME"), step[1])
		s.end("unit", "FAILURE")
	}
}

func TestWhoeverAskedForAMergeIsToldOfAClosedCompanion(t *testing.T) {
	s := newCompanionStory(t, oneJob)
	s.say("author", pinOMR)
	s.pass()
	s.say("committer", "@bot merge")
	s.wait(time.Hour)
	s.wantNoNotice()
	s.github.companion.Closed = true
	s.wait(time.Hour)
	s.wantNotice("@committer", "cannot be merged", "`org/omr#7`", "The request stands")
}

func TestSymbolsOfABuildWithAPrivateCompanionAreNotShown(t *testing.T) {
	s := newCompanionStory(t, manual+"jobs: [{name: unit, artifacts: [{path: lib.so}]}]")
	s.github.companion.Private = true
	s.say("committer", pinOMR)
	s.pass()
	s.examine("unit", s.run("unit").Publishable(finding{Problems: []string{"lib.so: 1 symbol in * is undefined: secretCodec."}}))
	s.wantGate(failing)
	s.wantStatus("unit", failing, "lib.so", "private repository")
	want(t, "a symbol shows", strings.Contains(s.writer().Summary(s.state, nil, nil), "secretCodec"), false)
}
