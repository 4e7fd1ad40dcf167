package ci_test

import (
	"strings"
	"testing"
	"time"

	"ci-bot/internal/ci"
	"ci-bot/internal/standin/git"
)

const reusedJob = "jobs: [{name: unit, reuse: true, paths: {include: ['src/**']}}]"

var typo = git.File{Name: "docs/a.md"}

// commit pushes a commit on top of the head.
func (s *story) commit(id string, files ...git.File) {
	s.github.graph.Add(id, []string{s.github.pr.SHA}, files...)
	s.push(id)
}

func TestAPassCarriesOverPushesThatDoNotConcernIt(t *testing.T) {
	s := newStory(t, reusedJob).open()
	s.pass()
	s.pushToBase(sha(7))
	for _, head := range []string{sha(2), sha(3)} {
		s.commit(head, typo)
		s.wantStatus("unit", success, "Passed on 1111111")
		s.wantGate(success)
	}
	s.wantBuilds(1)
	s.wantSummary("[build 1]", "`master` at 9999999")
	want(t, "passes in the figures", s.tally().Passed, 1)
	want(t, "evidence", s.run("unit").IsEvidence(), false)

	s.say("author", "@bot run ci")
	s.wantRunning("unit")
}

func TestInDoubtAVariantIsBuilt(t *testing.T) {
	const companions = "companions: {o/omr: OMR_SHA}\n"
	then := func(before func(*story)) func(*story) {
		return func(s *story) { before(s); s.commit(sha(2), typo) }
	}
	for name, happen := range map[string]func(*story){
		"its file changed":      func(s *story) { s.commit(sha(2), typo, git.File{Name: "src/a.cc"}) },
		"its file was moved":    func(s *story) { s.commit(sha(2), git.File{Name: "docs/a.cc", RenamedFrom: "src/a.cc"}) },
		"an empty commit":       func(s *story) { s.commit(sha(2)) },
		"changed a push before": then(func(s *story) { s.commit(sha(3), git.File{Name: "src/a.cc"}) }),
		"an amended commit": func(s *story) {
			s.github.graph.Add(sha(2), []string{sha(9)}, typo)
			s.push(sha(2))
		},
		"a list that is cut short": then(func(s *story) { s.github.moreFiles = true }),
		"no comparison":            then(func(s *story) { s.refuses("compare", unavailable) }),
		"a day later":              then(func(s *story) { s.wait(24 * time.Hour) }),
		"past gate.maxAge":         then(func(s *story) { s.editConfig("gate: {maxAge: 1h}\n" + reusedJob); s.wait(time.Hour) }),
		"another definition":       then(func(s *story) { s.editConfig("parameters: {A: b}\n" + reusedJob) }),
		"reuse turned off":         then(func(s *story) { s.editConfig(strings.Replace(reusedJob, "true", "false", 1)) }),
		"another base": func(s *story) {
			s.github.pr.Base = "v1"
			s.commit(sha(2), typo)
		},
		"a companion": then(func(s *story) {
			s.editConfig(companions + strings.Replace(reusedJob, "[{", "[{name: other, trigger: manual}, {", 1))
			s.declares("CI_BOT_RUN", "HEAD_SHA", "OMR_SHA")
			s.github.companion = ci.CompanionFacts{Head: sha(5)}
			s.say("committer", "@bot run ci [other] with o/omr#1")
		}),
		"a later failure":      then(func(s *story) { s.say("author", "@bot run ci"); s.end("unit", "FAILURE") }),
		"a later build":        then(func(s *story) { s.say("author", "@bot run ci") }),
		"a failure in Jenkins": then(func(s *story) { s.jenkinsBuilds("unit", byAPerson).sighted() }),
		"its build is needed": then(func(s *story) {
			s.editConfig(strings.Replace(reusedJob, "[{", "[{name: other, trigger: manual, needs: [unit], parameters: {UP: '{needs.unit}'}}, {", 1))
		}),
	} {
		t.Run(name, func(t *testing.T) {
			s := newStory(t, reusedJob)
			s.github.graph.Add(sha(1), []string{sha(9)})
			s.open().pass()
			happen(s)
			s.wait(time.Minute)
			if r := s.run("unit"); r.Reused != nil || r.SHA != sha(2) || r.SentAt.IsZero() {
				t.Errorf("the run was not sent: %+v", r)
			}
		})
	}
}

func TestARunCommandReusesAPassUnlessItNamesTheVariant(t *testing.T) {
	for command, builds := range map[string]int{"@bot run ci": 1, "@bot run ci [unit]": 2} {
		s := newStory(t, manual+reusedJob).open()
		s.say("author", "@bot run ci")
		s.pass()
		s.commit(sha(2), typo)
		s.commit(sha(3), typo)
		s.wantGate(pending)
		s.wantReply(s.say("author", command), "unit")
		s.wantBuilds(builds)
	}
}

func TestAReusedPassIsAsOldAsItsBuild(t *testing.T) {
	s := newStory(t, "gate: {maxAge: 1h}\n"+reusedJob).open()
	s.pass()
	s.wait(50 * time.Minute)
	s.commit(sha(2), typo)
	s.wantGate(success)
	s.wait(11 * time.Minute)
	s.wantGate(pending, "Passed over")
}

func TestAForksCommitReusesAPassOnlyOnceApproved(t *testing.T) {
	s := newStory(t, "access: {forks: approve}\n"+reusedJob)
	s.github.pr.Fork = true
	s.open().say("committer", "@bot ok "+sha(1))
	s.pass()
	s.commit(sha(2), typo)
	s.wantStatus("unit", pending, "approval")
	s.say("committer", "@bot ok "+sha(2))
	s.wantStatus("unit", success, "1111111")
}

func TestAReusedPassReplacesNothing(t *testing.T) {
	s := newStory(t, "jobs: [{name: smoke}, {name: unit, replaces: [smoke], reuse: true, paths: {include: ['src/**']}}]").open()
	s.pass()
	s.commit(sha(2), typo)
	s.wantStatus("unit", success)
	s.wantGate(pending)
}

func TestAReusedPassEndsWithItsCompanion(t *testing.T) {
	s := newStory(t, manual+"companions: {o/omr: OMR_SHA}\n"+reusedJob).open()
	s.declares("CI_BOT_RUN", "HEAD_SHA", "OMR_SHA")
	s.github.companion = ci.CompanionFacts{Head: sha(5)}
	s.say("committer", "@bot run ci with o/omr#1")
	s.pass()
	s.commit(sha(2), typo)
	s.say("author", "@bot run ci")
	s.wantStatus("unit", success, "Passed on 1111111")
	s.github.companion = ci.CompanionFacts{Head: sha(6), Closed: true, Merged: true}
	s.wait(time.Hour)
	s.wantGate(pending)
	s.say("author", "@bot run ci")
	s.wantRunning("unit")
}
