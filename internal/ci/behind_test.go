package ci_test

import (
	"fmt"
	"testing"
	"time"
)

const maxBehind = "merge: {maxBehind: 2}\n"

// advanceBase adds commits to the base, and returns its tip.
func (s *story) advanceBase(commits int) string {
	for i := range commits {
		next := fmt.Sprintf("%032x%08d", s.now.UnixNano(), i)
		s.github.graph.Add(next, []string{s.github.baseTip})
		s.github.baseTip = next
	}
	s.pushToBase(s.github.baseTip)
	return s.github.baseTip
}

func TestAPassWithinMaxBehindMerges(t *testing.T) {
	s := newStory(t, maxBehind+oneJob).open()
	s.pass()
	s.advanceBase(2)
	s.say("committer", "@bot merge")
	s.wait(time.Second)
	s.wantMerged(sha(1))
	s.wantBuilds(1)
}

func TestOnlyWhatIsTooFarBehindIsRerun(t *testing.T) {
	s := newStory(t, maxBehind+twoJobs).open()
	s.pass()
	tip := s.advanceBase(3)
	s.say("author", "@bot run ci [lint]")
	s.pass()
	s.wantSummary("9999999 (`unit`)", tip[:7]+" (`lint`)")
	s.say("committer", "@bot merge")
	s.wait(time.Second)
	s.wantRunning("unit")
	want(t, "the base", s.run("unit").BaseSHA, tip)
	s.wantSummary("round 1 of 3")
	s.wantNotMerged()
	s.pass()
	s.wait(time.Second)
	s.wantMerged(sha(1))
}

func TestAMergeGivesUpAfterThreeRounds(t *testing.T) {
	s := newStory(t, maxBehind+oneJob).open()
	s.say("committer", "@bot merge "+sha(1))
	for range 4 {
		s.advanceBase(3)
		s.pass()
		s.wait(time.Second)
		s.crash()
	}
	s.wantBuilds(4)
	s.wantNotMerged()
	s.wantNotice("@committer", "after 3 rounds")
}

func TestABaseInDoubtIsNotMergedOn(t *testing.T) {
	s := newStory(t, maxBehind+oneJob).open()
	s.pass()
	s.pushToBase(sha(7)) // a force-push
	s.refuses("compare", unavailable)
	s.say("committer", "@bot merge")
	s.wait(time.Minute)
	s.wantBuilds(1)
	s.recovers()
	s.wait(5 * time.Minute)
	s.wantRunning("unit")
	s.wantNotMerged()
}

func TestAReusedPassIsAsFarBehindAsItsBuild(t *testing.T) {
	s := newStory(t, maxBehind+reusedJob).open()
	s.pass()
	s.advanceBase(3)
	s.commit(sha(2), typo)
	s.say("committer", "@bot merge "+sha(2))
	s.wait(time.Second)
	s.wantRunning("unit")
}

func TestWhatUsedAStaleBuildIsRerunWithIt(t *testing.T) {
	s := newStory(t, maxBehind+"jobs: [{name: lint, optional: true}, {name: unit, needs: [lint], parameters: {UP: '{needs.lint}'}}]")
	s.declares("CI_BOT_RUN", "HEAD_SHA", "UP")
	s.open().pass()
	s.advanceBase(3)
	s.say("author", "@bot run ci [unit]")
	s.pass()
	s.say("committer", "@bot merge")
	s.wait(time.Second)
	s.wantRunning("lint")
	s.wantStatus("unit", pending, "Waiting for lint")
}

func TestAMergeConflictIsCalledThatAndNotRetried(t *testing.T) {
	s := newStory(t, "failures: {retries: 1, retryOn: [infrastructure, flaky]}\n"+oneJob).open()
	s.end("unit", "FAILURE")
	s.examine("unit", finding{Cause: "CONFLICT (content): Merge conflict in a.cc", Signature: "conflict", KnownFlakes: true})
	s.wantBuilds(1)
	s.wantStatus("unit", failing, "Merge conflict with master")
	s.wantSummary("**Merge conflict**", "into `master` at 9999999")
	s.say("author", "@bot run ci")
	s.pass()
	want(t, "flakes", s.tally().Flaky, 0)
}

func TestAPassIsAsFarBehindAsTheBuildThatItWasGiven(t *testing.T) {
	s := newStory(t, maxBehind+unitUsesLint)
	s.declares("CI_BOT_RUN", "HEAD_SHA", "UP")
	s.open().pass()
	s.advanceBase(3)
	for _, variant := range []string{"unit", "lint"} {
		s.say("author", "@bot run ci ["+variant+"]")
		s.pass()
	}
	s.say("committer", "@bot merge")
	s.wait(time.Second)
	s.wantNotMerged()
	s.wantRunning("unit")
	s.pass()
	s.wait(time.Second)
	s.wantMerged(sha(1))
}
