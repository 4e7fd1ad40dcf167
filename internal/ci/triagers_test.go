package ci_test

import (
	"strings"
	"testing"
)

const triagers = "access: {triagers: {permission: triage}}\n"

func TestATriagerMayRunCancelAndHoldAndNoMore(t *testing.T) {
	for command, allowed := range map[string]bool{
		"run ci": true, "cancel": true, "hold": true, "unhold": true,
		"ok " + sha(1): false, "merge": false, "merge cancel": false, "override [unit] down": false, "override cancel": false,
	} {
		s := newStory(t, triagers+oneJob).open()
		want(t, "a triager is refused "+command, strings.Contains(s.reply(s.say("triager", "@bot "+command)), "may not use"), !allowed)
	}
}

func TestTriagePermissionAloneGivesNoRole(t *testing.T) {
	s := newStory(t, manual+oneJob).open()
	reply := s.say("triager", "@bot run ci")
	s.wantReply(reply, "may not use")
	want(t, "the reply names triagers", strings.Contains(s.reply(reply), "triagers"), false)
}

func TestAJobMayBeForTriagers(t *testing.T) {
	s := newStory(t, manual+triagers+"jobs: [{name: stress, who: triager}, {name: deploy, who: committer}]").open()
	s.wantReply(s.say("stranger", "@bot run ci"), "triagers (anyone with triage permission)")
	s.wantReply(s.say("author", "@bot run ci"), "Only for triagers : [stress]")
	s.wantReply(s.say("triager", "@bot run ci"), "Only for committers : [deploy]")
	s.wantRunning("stress")
}

func TestATriagerLiftsOnlyTheirOwnHoldAndHasTheHourlyLimit(t *testing.T) {
	s := newStory(t, manual+triagers+oneJob).open()
	s.say("author", "@bot hold")
	s.say("triager", "@bot hold")
	s.say("triager", "@bot unhold")
	want(t, "holds", len(s.state.Holds), 1)
	s.wantReply(s.say("triager", "@bot run ci", afterCommands(60)), "A triager may give 60")
	s.wantBuilds(0)
}

func TestATriagersForkWaitsForApproval(t *testing.T) {
	s := newStory(t, "access: {triagers: {permission: triage}, forks: approve}\n"+oneJob)
	s.github.pr.Author, s.github.pr.Fork = "triager", true
	s.open().say("triager", "@bot run ci")
	s.wantBuilds(0)
}
