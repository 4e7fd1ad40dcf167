package ci_test

import (
	"fmt"
	"regexp"
	"strings"
	"testing"
)

func (s *story) summary() string { return s.writer().Summary(s.state, s.peerStates(), nil) }

func (s *story) wantNotInSummary(parts ...string) {
	s.t.Helper()
	for _, part := range parts {
		if strings.Contains(s.summary(), part) {
			s.t.Errorf("the summary has %q: %s", part, s.summary())
		}
	}
}

// manyVariants is a project's spec with the job lint, and 120 variants of a job with these further keys.
func manyVariants(keys string) string {
	var values []string
	for i := range 60 {
		values = append(values, fmt.Sprint("platform", i))
	}
	return "axes: {link: {shared: {}, static: {}}, os: {" + strings.Join(values, ": {}, ") + ": {}}}\n" +
		"jobs: [{name: lint}, {name: sanity, matrix: {os: [" + strings.Join(values, ", ") + "], link: [shared, static]}, " + keys + "}]"
}

func TestTheSummaryOnlyCountsManualVariantsThatNobodyAskedFor(t *testing.T) {
	s := newStory(t, manyVariants("trigger: manual")).open()
	s.say("author", "@bot run ci [sanity/platform3/static]")
	s.wantSummary("| `sanity/platform3/static` (manual) |", "119 more variants, of `sanity`, run only when", "**Only when named:** `sanity`")
	s.wantNotInSummary("Not run")
}

func TestTheAdvisedCommandStartsWhatIsMissingAndNothingElse(t *testing.T) {
	s := newStory(t, manual+manyVariants("optional: false")).open()
	s.say("author", "@bot run ci [lint, link=shared]")
	s.pass()
	s.wantGate(pending, "The summary comment has the command")
	advice := regexp.MustCompile("To start, comment `(.*)`")
	for range 2 { // one comment does not hold the whole list
		s.say("author", advice.FindStringSubmatch(s.summary())[1])
		s.pass()
	}
	s.wantGate(success)
	s.wantBuilds(121)
}

func TestALongListNamesWholeJobs(t *testing.T) {
	s := newStory(t, manual+manyVariants("optional: false")).open()
	s.say("author", "@bot run ci [lint]")
	s.wantGate(pending, "Comment: @bot run ci [sanity]")
}

func TestAdviceSaysWhoCanFollowIt(t *testing.T) {
	s := newStory(t, manual+"jobs: [{name: lint}, {name: unit}, {name: gpu, who: committer}]").open()
	s.wantSummary("Not run: `lint`, `unit`. To start, comment", "Not run: `gpu`. To start, a committer can comment", "**Only for committers:** `gpu`")
	s.say("author", "@bot run ci")
	s.pass()
	s.wantGate(pending, "A committer can comment: @bot run ci [gpu]")
	s.say("committer", "@bot run ci [gpu]")
	s.end("gpu", "ABORTED")
	s.wantGate(failing, "A committer can comment: @bot run ci [failed]")
	s.say("committer", "@bot run ci [gpu]")
	s.end("gpu", "FAILURE")
	s.wantSummary("To try again, a committer can comment")
	s.examine("gpu", lostAgent)
	s.wantSummary("not this PR. A committer can comment")
	s.wantNotInSummary(", comment `@bot run", "Comment `@bot run")
}

func TestWhatWaitsForAPersonIsNotUnderWay(t *testing.T) {
	s := newStory(t, "access: {forks: approve}\n"+unitNeedsLint)
	s.github.pr.Fork = true
	s.open().wantSummary("Waiting for that approval: `lint`, `unit`.")
	s.wantNotInSummary("Under way")
	s.say("committer", "@bot ok "+sha(1))
	s.wantSummary("Under way: `lint`, `unit`.")
	s.end("lint", "FAILURE")
	s.wantSummary("Waiting for a needed variant that has not passed: `unit`.")
	s.wantNotInSummary("Under way")
}

func TestTheHelpListsTheChoicesThatJobsHave(t *testing.T) {
	s := newStory(t, "axes: {link: {shared: {}, static: {}, unused: {}}}\njobs: [{name: unit, matrix: {link: [shared, static]}}]").open()
	s.wantSummary("`link` is one of `shared`, `static`.")
}

func TestAGateThatRequiresNothingDoesNotClaimAPass(t *testing.T) {
	s := newStory(t, "jobs: [{name: full, required: whenRun}]").open()
	s.wantGate(success, "No variant is required")
	s.wantNotInSummary("variant passed", ": passed")
}

func TestAnOverriddenFailureIsNotListedAsOne(t *testing.T) {
	s := newStory(t, oneJob).open()
	s.end("unit", "FAILURE")
	s.examine("unit", compileError)
	s.wantSummary("❌ `unit`")
	s.say("admin", "@bot override [unit] the machine is broken")
	s.wantSummary("✅ Overridden by admin")
	s.wantNotInSummary("❌")
	s.say("admin", "@bot override cancel")
	s.wantSummary("❌ `unit`")
}
