package ci_test

import (
	"testing"
	"time"
)

const fullReplacesSmoke = "jobs: [{name: smoke}, {name: full, trigger: manual, replaces: [smoke]}]"

func TestAVariantIsReplacedOnceAllThatShareItsValuesHavePassed(t *testing.T) {
	s := newStory(t, manual+"axes: {os: {linux: {}, mac: {}, win: {}}, link: {shared: {}, static: {}}}\n"+
		"jobs: [{name: smoke, matrix: {os: [linux, mac, win]}}, {name: full, trigger: manual, replaces: [smoke], matrix: {os: [linux, mac], link: [shared, static]}}]").open()
	s.say("author", "@bot run ci [full]")
	s.end("full/linux/shared", "SUCCESS")
	s.wantStatus("smoke/linux", noStatus)
	s.end("full/linux/static", "SUCCESS")
	s.wantStatus("smoke/linux", success, "Replaced by full/linux/shared, full/linux/static")
	s.wantGate(pending, "@bot run ci [smoke/mac, smoke/win]")
	s.pass()
	s.wantGate(pending, "Not run: smoke/win.")
}

func TestNothingReplacesAVariantThatFailedUntilItPasses(t *testing.T) {
	s := newStory(t, fullReplacesSmoke).open()
	s.say("author", "@bot run ci [full]")
	s.end("full", "SUCCESS")
	s.wantGate(success)
	s.wantSummary("| `smoke` | ✅ Replaced by full, which passed |  |  |")
	s.end("smoke", "FAILURE")
	s.wantGate(failing, "smoke")
	s.say("author", "@bot run ci [smoke]")
	s.wantGate(pending, "smoke")
	s.say("author", "@bot cancel [smoke]")
	s.wantGate(failing, "smoke")

	s.push(sha(2))
	s.say("author", "@bot run ci [full]\n@bot cancel [smoke]")
	s.end("full", "SUCCESS")
	s.wantGate(success)
}

func TestOnlyARealPassReplaces(t *testing.T) {
	s := newStory(t, manual+"gate: {maxAge: 1h}\n"+
		"jobs: [{name: smoke}, {name: full, trigger: manual, replaces: [smoke]}, {name: soak, trigger: manual, replaces: [full]}]").open()
	s.say("author", "@bot run ci [soak]")
	s.pass()
	s.say("admin", "@bot override [full] no machines")
	s.wantGate(pending, "Not run: smoke")
	s.say("author", "@bot run ci [full]")
	s.pass()
	s.wantGate(success)
	want(t, "when the gate changes", s.state.Gate(s.project, s.now).Until, s.run("full").EndedAt.Add(time.Hour))
	s.wait(time.Hour)
	s.wantGate(pending, "Not run: smoke")
}

func TestAReplacedBuildIsLookedAtBeforeAMerge(t *testing.T) {
	for result, merged := range map[string]string{"FAILURE": "", "": sha(1)} {
		s := newStory(t, fullReplacesSmoke).open()
		s.say("author", "@bot run ci [full]")
		s.end("full", "SUCCESS")
		if s.jenkins.watcherBlind = true; result != "" {
			s.end("smoke", result)
		}
		s.say("committer", "@bot merge")
		s.wait(time.Second)
		s.wantMerged(merged)
	}
}

func TestAReplacedNeedHoldsNothingBack(t *testing.T) {
	s := newStory(t, "jobs: [{name: smoke}, {name: full, replaces: [smoke]}, {name: docs, needs: [smoke]}]").open()
	s.say("author", "@bot cancel [smoke]")
	s.wantRunning("full")
	s.end("full", "SUCCESS")
	s.wantRunning("docs")
}

func TestATrialNeitherReplacesNorPreventsAReplacement(t *testing.T) {
	s := newStory(t, manual+"options: {cmake: [USE_X]}\n"+fullReplacesSmoke).open()
	s.say("committer", "@bot try [smoke, full] with -DUSE_X=OFF")
	s.end("smoke", "FAILURE")
	s.end("full", "SUCCESS")
	s.wantGate(pending, "Not run: smoke")
	s.say("author", "@bot run ci [full]")
	s.pass()
	s.wantGate(success)
}
