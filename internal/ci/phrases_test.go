package ci_test

import (
	"testing"
	"time"
)

const testAndMerge = "phrases: {please test and merge: [run ci, merge]}\n"

func TestAPhraseNeedsTheRightsOfEachOfItsCommands(t *testing.T) {
	s := newStory(t, manual+testAndMerge+oneJob).open()
	s.wantReply(s.say("author", "Please test and merge."), "triggered : [unit]", "may not use `merge`")
	s.pass()
	s.wantNotMerged()
	s.say("committer", "Please test and merge.")
	s.wantNotMerged()
	s.pass()
	s.wantMerged(sha(1))
}

func TestHelpShowsThePhrasesAndIsNoCommandItself(t *testing.T) {
	s := newStory(t, manual+testAndMerge+oneJob).open()
	help := s.say("author", "@bot help")
	s.wantReply(help, "`please test and merge` means `run ci`, then `merge`")
	s.wantNoReply(s.say("committer", s.reply(help)))
}

func TestAMergeIsRefusedIfTheTestsThatWereAskedForWithItAre(t *testing.T) {
	const spec = `phrases: {"test {job} and merge": ["run ci [{job}]", merge], "@bot full test": "run ci [full]"}
jobs: [{name: smoke}, {name: full, required: whenRun}, {name: release, required: whenRun, who: admin}]`
	for _, comment := range []string{
		"test ful and merge", "test smoke,ful and merge", "test release and merge",
		"@bot run ci with org/unlisted#7\n@bot merge",
		"@bot full test now\n@bot merge",
	} {
		t.Run(comment, func(t *testing.T) {
			s := newCompanionStory(t, spec)
			s.pass()
			said := s.say("committer", comment)
			s.pass()
			s.wait(time.Minute)
			s.wantNotMerged()
			s.wantReply(said, "No merge was requested")
		})
	}
}

func TestALineThatIsNearlyAPhraseGetsAHint(t *testing.T) {
	const spec = manual + oneJob + `
companions: {o/lib: LIB_SHA}
phrases:
  "@bot build": run ci
  "@bot build on {job} now": "run ci [{job}]"
  "@bot please smoke test": run ci
  "/ci run": run ci
  "jenkins test {job} depends {pull}": "run ci [{job}] with {pull}"
  "@bot test beside {pull}": "run ci [all] with {pull}"
`
	for line, nearest := range map[string]string{
		"@bot build on unit":            "@bot build on {job} now",
		"@bot build everything":         "@bot build",
		"@bot Please smoke test macOS":  "@bot please smoke test",
		"/ci run --disable-fail-fast":   "/ci run",
		"jenkins test unit depends lib": "jenkins test {job} depends {pull}",
		"@bot test beside lib":          "@bot test beside {pull}",
	} {
		t.Run(line, func(t *testing.T) {
			s := newStory(t, spec).open()
			comment := s.say("committer", line)
			s.wantReply(comment, "Nothing was done", "The nearest is `"+nearest+"`.")
			want(t, "runs", len(s.state.Runs), 0)
			s.wantNoReply(s.say("committer", s.reply(comment)))
		})
	}
	s := newStory(t, spec).open()
	for _, prose := range []string{"@bot please look", "@bot build is slow today", "jenkins test results look fine", "> /ci run --fast", "/ci has a README"} {
		s.wantNoReply(s.say("committer", prose))
	}
}

func TestALineThatIsNearlyAPhraseWhichStopsAMergeWithdrawsTheRequest(t *testing.T) {
	const spec = oneJob + `
phrases:
  "@bot do not land": hold
  "/ci stop landing": merge cancel
  "/ci smoke test": run ci
`
	for _, c := range []struct {
		login, body string
		withdraws   bool
	}{
		{"author", "@bot do not lnad", true},
		{"author", "@bot do not land this is broken", true},
		{"author", "/ci smoke tset\n@bot do not lnad", true},
		{"committer", "/ci stop lnading", true},
		{"author", "/ci stop lnading", false},
		{"stranger", "@bot do not lnad", false},
		{"committer", "/ci smoke tset", false},
	} {
		t.Run(c.login+" "+c.body, func(t *testing.T) {
			s := mergeStory(t, spec)
			s.wantReply(s.say(c.login, c.body), "The nearest is")
			s.pass()
			s.wait(time.Hour)
			if !c.withdraws {
				s.wantMerged(sha(1))
				return
			}
			s.wantNotMerged()
			s.wantNotice("may have been meant to stop it")
		})
	}
}
