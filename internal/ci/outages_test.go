package ci_test

import (
	"testing"
	"time"

	"ci-bot/internal/build"
	"ci-bot/internal/ci"
)

func TestAPauseKeepsCommandsAndSaysWhoPausedAndWhy(t *testing.T) {
	s := newStory(t, manual+twoJobs).open()
	s.wantReply(s.say("committer", "@bot pause it is down"), "may not use `pause`")
	s.wantReply(s.say("admin", "@bot pause unit has no <b>machines</b>"), "Paused for the whole repository : [all]")
	s.wantReply(s.say("author", "@bot run ci"), "To start once builds are resumed : [lint, unit]. Paused by `admin`: unit has no")
	s.crash()
	s.wait(time.Hour)
	s.wantBuilds(0)
	s.wantStatus("lint", pending, "Paused by admin: unit has no")
	s.wantGate(pending, "Paused by admin")
	s.wantSummary("Paused by `admin`: unit has no &lt;b", "`@bot resume`")

	s.wantReply(s.say("admin", "@bot resume [lint]"), "Resumed : [lint]", "Still paused : [unit]")
	s.wantRunning("lint")
	s.wantReply(s.say("admin", "@bot resume please"), "Resumed : [unit]")
	s.wantRunning("lint unit")
	s.wantReply(s.say("admin", "@bot resume"), "none of these was paused")
}

func TestAPauseCoversExactlyItsList(t *testing.T) {
	for command, runs := range map[string]string{
		"pause":                                 "",
		"Pause [UNIT]: disks are full":          "lint",
		"pause [unit/static] disks are full":    "lint unit/shared",
		"pause [all] except [lint] no machines": "lint",
		"pause [unit] but it will not be long":  "lint",
		"pause [the outage](http://a.test/1)":   "",
		"pause [nothing] no machines":           "lint unit/shared unit/static",
	} {
		t.Run(command, func(t *testing.T) {
			s := newStory(t, manual+linkAxis+"jobs: [{name: lint}, {name: unit, matrix: {link: [shared, static]}}]").open()
			s.say("admin", "@bot "+command)
			s.say("author", "@bot run ci")
			s.wantRunning(runs)
		})
	}
}

func TestAMentionOfPauseInASentenceIsNoCommand(t *testing.T) {
	s := newStory(t, manual+oneJob).open()
	s.wantNoReply(s.say("admin", "Should we @bot pause today"))
	s.say("author", "@bot run ci")
	s.wantRunning("unit")
}

func TestAPauseHoldsForAVariantThatItsJobGains(t *testing.T) {
	s := newStory(t, manual+twoJobs).open()
	s.say("admin", "@bot pause [unit] no machines")
	s.editConfig(manual + linkAxis + "jobs: [{name: lint}, {name: unit, matrix: {link: [shared, static]}}]")
	s.say("author", "@bot run ci")
	s.wantRunning("lint")
}

func TestAPauseOrResumeThatIsFoundLateUndoesNoLaterOne(t *testing.T) {
	s := newStory(t, manual+twoJobs).open()
	pause := s.write("admin", "@bot pause down")
	s.say("admin", "@bot resume [lint]")
	s.wantReply(s.deliver(pause), "Paused for the whole repository : [unit]", "a later command or commit came first : [lint]")
	resume := s.write("admin", "@bot resume")
	s.say("admin", "@bot pause [unit] down again")
	s.deliver(resume)
	s.say("author", "@bot run ci")
	s.wantRunning("lint")
}

func TestAPauseHoldsBackTheSecondRequestForALostOne(t *testing.T) {
	s := newStory(t, oneJob)
	s.refuses("start", cutOff)
	s.open().recovers()
	s.say("admin", "@bot pause down")
	s.wait(time.Hour)
	want(t, "requests", s.count("start"), 1)
	s.say("admin", "@bot resume")
	s.wantRunning("unit")
}

func TestAResumeReleasesRunsInTheOrderOfAsking(t *testing.T) {
	s := newStory(t, manual+twoJobs).open()
	s.say("admin", "@bot pause down")
	othersAsk := func(count int) {
		for range count {
			s.repository.waiting = append(s.repository.waiting, &ci.Run{Variant: "unit", Build: build.Build{AskedAt: s.now}})
		}
	}
	othersAsk(40)
	s.say("author", "@bot run ci [unit]")
	s.wait(time.Second)
	othersAsk(40)
	s.say("admin", "@bot resume")
	s.wait(40*ci.ReleaseGap - time.Second)
	s.wantBuilds(0)
	s.wantStatus("unit", pending, "Waiting to start")
	s.wait(2 * time.Second)
	s.wantBuilds(1)

	s.say("author", "@bot run ci")
	s.wantRunning("lint") // a new run of unit goes behind those that still wait
	s.wait(40 * ci.ReleaseGap)
	s.wantRunning("lint unit")
}

func TestOutageCommandsNeedNoOpenPullRequest(t *testing.T) {
	for name, prepare := range map[string]func(*story){
		"an issue":              func(*story) {},
		"a closed pull request": func(s *story) { s.open().close() },
		"GitHub is down":        func(s *story) { s.refuses("read pull request", unavailable) },
	} {
		t.Run(name, func(t *testing.T) {
			s := newStory(t, manual+oneJob)
			prepare(s)
			s.wantReply(s.say("admin", "@bot pause down", func(c *ci.Comment) { c.OnIssue = name == "an issue" }), "Paused for")
			want(t, "paused", s.repository.pauses.Of("unit").Paused, true)
		})
	}
}

func TestACommandOnTheRepositoryItselfIsAuditedAndGetsNoReply(t *testing.T) {
	s := newStory(t, oneJob)
	s.state.Subject = ci.Repository("a/b")
	s.wantNoReply(s.say("admin", "@bot pause down"))
	s.wantNoReply(s.say("admin", "@bot run ci"))
	want(t, "paused", s.repository.pauses.Of("unit").Paused, true)
	want(t, "readings", s.count("read pull request"), 0)
	s.wantAudit("admin: pause (admin by login)", "admin: run REFUSED (not a pull request)")
}

func TestRecoverStartsAgainOnlyWhatWasNotTheChangesFault(t *testing.T) {
	history := func(h ci.FailureHistory) ci.Evidence {
		return ci.Evidence{Failures: map[ci.FailureKey]ci.FailureHistory{{Signature: compileError.Signature}: h}}
	}
	for name, c := range map[string]struct {
		found    finding
		evidence ci.Evidence
		age      time.Duration
		builds   int
	}{
		"a lost machine":          {found: lostAgent, age: 23 * time.Hour, builds: 2},
		"over a day ago":          {found: lostAgent, age: 25 * time.Hour, builds: 1},
		"an error of its own":     {found: compileError, builds: 1},
		"a base that is mended":   {found: compileError, evidence: history(ci.FailureHistory{OnBase: sha(7), FixedIn: sha(9), FixedLater: true}), builds: 2},
		"a base that still fails": {found: compileError, evidence: history(ci.FailureHistory{OnBase: sha(7)}), builds: 1},
	} {
		t.Run(name, func(t *testing.T) {
			s := newStory(t, "failures: {retries: 0}\n"+oneJob).open()
			s.end("unit", "FAILURE")
			s.examine("unit", c.found)
			s.repository.evidence = c.evidence
			s.wait(c.age)
			s.wantReply(s.say("admin", "@bot recover"), map[int]string{1: "Nothing to recover", 2: "- #1 : [unit]"}[c.builds])
			s.say("admin", "@bot recover")
			s.wantBuilds(c.builds)
		})
	}
}

func TestRecoverStartsWhatJenkinsNeverTook(t *testing.T) {
	s := newStory(t, twoJobs)
	s.refuses("start", denied)
	s.open().wait(time.Hour)
	s.recovers()
	s.wantReply(s.say("committer", "@bot recover"), "may not use `recover`")
	s.say("admin", "@bot recover [unit]")
	s.wantRunning("unit")
}
